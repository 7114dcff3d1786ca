"""Replaying episodes against a model."""

from __future__ import annotations

import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice

from dualvcr_replay.episode.cases import Case, cases
from dualvcr_replay.episode.episode import Episode
from dualvcr_replay.sample.model import Actions, BatchModel, Model, RememberingModel
from dualvcr_replay.scoring.metrics import Report
from dualvcr_replay.scoring.records import Place, StepRecord, record_of, report_of


def replay(model: Model, episodes: Iterable[Episode], *, top_k: int = 50, actions: Actions = "mind2web") -> Report:
    """Score the model on every step, giving it the true earlier actions each time."""
    tasks: dict[str, str] = {}
    records = list(score_steps(model, placed(noting_tasks(episodes, tasks), actions), top_k, {}))
    return report_of(records, memory_of(model), count_same_task(model, tasks, records))


def noting_tasks(episodes: Iterable[Episode], tasks: dict[str, str]) -> Iterator[Episode]:
    """Yield the episodes, and note the task of each in `tasks` under its id."""
    for episode in episodes:
        tasks[episode.id] = episode.task
        yield episode


def count_same_task(model: Model, tasks: Mapping[str, str], records: Iterable[StepRecord]) -> int:
    """Count the scored episodes of whose task the model's memory holds another recording."""
    if not isinstance(model, RememberingModel):
        return 0
    return sum(model.has_other_recording(id_, tasks[id_]) for id_ in {record.annotation_id for record in records})


def memory_of(model: Model) -> dict[str, int]:
    """Return how many episodes each source of the model's memory holds. It is empty for a model with no memory."""
    return model.remembered() if isinstance(model, RememberingModel) else {}


def placed(
    episodes: Iterable[Episode], actions: Actions, shard: int = 0, shards: int = 1
) -> Iterator[tuple[Place, Case]]:
    """Yield the cases of one shard, each with the numbers of its episode and step.

    Episodes are dealt to the shards in turn.
    """
    for episode_number, episode in islice(enumerate(episodes), shard, None, shards):
        for step_number, case in enumerate(cases(episode, actions)):
            yield (episode_number, step_number), case


def score_steps(
    model: Model, steps: Iterable[tuple[Place, Case]], top_k: int, done: Mapping[str, StepRecord]
) -> Iterator[StepRecord]:
    """Predict and score the steps, in batches if the model takes them, and yield their records.

    `done` holds the records of an earlier try by their digests. Those steps are not predicted again.
    """
    size = model.steps_at_once if isinstance(model, BatchModel) else 1
    batch: list[tuple[Place, Case]] = []
    for place, case in steps:
        if done and (record := done.get(case.digest())):
            yield replace(record, place=place)
            continue
        batch.append((place, case))
        if len(batch) == size:
            yield from _scored(model, batch, top_k)
            batch = []
    if batch:
        yield from _scored(model, batch, top_k)


def _scored(model: Model, batch: Sequence[tuple[Place, Case]], top_k: int) -> Iterator[StepRecord]:
    """Predict one batch, and yield its records. Each gets the whole batch's latency, as it has waited for all of it."""
    samples, started = [case.sample for _, case in batch], time.perf_counter()
    predictions = model.predict_many(samples) if isinstance(model, BatchModel) else list(map(model.predict, samples))
    latency_ms = (time.perf_counter() - started) * 1000
    for (place, case), prediction in zip(batch, predictions, strict=True):
        yield record_of(case, place, prediction, top_k, latency_ms)

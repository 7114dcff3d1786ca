"""Training and scoring the variants of the paper's tables. Finished work is kept under a hash of its inputs."""

from __future__ import annotations

import multiprocessing
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import torch
from pydantic import TypeAdapter
from rich.progress import Progress

from dualvcr.models.assembly import assemble
from dualvcr.models.checkpoint import Checkpoint
from dualvcr.models.page.elements import Element
from dualvcr.models.page.parsed_sample import ParsedSample
from dualvcr.models.presets import PAPER, parse_changes
from dualvcr.models.setting_changes import Changes
from dualvcr.models.settings import SkippedStage, Stage
from dualvcr.models.stages import Ranker
from dualvcr.training.fingerprints import data_fingerprint, key_of, model_fingerprint
from dualvcr.training.paper_tables import PAPER_TOP_K, Line, line_series
from dualvcr.training.run import Say, TrainingPlan, trained_once
from dualvcr_replay.atomic import write_atomically
from dualvcr_replay.episode.episode import Episode, step_key
from dualvcr_replay.errors import UserError
from dualvcr_replay.scoring.records import StepRecord
from dualvcr_replay.scoring.runner import placed, score_steps

Episodes = Callable[[], Iterable[Episode]]
Variant = tuple[Stage, str]

_WITHOUT_THE_OTHER_STAGE: dict[Stage, Changes] = {
    "ranker": {"predictor.kind": "rules"},
    "predictor": {"ranker.kind": "lexical"},
}
_RECORDS = TypeAdapter(list[StepRecord])
_JOBS_PER_SHARD = 3
"""Several lines are scored at once, and each shard has to load the model and read all the test data."""


@dataclass(frozen=True)
class _KeptRankings:
    """A ranker that repeats the best elements of each step, as they were recorded."""

    by_step: Mapping[str, Sequence[str]]

    @classmethod
    def of(cls, records: Iterable[StepRecord]) -> _KeptRankings | None:
        """Return the rankings of these records, or None if their model does not rank."""
        by_step = {
            step_key(record.annotation_id, record.action_uid): record.ranking for record in records if record.ranking
        }
        return cls(by_step) if by_step else None

    def score(self, parsed: ParsedSample, elements: Sequence[Element]) -> list[float]:
        """Return logits that give the recorded order."""
        logits = {id_: float(rank) for rank, id_ in enumerate(reversed(self.by_step[parsed.sample.key]), start=1)}
        return [logits.get(element.id, 0.0) for element in elements]


@dataclass
class Reproduction:
    """Gives our figures for the lines of the paper's tables. A ranker and a predictor are trained apart."""

    training: Episodes
    tests: Mapping[str, Episodes]
    changes: Changes
    out: Path
    device: str | None
    seed: int
    say: Say
    # Hashing the data takes a pass over it, so what this run has looked up is not looked up again.
    _checkpoints: dict[Variant, Checkpoint] = field(default_factory=dict, init=False)
    _test_fingerprints: dict[str, str] = field(default_factory=dict, init=False)

    def figures(self, line: Line, metrics: Iterable[str], bar: Progress) -> list[float]:
        """Return the line's metrics in percent."""
        series = line_series(line, self.records(line, bar))
        return [100 * series[name].mean for name in metrics]

    def records(self, line: Line, bar: Progress) -> list[StepRecord]:
        """Return the record of each test step. What is not yet trained or scored is done in this process."""
        self._test_fingerprint(line.split)  # Bad test data should be refused before hours of training.
        for variant in _variants(line):
            if variant not in self._checkpoints:
                self._checkpoints[variant] = _trained(self._plan(*variant), self.say, bar)
        return self._scored(line, map, shards=1)

    def run_in_parallel(self, lines: Sequence[Line], jobs: int) -> None:
        """Train and score the lines in so many processes, which share the device. `records` then finds them done.

        The episodes and `say` must be picklable.
        """
        # CUDA does not survive a fork.
        context, threads = multiprocessing.get_context("spawn"), max(torch.get_num_threads() // jobs, 1)
        plans = {variant: self._plan(*variant) for line in lines for variant in _variants(line)}
        for line in lines:
            self._test_fingerprint(line.split)
        with (
            ProcessPoolExecutor(jobs, context, _start_job, (threads,)) as pool,
            ThreadPoolExecutor(len(lines)) as waits,
        ):
            trainings = {
                variant: pool.submit(_trained, plan, partial(_say_about, plan.out.name, self.say))
                for variant, plan in plans.items()
            }
            score = partial(self._score_when_trained, trainings, pool, max(jobs // _JOBS_PER_SHARD, 1))
            try:
                for group in map(_ranker_alone, lines), (line._replace(figures=()) for line in lines):
                    list(waits.map(score, dict.fromkeys(group)))
            except BrokenProcessPool as error:
                raise UserError("a job was killed, perhaps for lack of memory; lower --jobs") from error
            finally:
                pool.shutdown(cancel_futures=True)

    def _score_when_trained(
        self, trainings: Mapping[Variant, Future[Checkpoint]], pool: Executor, shards: int, line: Line
    ) -> None:
        for variant in _variants(line):
            self._checkpoints[variant] = trainings[variant].result()
        self._scored(line, pool.map, shards)

    def _plan(self, stage: Stage, variant: str) -> TrainingPlan:
        start = Checkpoint(PAPER).changed(self.changes)
        start = start.changed({**parse_changes(variant.split()), **_WITHOUT_THE_OTHER_STAGE[stage]})
        folder = self.out / _file_name(stage, variant)
        return TrainingPlan(start, self.training, folder, self.device, self.seed, validation=0)

    def _model(self, line: Line) -> Checkpoint:
        ranker = self._checkpoints["ranker", line.ranker]
        if not line.predictor:
            return ranker
        predictor = self._checkpoints["predictor", line.predictor]
        both = Checkpoint(
            settings=ranker.settings.model_copy(update={"predictor": predictor.settings.predictor}),
            weights={**ranker.weights, **predictor.weights},
            revisions={**ranker.revisions, **predictor.revisions},
            features=ranker.features,
        )
        return both.changed({"predictor.exact": True})

    def _test_fingerprint(self, split: str) -> str:
        if split not in self._test_fingerprints:
            self._test_fingerprints[split] = data_fingerprint(self.tests[split]())
        return self._test_fingerprints[split]

    def _scored(self, line: Line, mapped: Callable[..., Iterable[list[StepRecord]]], shards: int) -> list[StepRecord]:
        """Return the line's kept records, or else score it. `mapped` is `map`, or a pool's."""
        model = self._model(line)
        key = key_of(model_fingerprint(model), self._test_fingerprint(line.split), self.seed)
        name = _file_name(line.ranker, line.predictor or "alone", line.split, str(line.top_k))
        path = self.out / "scores" / f"{name}-{key}.steps.json"
        if not path.exists():
            # Ranking takes most of the time, so every predictor is given what the ranker scored alone.
            ranker = _KeptRankings.of(self._scored(_ranker_alone(line), mapped, shards)) if line.predictor else None
            self.say(f"Scoring {name}")
            episodes = self.tests[line.split]
            score = partial(_shard_records, model, ranker, episodes, self.device, line.top_k, self.seed, shards)
            if not (records := [record for shard in mapped(score, range(shards)) for record in shard]):
                raise UserError(f"there are no steps to score in {line.split}")
            path.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(path, _RECORDS.dump_json(sorted(records, key=lambda record: record.place)))
        return _RECORDS.validate_json(path.read_bytes())


def _variants(line: Line) -> list[Variant]:
    return [("ranker", line.ranker), ("predictor", line.predictor)] if line.predictor else [("ranker", line.ranker)]


def _ranker_alone(line: Line) -> Line:
    """Return the line that scores this one's ranker with no predictor, and keeps enough of each ranking for it."""
    return Line(line.ranker, None, (), line.split, max(line.top_k, PAPER_TOP_K))


def _trained(plan: TrainingPlan, say: Say, bar: Progress | None = None) -> Checkpoint:
    if isinstance(plan.start.settings.ranker, SkippedStage):
        return plan.start
    return trained_once(plan, Progress(disable=True) if bar is None else bar, say)


def _shard_records(
    checkpoint: Checkpoint,
    ranker: Ranker | None,
    episodes: Episodes,
    device: str | None,
    top_k: int,
    seed: int,
    shards: int,
    shard: int,
) -> list[StepRecord]:
    """Score one shard. A `ranker` takes the place of the checkpoint's."""
    model = assemble(checkpoint, device, top_k, seed)
    steps = placed(episodes(), "mind2web", shard, shards)
    return list(score_steps(replace(model, ranker=ranker or model.ranker), steps, top_k, {}))


def _start_job(threads: int) -> None:
    """Set a worker's share of the cores, and let its data loaders start their workers in the platform's usual way."""
    torch.set_num_threads(threads)
    multiprocessing.set_start_method(None, force=True)


def _say_about(name: str, say: Say, text: str) -> None:
    say(text if name in text else f"{name}: {text}")


def _file_name(*parts: str) -> str:
    return " ".join(parts).replace(" ", "_")

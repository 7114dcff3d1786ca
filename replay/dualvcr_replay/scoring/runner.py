"""Replaying tasks against a model."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable

from dualvcr_replay.errors import UserError
from dualvcr_replay.mind2web.examples import examples
from dualvcr_replay.mind2web.schema import Task
from dualvcr_replay.sample.model import Model
from dualvcr_replay.scoring.metrics import Report, StepScore, score_step, summarise


def replay(
    model: Model, tasks: Iterable[Task], *, top_k: int = 50, on_step: Callable[[], object] = lambda: None
) -> Report:
    """Score the model on every step, giving it the true earlier actions each time."""
    scored: list[list[StepScore]] = []
    for task in tasks:
        steps = []
        for sample, label in examples(task):
            started = time.perf_counter()
            prediction = model.predict(sample)
            steps.append(score_step(prediction, label, top_k, (time.perf_counter() - started) * 1000))
            on_step()
        if steps:
            scored.append(steps)
    if not scored:
        raise UserError("there are no steps to score")
    return summarise(scored)

"""Two runs on the same steps, pair by pair."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

from pydantic import BaseModel

from dualvcr_replay.errors import UserError
from dualvcr_replay.scoring.intervals import Estimate, metric_series
from dualvcr_replay.scoring.records import StepRecord, by_task
from dualvcr_replay.scoring.run_folder import RunFolder


class DifferentDataError(UserError):
    """Two runs did not score the same steps."""

    def __init__(self, names: tuple[object, object], sizes: tuple[int, int], shared: int) -> None:
        super().__init__(
            f"the runs are on different data: {names[0]} has {sizes[0]:,} steps, {names[1]} has {sizes[1]:,}, "
            f"and {shared:,} are the same; replay both on the same files, with the same --actions"
        )
        self.sizes, self.shared = sizes, shared


class Difference(BaseModel):
    """One metric in two runs, with their paired difference."""

    a: float
    b: float
    difference: Estimate
    """B less A."""


class ChangedStep(BaseModel):
    """A step that one of two runs got right, and the other wrong."""

    annotation_id: str
    action_uid: str
    error: str | None
    """The class of error in the run that got the step wrong."""


class Comparison(BaseModel):
    """What `dualvcr compare` reports of two runs."""

    tasks: int
    steps: int
    assisted_steps: int
    failed_steps: dict[str, int]
    metrics: dict[str, Difference]
    fixed: list[ChangedStep]
    broken: list[ChangedStep]


def compare(run_a: RunFolder, run_b: RunFolder) -> Comparison:
    """Compare two runs step by step. Raise DifferentDataError unless they scored the same steps."""
    a, b = (sorted(run.records(), key=lambda record: record.digest) for run in (run_a, run_b))
    digests = [[record.digest for record in records] for records in (a, b)]
    if digests[0] != digests[1]:
        raise DifferentDataError((run_a.path, run_b.path), (len(a), len(b)), len(set(digests[0]) & set(digests[1])))
    # The runs may have read the same tasks in different orders.
    b = [replace(theirs, place=ours.place) for ours, theirs in zip(a, b, strict=True)]
    pairs = sorted(zip(a, b, strict=True), key=lambda pair: pair[0].place)
    first, second = metric_series(by_task(a)), metric_series(by_task(b))
    return Comparison(
        tasks=len(by_task(a)),
        steps=len(a),
        assisted_steps=sum(bool(old.assisted or new.assisted) for old, new in pairs),
        failed_steps={name: sum(bool(record.failure) for record in run) for name, run in (("a", a), ("b", b))},
        metrics={
            name: Difference(a=series.mean, b=second[name].mean, difference=(second[name] - series).estimate())
            for name, series in first.items()
            if name in second
        },
        fixed=_changed(old for old, new in pairs if new.success > old.success),
        broken=_changed(new for old, new in pairs if new.success < old.success),
    )


def _changed(wrong: Iterable[StepRecord]) -> list[ChangedStep]:
    return [ChangedStep.model_validate(record, from_attributes=True) for record in wrong]

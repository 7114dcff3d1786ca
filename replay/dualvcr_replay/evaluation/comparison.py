"""Two evaluations of the same tasks, pair by pair."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from pydantic import BaseModel

from dualvcr_replay.errors import UserError
from dualvcr_replay.evaluation.results import EvaluationFolder, TaskRecord
from dualvcr_replay.scoring.comparison import Difference
from dualvcr_replay.scoring.intervals import Series


class ChangedTask(BaseModel):
    id: str
    task: str
    reason: str
    """Why it failed in the run that it failed in."""


class TaskComparison(BaseModel):
    """What `dualvcr compare` reports of two evaluations."""

    tasks: int
    """How many were judged in both. The figures are of these."""
    not_judged: int
    metrics: dict[str, Difference]
    fixed: list[ChangedTask]
    broken: list[ChangedTask]


def compare_evaluations(run_a: EvaluationFolder, run_b: EvaluationFolder) -> TaskComparison:
    """Compare two evaluations task by task. Raise UserError unless they tried the same tasks."""
    a, b = ({record.digest: record for record in run.records()} for run in (run_a, run_b))
    if a.keys() != b.keys():
        raise UserError(
            f"the runs are on different tasks: one has {len(a):,}, the other {len(b):,}, and "
            f"{len(a.keys() & b.keys()):,} are the same; evaluate both on the same episodes and archives"
        )
    pairs = [(a[digest], b[digest]) for digest in a if None not in (a[digest].success, b[digest].success)]
    if not pairs:
        raise UserError("no task was judged in both runs; `rerun --archive --crawl N` gives agents more room")

    def difference(figure: Callable[[TaskRecord], float]) -> Difference:
        first, second = (Series.of([figure(record)] for record in run) for run in zip(*pairs, strict=True))
        return Difference(a=first.mean, b=second.mean, difference=(second - first).estimate())

    return TaskComparison(
        tasks=len(pairs),
        not_judged=len(a) - len(pairs),
        metrics={
            "task_success": difference(lambda record: bool(record.success)),
            "progress": difference(lambda record: record.progress),
        },
        fixed=_changed([old for old, new in pairs if new.success and not old.success]),
        broken=_changed([new for old, new in pairs if old.success and not new.success]),
    )


def _changed(failed: Sequence[TaskRecord]) -> list[ChangedTask]:
    return [ChangedTask.model_validate(record, from_attributes=True) for record in failed]

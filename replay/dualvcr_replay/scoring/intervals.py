"""95% intervals by the bootstrap. Whole tasks are resampled, since the steps of one go together."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from dualvcr_replay.scoring.metrics import RECALL_CUTOFFS, StepScore

_RESAMPLES = 2000


@dataclass(frozen=True)
class Estimate:
    """A figure with its 95% interval."""

    value: float
    interval: tuple[float, float] | None
    """The lower and the upper bound. It is None for a single task, which says nothing about others."""

    def words(self, sign: str = "") -> str:
        """Format the figure and its interval in percent. `sign` is "+" for a difference."""
        value, *bounds = (f"{100 * fraction:{sign}.1f}" for fraction in (self.value, *(self.interval or ())))
        return f"{value} ({' to '.join(bounds)})" if bounds else value


@dataclass(frozen=True)
class Series:
    """A figure's sum over each task, and what it is to be divided by."""

    sums: NDArray[np.float64]
    counts: NDArray[np.float64]

    @classmethod
    def of(cls, tasks: Iterable[Sequence[float]]) -> Series:
        """Build a series from each task's figures, one for each step."""
        return cls(*np.array([(math.fsum(task), len(task)) for task in tasks], dtype=float).T)

    def __sub__(self, other: Series) -> Series:
        """Return the paired difference, for two series of the same steps."""
        return Series(self.sums - other.sums, self.counts)

    def macro(self) -> Series:
        """Return the series in which every task weighs the same."""
        return Series(self.sums / self.counts, np.ones_like(self.counts))

    @property
    def mean(self) -> float:
        """Return the figure over all tasks."""
        return math.fsum(self.sums) / math.fsum(self.counts)

    def estimate(self) -> Estimate:
        """Return the mean with its 95% bootstrap interval."""
        if (size := len(self.sums)) < 2:
            return Estimate(self.mean, None)
        order = np.lexsort((self.counts, self.sums))  # The draws must not depend on the order of the tasks.
        rng = np.random.default_rng(0)
        draws = (order[rng.integers(size, size=size)] for _ in range(_RESAMPLES))
        low, high = np.percentile([self.sums[draw].sum() / self.counts[draw].sum() for draw in draws], [2.5, 97.5])
        return Estimate(self.mean, (float(low), float(high)))


def metric_series(tasks: Sequence[Sequence[StepScore]]) -> dict[str, Series]:
    """Return the series of each metric, by its dotted path in the report."""

    def series(figure: Callable[[StepScore], float]) -> Series:
        return Series.of([figure(step) for step in task] for task in tasks)

    def recall(cutoff: int) -> Series:
        with_elements = ([step.is_within(cutoff) for step in task if step.has_element] for task in tasks)
        return Series.of(filter(None, with_elements))

    averaged = {
        "element_accuracy": series(lambda step: step.element_correct),
        "operation_f1": series(lambda step: step.operation_f1),
        "step_success": series(lambda step: step.success),
    }
    ranks = any(step.ranked for task in tasks for step in task)
    return {
        **{f"micro.{name}": metric for name, metric in averaged.items()},
        **{f"macro.{name}": metric.macro() for name, metric in averaged.items()},
        "task_success": Series.of([all(step.success for step in task)] for task in tasks),
        **{f"recall.{cutoff}": recall(cutoff) for cutoff in RECALL_CUTOFFS if ranks},
    }


def metric_title(path: str) -> str:
    """Return a metric's title for people, such as "Step success, macro" for `macro.step_success`."""
    group, _, name = path.rpartition(".")
    title = f"Recall@{name}" if group == "recall" else name.replace("_", " ").capitalize().replace("f1", "F1")
    return f"{title}, {group}" if group in ("micro", "macro") else title

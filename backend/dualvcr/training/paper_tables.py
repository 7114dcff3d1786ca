"""The experiments of Kil et al. 2024 (arXiv 2402.04476), with the percentages that they report.

A ranker or predictor is written as its variants and settings, separated by spaces.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from dualvcr_replay.scoring.intervals import Series, metric_series
from dualvcr_replay.scoring.records import StepRecord, by_task

PAPER_TOP_K = 50
RECALLS = ("recall@1", "recall@5", "recall@10", "recall@50")
ELEMENT, OPERATION, STEP = "element_accuracy", "operation_f1", "step_success"

_RANK, _TEXT, _BOTH = "mindact-rank", "vnei-txt", "vnei-txt+vis"
_PLAIN, _PRED = "mindact-pred", "pred"
_ENOUGH_SITES = 5
"""The fewest sites for which intervals resample whole sites."""


class Line(NamedTuple):
    """One row of a table: a ranker, perhaps a predictor, and the paper's figures for them."""

    ranker: str
    predictor: str | None
    figures: tuple[float, ...]
    split: str = "test_task"
    top_k: int = PAPER_TOP_K

    def with_top_k(self, top_k: int) -> Line:
        """Return the line with another K in place of the usual one. The paper's figures do not hold for that."""
        is_changed = self.predictor and self.top_k == PAPER_TOP_K != top_k
        return self._replace(top_k=top_k, figures=()) if is_changed else self


class Table(NamedTuple):
    """One of the paper's tables."""

    title: str
    metrics: tuple[str, ...]
    lines: list[Line]

    def with_top_k(self, top_k: int) -> Table:
        """Return the table with another K in place of the usual one. A line that it has already is not repeated."""
        own = {line._replace(figures=()): line for line in self.lines}
        changed = (line.with_top_k(top_k) for line in self.lines)
        return self._replace(lines=list(dict.fromkeys(own.get(line, line) for line in changed)))

    def lines_on(self, splits: Collection[str]) -> list[Line]:
        """Return the lines of these splits. If there are none, the table moves to them without the paper's figures."""
        return [line for line in self.lines if line.split in splits] or [
            line._replace(split=split, figures=()) for split in splits for line in self.lines
        ]


def baseline_of(line: Line, lines: Sequence[Line]) -> Line:
    """Return the first line with the same split and K. It is MindAct's, in every table that has that."""
    return next(other for other in lines if (other.split, other.top_k) == (line.split, line.top_k))


def resamples_sites(line: Line, records: Sequence[StepRecord]) -> bool:
    """Return whether intervals draw whole sites. On unseen sites, the tasks of one succeed and fail together."""
    return line.split != "test_task" and len({record.website for record in records}) >= _ENOUGH_SITES


def line_series(line: Line, records: Sequence[StepRecord]) -> dict[str, Series]:
    """Return each metric by its name. Recall is over steps and the rest over tasks, as in the Mind2Web paper."""
    groups = defaultdict(list)
    for task in by_task(records):
        groups[task[0].website].append(task)
    if resamples_sites(line, records):
        sites = list(map(metric_series, groups.values()))
        series = {path: _one_total_each([site[path] for site in sites if path in site]) for path in sites[0]}
    else:
        series = metric_series(by_task(records))
    return {path.removeprefix("macro.").replace("recall.", "recall@"): metric for path, metric in series.items()}


def _one_total_each(parts: Sequence[Series]) -> Series:
    return Series(np.array([part.sums.sum() for part in parts]), np.array([part.counts.sum() for part in parts]))


_WHOLE_INPUT = [
    Line(_RANK, _PLAIN, (42.0,)),
    Line(_RANK, "whole-image-pred", (43.6,)),
    Line(_RANK, _PRED, (44.4,)),
    Line("whole-image-rank", _PLAIN, (43.9,)),
    Line(_TEXT, _PLAIN, (44.6,)),
    Line(_BOTH, _PLAIN, (46.0,)),
    Line("whole-html", _PLAIN, (38.6,)),
]

TABLES = {
    2: Table(
        "Ranking",
        RECALLS,
        [
            Line(_RANK, None, (25.4, 61.0, 73.5, 88.9)),
            Line(_TEXT, None, (37.3, 70.8, 79.3, 89.2)),
            Line("vis", None, (37.1, 70.2, 79.2, 89.1)),
            Line(_BOTH, None, (38.4, 71.6, 79.7, 90.1)),
        ],
    ),
    3: Table(
        "Action prediction",
        (ELEMENT, OPERATION, STEP),
        [
            Line(_RANK, _PLAIN, (42.0, 74.9, 41.1)),
            Line(_TEXT, _PRED, (45.3, 78.4, 44.5)),
            Line(_BOTH, _PRED, (47.0, 78.7, 46.0)),
            Line(_RANK, _PLAIN, (30.7, 67.0, 30.0), "test_website"),
            Line(_TEXT, _PRED, (32.0, 71.5, 31.5), "test_website"),
            Line(_BOTH, _PRED, (32.7, 72.0, 32.5), "test_website"),
            Line(_RANK, _PLAIN, (31.5, 66.6, 31.0), "test_domain"),
            Line(_TEXT, _PRED, (32.4, 72.9, 32.0), "test_domain"),
            Line(_BOTH, _PRED, (33.2, 73.3, 32.5), "test_domain"),
        ],
    ),
    4: Table(
        "Each component",
        (ELEMENT, OPERATION, STEP),
        [
            Line(_RANK, _PLAIN, (42.0, 74.9, 41.1)),
            Line("vis", _PLAIN, (42.5, 75.1, 41.5)),
            Line(_TEXT, _PLAIN, (44.6, 75.7, 43.2)),
            Line(_BOTH, _PLAIN, (46.0, 78.6, 44.8)),
            Line(_RANK, _PRED, (44.4, 75.2, 43.1)),
            Line("vis", _PRED, (44.6, 76.8, 43.8)),
            Line(_TEXT, _PRED, (45.3, 78.4, 44.5)),
            Line(_BOTH, _PRED, (47.0, 78.7, 46.0)),
        ],
    ),
    5: Table(
        "Top K",
        (ELEMENT, OPERATION),
        [
            Line(_RANK, _PLAIN, (24.0, 23.7), top_k=1),
            Line(_RANK, _PLAIN, (39.2, 52.1), top_k=5),
            Line(_RANK, _PLAIN, (41.4, 62.8), top_k=10),
            Line(_RANK, _PLAIN, (42.0, 74.9)),
            Line(_TEXT, _PLAIN, (35.5, 33.5), top_k=1),
            Line(_TEXT, _PLAIN, (43.1, 54.1), top_k=5),
            Line(_TEXT, _PLAIN, (43.9, 63.0), top_k=10),
            Line(_TEXT, _PLAIN, (44.6, 75.7)),
        ],
    ),
    6: Table("Neighbours against whole inputs", (ELEMENT,), _WHOLE_INPUT),
    7: Table(
        "Neighbours against random elements",
        ("recall@50", ELEMENT, OPERATION),
        [
            Line(_RANK, _PLAIN, (88.9, 42.0, 74.9)),
            Line(_RANK, "random-pred", (88.9, 41.5, 73.6)),
            Line(_RANK, _PRED, (88.9, 44.4, 75.2)),
            Line("random-rank", _PLAIN, (86.7, 40.6, 72.0)),
            Line(_TEXT, _PLAIN, (89.2, 44.6, 75.7)),
        ],
    ),
    8: Table(
        "The ranker's neighbours",
        ("recall@50", ELEMENT, OPERATION),
        [
            Line("vis", _PLAIN, (89.1, 42.5, 75.1)),
            Line(f"{_BOTH} ranker.neighbours=3", _PLAIN, (89.7, 45.5, 77.3)),
            Line(_BOTH, _PLAIN, (90.1, 46.0, 78.6)),
            Line(f"{_BOTH} ranker.neighbours=10", _PLAIN, (89.5, 45.2, 77.0)),
        ],
    ),
    9: Table(
        "The predictor's neighbours",
        (ELEMENT, OPERATION),
        [
            Line(_BOTH, _PLAIN, (46.0, 78.6)),
            Line(_BOTH, "predictor.neighbours=3", (46.4, 78.7)),
            Line(_BOTH, _PRED, (47.0, 78.7)),
            Line(_BOTH, "predictor.neighbours=10", (46.2, 78.6)),
        ],
    ),
    11: Table(
        "A larger predictor",
        (ELEMENT, OPERATION, STEP),
        [Line(_RANK, f"{_PLAIN} large", (51.4, 75.6, 48.7)), Line(_RANK, f"{_PRED} large", (54.2, 79.5, 50.9))],
    ),
    12: Table(
        "Tree neighbours and all visual tokens",
        (ELEMENT,),
        [*_WHOLE_INPUT, Line(_RANK, "tree-pred", (43.8,)), Line("all-visual-tokens", _PLAIN, (44.1,))],
    ),
    13: Table(
        "Kinds of image features",
        (ELEMENT, OPERATION, STEP),
        [
            Line(_TEXT, _PLAIN, (44.6, 75.7, 43.2)),
            Line(f"{_BOTH} natural-images", _PLAIN, (45.2, 76.3, 43.4)),
            Line(_BOTH, _PLAIN, (46.0, 78.6, 44.8)),
        ],
    ),
}

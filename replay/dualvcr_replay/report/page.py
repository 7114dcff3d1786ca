"""Filling the report's template."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from statistics import fmean

from jinja2 import Environment, PackageLoader, StrictUndefined

from dualvcr_replay.episode.episode import Episode
from dualvcr_replay.episode.operations import takes_value
from dualvcr_replay.report.gallery import failures
from dualvcr_replay.scoring.intervals import metric_title
from dualvcr_replay.scoring.metrics import RECALL_CUTOFFS
from dualvcr_replay.scoring.records import Error, StepRecord
from dualvcr_replay.scoring.summary import ASSISTED_WARNING, TRAINED_WARNING, Summary
from dualvcr_replay.text.formatting import listed_counts

_MEANINGS: dict[Error, str] = {
    "capture": "No target is among the page's candidates.",
    "ranker": "No target is among the ranker's top K.",
    "element choice": "The model could have had a target, and chose another element or none.",
    "operation": "The right element, with the wrong operation.",
    "value": "The right element and operation, with the wrong value.",
    "failed call": "The model's service gave no answer. This is not a wrong answer.",
}


def report_page(summary: Summary, records: Sequence[StepRecord], episodes: Iterable[Episode]) -> str:
    """Render a run's report as one self-contained HTML page."""
    templates = Environment(loader=PackageLoader(__package__, "."), autoescape=True, undefined=StrictUndefined)
    cutoffs = range(1, max(RECALL_CUTOFFS) + 1) if any(record.ranked for record in records) else ()
    return templates.get_template("report.html").render(
        run=summary,
        recall={
            cutoff: fmean(record.is_within(cutoff) for record in records if record.has_element) for cutoff in cutoffs
        },
        failures=failures(records, episodes, summary.provenance.actions),
        left_out=listed_counts(summary.left_out),
        meanings=_MEANINGS,
        takes_value=takes_value,
        metric_title=metric_title,
        assisted_warning=ASSISTED_WARNING,
        trained_warning=TRAINED_WARNING,
    )

"""What a run found, and how it came about. It is a run's `run.json`."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

from pydantic import BaseModel

from dualvcr_replay.sample.model import Actions
from dualvcr_replay.scoring.intervals import Estimate, metric_series
from dualvcr_replay.scoring.metrics import Report
from dualvcr_replay.scoring.records import StepRecord, by_task, data_hash

FORMAT_VERSION = 1

ASSISTED_WARNING = (
    "Their authors saw suggestions, so they flatter the model that made those. Score blind steps for a fair figure."
)

TRAINED_WARNING = "The figures say little about new tasks. Score tasks that training did not see."

_GROUPINGS: dict[str, Callable[[StepRecord], str]] = {
    "website": lambda record: record.website or "unknown",
    "operation": lambda record: record.true_op,
    "assistance": lambda record: {True: "assisted", False: "blind", None: "unknown"}[record.assisted],
}


class Plan(BaseModel):
    """What decides a step's prediction. An unfinished run is resumed only with the same."""

    model: str
    model_details: dict[str, Any]
    """Its settings, and a hash of its weights or code."""
    top_k: int
    seed: int
    actions: Actions = "mind2web"
    memory: dict[str, int] = {}
    """How many episodes the model drew on, by source."""

    def continues(self, earlier: Plan) -> bool:
        """Return whether a run of the earlier plan can go on under this one.

        Another release may record other details.
        """
        return self.memory == earlier.memory and _agree(self.model_dump(), earlier.model_dump())


class Provenance(Plan):
    """What a finished run was made from: its plan, its data and the versions of the software."""

    data: str
    data_hash: str
    versions: dict[str, str]
    finished_at: datetime


class Group(BaseModel):
    """The metrics of some of a run's steps, such as those of one website."""

    steps: int
    element_accuracy: Estimate
    operation_f1: Estimate
    step_success: Estimate


class Summary(BaseModel):
    """The content of a run's `run.json`."""

    format_version: int
    metrics: Report
    estimates: dict[str, Estimate]
    errors: dict[str, int]
    breakdowns: dict[str, dict[str, Group]]
    provenance: Provenance
    trained_tasks: int = 0
    """How many of the tasks the model was trained on."""
    left_out: dict[str, int] = {}
    """How many sessions or tasks were not scored, by what they are."""

    @property
    def assisted_steps(self) -> int:
        """Count the steps whose authors saw suggestions."""
        group = self.breakdowns["assistance"].get("assisted")
        return group.steps if group else 0


def summary_of(
    records: Sequence[StepRecord],
    metrics: Report,
    plan: Plan,
    data: str,
    versions: Mapping[str, str],
    trained_tasks: int,
    left_out: Mapping[str, int],
) -> Summary:
    """Build a run's summary, with its intervals and breakdowns."""
    return Summary(
        format_version=FORMAT_VERSION,
        trained_tasks=trained_tasks,
        left_out=dict(left_out),
        metrics=metrics,
        estimates={name: series.estimate() for name, series in metric_series(by_task(records)).items()},
        errors=dict(Counter(record.error for record in records if record.error).most_common()),
        breakdowns={name: _breakdown(records, key) for name, key in _GROUPINGS.items()},
        provenance=Provenance(
            **dict(plan),
            data=data,
            data_hash=data_hash(record.digest for record in records),
            versions=dict(versions),
            finished_at=datetime.now(UTC).replace(microsecond=0),
        ),
    )


def _agree(one: object, other: object) -> bool:
    """Return whether two JSON values are equal in every key that both have."""
    if isinstance(one, dict) and isinstance(other, dict):
        return all(_agree(one[key], other[key]) for key in one.keys() & other.keys())
    return one == other


def _breakdown(records: Sequence[StepRecord], key: Callable[[StepRecord], str]) -> dict[str, Group]:
    groups = defaultdict(list)
    for record in records:
        groups[key(record)].append(record)
    return {name: _group(groups[name]) for name in sorted(groups, key=lambda name: (-len(groups[name]), name))}


def _group(records: Sequence[StepRecord]) -> Group:
    micro = {name: series for name, series in metric_series(by_task(records)).items() if name.startswith("micro.")}
    return Group(
        steps=len(records), **{name.removeprefix("micro."): series.estimate() for name, series in micro.items()}
    )

"""All that is kept of one replayed step. It is a line of a run's `predictions.jsonl`."""

from __future__ import annotations

import hashlib
import sys
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import groupby
from typing import Literal

from dualvcr_replay.dom.geometry import Point
from dualvcr_replay.episode.cases import Case
from dualvcr_replay.episode.operations import OPERATIONS, as_in_mind2web
from dualvcr_replay.errors import UserError
from dualvcr_replay.sample.model import Action, Prediction
from dualvcr_replay.scoring.metrics import RECALL_CUTOFFS, Report, StepScore, score_step, summarise

Error = Literal["capture", "failed call", "ranker", "element choice", "operation", "value"]
"""The first thing that went wrong."""

Invalidity = Literal["unknown_element", "unknown_operation"]
"""What a prediction names that the page, or the table of operations, does not have."""

Place = tuple[int, int]
"""A task's number in the data, and a step's in the task."""


@dataclass(frozen=True, slots=True)
class StepRecord(StepScore):
    """One replayed step: its label, the prediction and its scores."""

    place: Place
    annotation_id: str
    action_uid: str
    digest: str
    website: str
    assisted: bool | None
    targets: tuple[str, ...]
    true_op: str
    true_value: str
    element: str | None
    op: str | None
    value: str
    ranking: tuple[str, ...] | None
    error: Error | None
    failure: str
    usage: dict[str, int]
    point: Point | None = None
    destination: str | None = None
    drop_point: Point | None = None
    invalid: tuple[Invalidity, ...] = ()
    demonstration: str | None = None
    """The id of the episode that the prediction followed."""


def record_of(case: Case, place: Place, prediction: Prediction, top_k: int, latency_ms: float) -> StepRecord:
    """Score a prediction, and return the step's record."""
    if prediction.action and case.sample.actions == "mind2web":
        prediction = replace(prediction, action=replace(prediction.action, op=as_in_mind2web(prediction.action.op)))
    score, action = score_step(prediction, case.label, top_k, round(latency_ms, 2)), prediction.action
    ranking = prediction.ranking and prediction.ranking[: max(top_k, *RECALL_CUTOFFS)]
    return StepRecord(
        **asdict(score),
        place=place,
        annotation_id=case.episode.id,
        action_uid=case.step.id,
        digest=case.digest(),
        website=case.episode.website,
        assisted=case.step.assisted,
        targets=tuple(sorted(case.label.targets)),
        true_op=case.label.op,
        true_value=case.label.value,
        element=action.element if action else None,
        op=action.op if action else None,
        value=action.value if action else "",
        ranking=None if ranking is None else tuple(map(sys.intern, ranking)),
        error=_error(case, prediction, score, top_k),
        failure=prediction.failure,
        usage=dict(prediction.usage),
        point=action.point if action else None,
        destination=action.destination if action else None,
        drop_point=action.drop_point if action else None,
        invalid=_invalidities(action, case) if action else (),
        demonstration=action.origin.episode if action and action.origin else None,
    )


def by_task(records: Iterable[StepRecord]) -> list[list[StepRecord]]:
    """Group records by their task, with tasks and steps in the order of the data."""
    ordered = sorted(records, key=lambda record: record.place)
    return [list(steps) for _, steps in groupby(ordered, lambda record: record.place[0])]


def report_of(records: Sequence[StepRecord], memory: Mapping[str, int], same_task: int = 0) -> Report:
    """Summarise the records in a report.

    `memory` counts the episodes of each source that the model drew on. For `same_task`, see `MemoryUse`.
    """
    if not records:
        raise UserError("there are no steps to score")
    report, usage = summarise(by_task(records)), Counter[str]()
    for record in records:
        usage.update(record.usage)
    if (failed := sum(bool(record.failure) for record in records)) or usage:
        report["usage"] = {**usage, "failed_steps": failed}
    if invalid := Counter[str](kind for record in records for kind in record.invalid):
        report["invalid"] = dict(invalid)
    if memory:
        report["memory"] = {"episodes": dict(memory), "steps": sum(bool(record.demonstration) for record in records)}
        if same_task:
            report["memory"]["same_task"] = same_task
    return report


def data_hash(digests: Iterable[str]) -> str:
    """Hash the digests of some steps. The hash depends neither on their order nor on the format that held them."""
    return hashlib.sha256("".join(sorted(digests)).encode()).hexdigest()


def _invalidities(action: Action, case: Case) -> tuple[Invalidity, ...]:
    known = {None, *(candidate.id for candidate in case.sample.page.candidates), *case.label.targets}
    found: dict[Invalidity, bool] = {
        "unknown_element": not known.issuperset((action.element, action.destination)),
        "unknown_operation": action.op not in OPERATIONS,
    }
    return tuple(kind for kind, applies in found.items() if applies)


def _error(case: Case, prediction: Prediction, score: StepScore, top_k: int) -> Error | None:
    if score.success:
        return None
    if not case.has_target:
        return "capture"
    if prediction.failure:
        return "failed call"
    if score.ranked and (score.target_rank is None or score.target_rank >= top_k):
        return "ranker"
    if not prediction.action or not score.element_correct:
        return "element choice"
    return "operation" if prediction.action.op != case.label.op else "value"

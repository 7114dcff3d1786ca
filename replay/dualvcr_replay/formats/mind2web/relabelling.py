"""An imported action with the label that its step has now, and the same page."""

from __future__ import annotations

from collections.abc import Collection
from typing import cast
from xml.sax.saxutils import quoteattr

from dualvcr_replay.episode.episode import Step
from dualvcr_replay.formats.mind2web.capture import MARKER_IN_HTML, Mind2WebCapture
from dualvcr_replay.formats.mind2web.from_snapshot import operation_record
from dualvcr_replay.formats.mind2web.records import ActionRecord, CandidateRecord
from dualvcr_replay.sample.cleaning import TARGET_MARKER
from dualvcr_replay.sample.page import NODE_ID

_TARGET_KEYS = ("is_original_target", "is_top_level_target")


def relabel_record(capture: Mind2WebCapture, step: Step) -> ActionRecord:
    """Return the file's record with the step's operation and element. What the step has not changed stays as it was."""
    record, action, positives = capture.record, step.action, capture.positives
    if (capture.op, record["operation"]["value"]) != (action.op, action.value):
        record = {**record, "operation": operation_record(action)}
    if action.element != next(iter(positives), None) or not step.targets().issuperset(positives):
        record = _pointed(record, action.element)
    return record


def also_accepting(record: ActionRecord, elements: Collection[str], *, is_original: bool = False) -> ActionRecord:
    """Return the record with these negative candidates made positive."""
    added: list[CandidateRecord] = [
        {**candidate, "is_original_target": is_original, "is_top_level_target": is_original}
        for candidate in record["neg_candidates"]
        if candidate["backend_node_id"] in elements
    ]
    rest = [candidate for candidate in record["neg_candidates"] if candidate["backend_node_id"] not in elements]
    return {**record, "pos_candidates": record["pos_candidates"] + added, "neg_candidates": rest}


def _pointed(record: ActionRecord, element: str | None) -> ActionRecord:
    """Return the record with this candidate as its only target."""
    candidates = list(map(_as_negative, record["pos_candidates"] + record["neg_candidates"]))
    without_target: ActionRecord = {**record, "pos_candidates": [], "neg_candidates": candidates}
    if "raw_html" in record:
        id_, marker = f' {NODE_ID}="{element}"', f" {TARGET_MARKER}={quoteattr(record['action_uid'])}"
        without_target["raw_html"] = MARKER_IN_HTML.sub("", record["raw_html"]).replace(id_, id_ + marker, 1)
    return without_target if element is None else also_accepting(without_target, [element], is_original=True)


def _as_negative(candidate: CandidateRecord) -> CandidateRecord:
    return cast("CandidateRecord", {key: value for key, value in candidate.items() if key not in _TARGET_KEYS})

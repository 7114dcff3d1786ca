"""A Mind2Web action with another label, and the same page."""

from __future__ import annotations

from collections.abc import Collection
from typing import cast
from xml.sax.saxutils import quoteattr

from dualvcr_replay.mind2web.examples import MARKER_IN_HTML
from dualvcr_replay.mind2web.recorded import operation_record
from dualvcr_replay.mind2web.schema import ActionRecord, CandidateRecord
from dualvcr_replay.sample.cleaning import TARGET_MARKER
from dualvcr_replay.sample.page import NODE_ID

_TARGET_KEYS = ("is_original_target", "is_top_level_target")


def with_operation(action: ActionRecord, original_op: str, value: str) -> ActionRecord:
    old = action["operation"]
    if (old.get("original_op", old["op"]), old["value"]) == (original_op, value):
        return action
    return {**action, "operation": operation_record(original_op, value)}


def pointed(action: ActionRecord, element: str) -> ActionRecord:
    """With this candidate as its only target."""
    candidates = [
        cast("CandidateRecord", {key: value for key, value in each.items() if key not in _TARGET_KEYS})
        for each in action["pos_candidates"] + action["neg_candidates"]
    ]
    aimless: ActionRecord = {**action, "pos_candidates": [], "neg_candidates": candidates}
    if "raw_html" in action:
        id_, marker = f' {NODE_ID}="{element}"', f" {TARGET_MARKER}={quoteattr(action['action_uid'])}"
        aimless["raw_html"] = MARKER_IN_HTML.sub("", action["raw_html"]).replace(id_, id_ + marker, 1)
    return also_accepting(aimless, [element], is_original=True)


def also_accepting(action: ActionRecord, elements: Collection[str], *, is_original: bool = False) -> ActionRecord:
    added: list[CandidateRecord] = [
        {**each, "is_original_target": is_original, "is_top_level_target": is_original}
        for each in action["neg_candidates"]
        if each["backend_node_id"] in elements
    ]
    rest = [each for each in action["neg_candidates"] if each["backend_node_id"] not in elements]
    return {**action, "pos_candidates": action["pos_candidates"] + added, "neg_candidates": rest}

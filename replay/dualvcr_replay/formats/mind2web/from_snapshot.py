"""A page from elsewhere as Mind2Web would have written it."""

from __future__ import annotations

import json

from dualvcr_replay.episode.operations import as_in_mind2web
from dualvcr_replay.formats.mind2web.records import ActionRecord, CandidateRecord, OperationRecord
from dualvcr_replay.sample import candidacy
from dualvcr_replay.sample.cleaning import TARGET_MARKER, CleanedSnapshot, raw_attributes
from dualvcr_replay.sample.model import Action
from dualvcr_replay.sample.page import NODE_ID, Page
from dualvcr_replay.sample.tree import TreeNode


def action_record(uid: str, cleaned: CleanedSnapshot, action: Action) -> ActionRecord:
    """Build Mind2Web's record of an action on a cleaned snapshot."""
    original = None if action.element is None else cleaned.nodes[int(action.element)]
    top_level = original and candidacy.top_level_target(original, set(cleaned.candidates))
    acceptable = candidacy.acceptable_targets(original, top_level) if original and top_level else set()
    positives: list[CandidateRecord] = [
        {**candidate_record(node), "is_original_target": node is original, "is_top_level_target": node is top_level}
        for node in cleaned.candidates
        if node in acceptable
    ]
    return {
        "action_uid": uid,
        "raw_html": cleaned.raw_html(original, uid),
        "cleaned_html": cleaned.cleaned_html(),
        "operation": operation_record(action),
        "pos_candidates": positives,
        "neg_candidates": [candidate_record(node) for node in cleaned.candidates if node not in acceptable],
    }


def action_record_without_boxes(uid: str, page: Page, action: Action) -> ActionRecord:
    """Build Mind2Web's record of an action, for a source that has only what models see of a page."""
    candidates: list[CandidateRecord] = [
        {
            "tag": candidate.tag,
            "attributes": json.dumps({NODE_ID: candidate.id, **candidate.attributes}, ensure_ascii=False),
            "backend_node_id": candidate.id,
        }
        for candidate in page.candidates
    ]
    return {
        "action_uid": uid,
        "raw_html": page.cleaned_html,
        "cleaned_html": page.cleaned_html,
        "operation": operation_record(action),
        "pos_candidates": [
            {**record, "is_original_target": True, "is_top_level_target": True}
            for record in candidates
            if record["backend_node_id"] == action.element
        ],
        "neg_candidates": [record for record in candidates if record["backend_node_id"] != action.element],
    }


def operation_record(action: Action) -> OperationRecord:
    """Build the `operation` of Mind2Web's record of an action."""
    return {"op": as_in_mind2web(action.op), "original_op": action.op, "value": action.value}


def candidate_record(node: TreeNode) -> CandidateRecord:
    """Build Mind2Web's record of one candidate."""
    attributes = raw_attributes(node) | {f"{TARGET_MARKER}_candidate": "1"}
    return {
        "tag": node.tag,
        "attributes": json.dumps(attributes, ensure_ascii=False),
        "backend_node_id": str(node.id),
    }

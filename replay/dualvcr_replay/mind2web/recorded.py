"""A recorded step as Mind2Web would have written it."""

from __future__ import annotations

import json

from dualvcr_replay.mind2web.schema import ActionRecord, CandidateRecord, OperationRecord
from dualvcr_replay.sample import candidacy
from dualvcr_replay.sample.cleaning import TARGET_MARKER, CleanedSnapshot, raw_attributes
from dualvcr_replay.sample.model import Op
from dualvcr_replay.sample.snapshot import Snapshot
from dualvcr_replay.sample.tree import TreeNode

_OP_WITH_VALUE: dict[str, Op] = {"TYPE": "TYPE", "SELECT": "SELECT"}


def action_record(uid: str, snapshot: Snapshot, target: int, original_op: str, value: str) -> ActionRecord:
    cleaned = CleanedSnapshot(snapshot)
    original = cleaned.nodes[target]
    top_level = candidacy.top_level_target(original, set(cleaned.candidates))
    acceptable = candidacy.acceptable_targets(original, top_level)
    return {
        "action_uid": uid,
        "raw_html": cleaned.raw_html(target, uid),
        "cleaned_html": cleaned.cleaned_html(),
        "operation": operation_record(original_op, value),
        "pos_candidates": [
            {
                **candidate_record(node),
                "is_original_target": node is original,
                "is_top_level_target": node is top_level,
            }
            for node in cleaned.candidates
            if node in acceptable
        ],
        "neg_candidates": [candidate_record(node) for node in cleaned.candidates if node not in acceptable],
    }


def keeps_target(snapshot: Snapshot, target: int) -> bool:
    """Whether `action_record` would have a positive candidate. A visible control is one, which spares cleaning."""
    node = snapshot.nodes[target]
    if node.clickable and node.box and min(node.box[:2]) >= 0 and min(node.box[2:]) > 1:
        return True
    cleaned = CleanedSnapshot(snapshot)
    original, candidates = cleaned.nodes[target], set(cleaned.candidates)
    return bool(candidates & candidacy.acceptable_targets(original, candidacy.top_level_target(original, candidates)))


def operation_record(original_op: str, value: str) -> OperationRecord:
    return {"op": _OP_WITH_VALUE.get(original_op, "CLICK"), "original_op": original_op, "value": value}


def candidate_record(node: TreeNode) -> CandidateRecord:
    attributes = raw_attributes(node) | {f"{TARGET_MARKER}_candidate": "1"}
    return {
        "tag": node.tag,
        "attributes": json.dumps(attributes, ensure_ascii=False),
        "backend_node_id": str(node.id),
    }

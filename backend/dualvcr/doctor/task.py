"""The short task on which a machine is checked."""

from __future__ import annotations

import json

from dualvcr_replay.episode.episode import Episode
from dualvcr_replay.formats.mind2web.conversion import as_episode
from dualvcr_replay.formats.mind2web.records import parse_task

_ELEMENTS = (("a", "Help"), ("input", "City"), ("input", "Guests"), ("button", "Search"), ("a", "Sign in"))
_STEPS = ((1, "TYPE", "Oslo"), (2, "TYPE", "2"), (3, "CLICK", ""))


def hotel_search() -> Episode:
    """Return an easy episode of three steps on a page of five elements."""
    html = "".join(f'<{tag} backend_node_id="{id_}" aria_label="{name}"/>' for id_, (tag, name) in enumerate(_ELEMENTS))
    candidates = [
        {
            "tag": tag,
            "backend_node_id": str(id_),
            "attributes": json.dumps({"bounding_box_rect": f"0,{50 * id_},90,30"}),
        }
        for id_, (tag, _) in enumerate(_ELEMENTS)
    ]
    actions = [
        {
            "action_uid": str(target),
            "cleaned_html": f"<html>{html}</html>",
            "operation": {"op": op, "value": value},
            "pos_candidates": [candidates[target]],
            "neg_candidates": candidates[:target] + candidates[target + 1 :],
        }
        for target, op, value in _STEPS
    ]
    history = [
        f"[{'textbox' if value else 'button'}]  {_ELEMENTS[target][1]} -> {op}" + (value and f": {value}")
        for target, op, value in _STEPS
    ]
    task = {"annotation_id": "doctor", "confirmed_task": "Search for a hotel in the city Oslo for 2 guests"}
    return as_episode(parse_task(task | {"action_reprs": history, "actions": actions}))

"""The state that a press is meant to reach, so that a switch which is on already is left alone."""

from __future__ import annotations

import re
from collections.abc import Mapping
from contextlib import suppress

from dualvcr_replay.dom.index import PageIndex
from dualvcr_replay.dom.roles import input_type
from dualvcr_replay.episode.operations import CLICK
from dualvcr_replay.locate.strict import NoMatchError, locate
from dualvcr_replay.locate.target import Target, link_address
from dualvcr_replay.workflow.effects import Effect
from dualvcr_replay.workflow.model import WorkflowStep

GAINED_CLASSES, LOST_CLASSES = "with classes", "without classes"

_TWO_WAY_STATES = ("checked", "aria-checked", "aria-pressed")
_ARIA_STATES = ("aria-checked", "aria-pressed", "aria-expanded", "aria-selected")
_TRANSIENT_CLASS = re.compile(
    "focus|hover|ripple|press|touch|dirty|pristine|load|anim|transition|wave|disabled|\\d", re.IGNORECASE
)


def intended_state(step: WorkflowStep, next_page: PageIndex | None) -> dict[str, str]:
    """Return how a press changed its target, if that is a switch of some kind. Otherwise return nothing."""
    target, action = step.target, step.recorded.action
    if step.op != CLICK or not target or action.button != "left" or action.click_count > 1:
        return {}
    page, element = target.page, switch_of(target.page, target.element)
    before, after = state_of(page, element), _state_after(step, target, next_page)
    two_way = [name for name in _TWO_WAY_STATES if name in before][:1]  # A native tick goes before ARIA's.
    if input_type(page.nodes[element]) == "radio" or page.nodes[element].attributes.get("role") == "radio":
        return dict.fromkeys(two_way, "true")
    # An option that is marked as selected may only be the one under the pointer.
    names = (*_TWO_WAY_STATES, "aria-expanded", *["aria-selected"] * bool(action.modifiers))
    changed = {name: after[name] for name in names if name in after and after[name] != before.get(name, "false")}
    flipped = {name: "false" if before[name] == "true" else "true" for name in two_way}
    if changed or "checked" in flipped or (flipped and not after):
        return changed or flipped
    # A button that does something else as well must be pressed whatever its look.
    is_quiet = next_page and not Effect.between(page, next_page) and not link_address(page, element)
    return _class_changes(before, after) if is_quiet and after else {}


def state_of(page: PageIndex, element: int) -> dict[str, str]:
    """Return an element's tick, ARIA states and classes."""
    node = page.nodes[element]
    state = {name: node.attributes[name] for name in _ARIA_STATES if name in node.attributes}
    if node.tag == "input" and input_type(node) in ("checkbox", "radio"):
        state["checked"] = str(node.checked).lower()
    return state | {"class": node.attributes.get("class", "")}


def is_in_state(page: PageIndex, element: int, state: Mapping[str, str]) -> bool:
    """Tell whether an element has the state that a press is meant to give it."""
    element = switch_of(page, element)
    now, classes = state_of(page, element), page.classes(element)
    named = all(
        now.get(name, "false") == value for name, value in state.items() if name not in (GAINED_CLASSES, LOST_CLASSES)
    )
    gained, lost = (state.get(name, "").split() for name in (GAINED_CLASSES, LOST_CLASSES))
    return bool(state) and named and classes.issuperset(gained) and classes.isdisjoint(lost)


def switch_of(page: PageIndex, element: int) -> int:
    """Return the tick box that a label operates, or else the element itself."""
    boxes = page.of_kind("toggle") if page.nodes[element].tag == "label" else ()
    return next((box for box in boxes if element in page.names.labellers(box)), element)


def _state_after(step: WorkflowStep, target: Target, next_page: PageIndex | None) -> Mapping[str, str]:
    """Return the state that the recorder noted. For an older recording, look the element up on the next page."""
    if step.recorded.outcome and step.recorded.outcome.state:
        return step.recorded.outcome.state
    if next_page and next_page.snapshot.url == target.page.snapshot.url:
        with suppress(NoMatchError):
            return state_of(next_page, switch_of(next_page, locate(target, next_page).element))
    return {}


def _class_changes(before: Mapping[str, str], after: Mapping[str, str]) -> dict[str, str]:
    old, new = (
        {name for name in state.get("class", "").split() if not _TRANSIENT_CLASS.search(name)}
        for state in (before, after)
    )
    changes = {GAINED_CLASSES: " ".join(sorted(new - old)), LOST_CLASSES: " ".join(sorted(old - new))}
    return {name: classes for name, classes in changes.items() if classes}

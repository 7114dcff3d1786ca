"""A move's action in the terms of the live page."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import NamedTuple

from dualvcr_replay.dom.geometry import Point
from dualvcr_replay.dom.index import PageIndex
from dualvcr_replay.episode.operations import CLICK, SCROLL
from dualvcr_replay.locate.markup import identifiers
from dualvcr_replay.locate.strict import Located, NoMatchError, locate
from dualvcr_replay.locate.target import Target, describe
from dualvcr_replay.sample.model import MASK, Action
from dualvcr_replay.workflow.calendars import next_calendar_press
from dualvcr_replay.workflow.created import RunHistory
from dualvcr_replay.workflow.plan import Move, Plan
from dualvcr_replay.workflow.states import is_in_state
from dualvcr_replay.workflow.substitution import Substitution

_PRESSED_ANYWHERE = ("a", "button", "label", "select", "summary", "textarea")
_LEVELS_TO_A_TRIGGER = 6


class LiveAction(NamedTuple):
    action: Action | None
    """None if the move is not needed, as when the page is already as it would leave it."""
    changes: tuple[str, ...] = ()
    has_unknown_name: bool = False


def live_action(move: Move, page: PageIndex, admits: Callable[[int], bool] | None = None) -> LiveAction:
    """Find a move's elements on the page. Raise NoMatchError if one is missing or in doubt."""
    recorded = move.step.recorded.action
    if move.target is None:
        return LiveAction(Action(None, move.op, move.value, point=recorded.point))
    if move.op == SCROLL:
        box = _scrolled_box(move.target, page)
        return LiveAction(
            Action(None if box is None else str(box), SCROLL, move.value),
            ("its box is gone, so the page was scrolled",) * (box is None),
        )
    if move.day and move.step.day:
        press = next_calendar_press(page, move.day, move.step.day.turners)
        if not (press and press.is_day):
            raise NoMatchError(f"no calendar on the page shows {move.day}")
        return LiveAction(Action(str(press.element), CLICK))
    found = _locate(move.target, page, admits)
    if is_in_state(page, found.element, move.step.state):
        return LiveAction(None, ("it is in that state already",))
    end = _locate(move.destination, page) if move.destination else None
    action = replace(
        recorded,
        element=str(found.element),
        value=move.value,
        point=_carried_over(recorded.point, move.target, page, found) if has_parts(move.target) else None,
        destination=end and str(end.element),
        drop_point=_carried_over(recorded.drop_point, move.destination or move.target, page, end or found),
    )
    changes = (*found.changes, *(f"of its destination, {change}" for change in (end.changes if end else ())))
    return LiveAction(action, changes, found.has_unknown_name)


def action_on_created_record(move: Move, page: PageIndex, plan: Plan, history: RunHistory) -> LiveAction:
    """Find a move's element in the record that this run has created."""
    created = move.step.created
    assert created
    steps = [step for step in plan.workflow.steps if step.number <= move.step.number]
    ids = Substitution(history.new_ids(created, steps, page, plan.substitution))
    recorded = move.step.target and Substitution([*move.substitution.swaps, *ids.swaps]).retarget(
        move.step.target, plan.task
    )
    move = replace(move, value=ids(move.value), target=recorded if ids else move.target)
    if created.ids and not ids.swaps and move.op in ("TYPE", "GOTO"):
        raise NoMatchError(f"no page has told the number of the record that step {created.step} created")
    return live_action(move, page, None if ids.swaps else partial(history.is_new, created, page))


def possible_triggers(move: Move, page: PageIndex) -> Iterator[int]:
    """Yield what the pointer may have rested on to make the element show. A quick hover is not recorded."""
    if not (target := move.target):
        return
    recorded, own = target.page, target.page.subtree(target.element)
    around = islice(recorded.ancestors(target.element), _LEVELS_TO_A_TRIGGER)
    firsts = (next(iter(recorded.text_nodes(recorded.subtree(outer))), own.start) for outer in around)
    for text in dict.fromkeys(first for first in firsts if first not in own):
        with suppress(NoMatchError):
            trigger = describe(recorded, recorded.names.control_around(recorded.nodes[text].parent))
            yield locate(move.substitution.retarget(trigger, ""), page).element


def has_parts(target: Target) -> bool:
    """Tell whether it can matter where a press falls, as on a slider, a canvas or a backdrop."""
    node = target.page.nodes[target.element]
    return node.attributes.get("type") == "range" if node.tag == "input" else node.tag not in _PRESSED_ANYWHERE


def _locate(target: Target, page: PageIndex, admits: Callable[[int], bool] | None = None) -> Located:
    """Locate a target. If the recording has lost the words to look for, say so, as the site is not at fault."""
    try:
        return locate(target, page, admits)
    except NoMatchError as error:
        row = (target.page.texts[text] for text in target.row.texts if target.has_duplicates and not target.row_words)
        if not any(MASK in words for words in (str(target), str(target.inner_words), *row)):
            raise
        reason = f"a mask in the recording hides the words that identify {target}; record the task again"
        raise NoMatchError(reason, error.contenders) from None


def _scrolled_box(target: Target, page: PageIndex) -> int | None:
    """Find a box by its markup alone. Its words are whatever happens to be scrolled into it."""
    recorded, original = target.page, target.element
    siblings = recorded.siblings(original)
    alike = [box for box in page.of_kind(recorded.kind(original)) if page.path(box) == recorded.path(original)]

    def similarity(box: int) -> tuple[bool, bool, bool]:
        shares_identifier = bool(identifiers(page, box) & identifiers(recorded, original))
        return (
            shares_identifier,
            page.classes(box) == recorded.classes(original),
            alike.index(box) == siblings.index(original),
        )

    return max(alike, key=similarity, default=None)


def _carried_over(point: Point | None, target: Target, page: PageIndex, found: Located) -> Point | None:
    """Return the same spot of the element, or the point at the same distance from it."""
    then, now = target.page.box(target.element), page.box(found.element)
    if not (point and then and now):
        return None
    return (
        now.at_shares(then.shares_of(point))
        if then.holds(point)
        else (point[0] + now.x - then.x, point[1] + now.y - then.y)
    )

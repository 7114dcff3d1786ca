"""A move's action in the terms of the live page."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from dualvcr.browser.rerun.plan import Move
from dualvcr_replay.dom.geometry import Point
from dualvcr_replay.dom.index import PageIndex
from dualvcr_replay.episode.operations import CLICK, SCROLL
from dualvcr_replay.locate.ranking import Match, NoMatchError, find
from dualvcr_replay.locate.target import Description, describe
from dualvcr_replay.sample.model import MASK, Action

_PRESSED_ANYWHERE = ("a", "button", "label", "select", "summary", "textarea")
_LEVELS_TO_A_TRIGGER = 6


class Located(NamedTuple):
    action: Action | None
    """None if the page is already as the action would leave it."""
    changes: tuple[str, ...] = ()


def locate(move: Move, page: PageIndex) -> Located:
    recorded = move.step.action
    if move.target is None:
        return Located(Action(None, move.op, move.value, point=recorded.point))
    try:
        match = _find(move.target, page)
    except NoMatchError:
        if move.op != SCROLL:
            raise
        return Located(Action(None, SCROLL, move.value), ("its box is gone, so the page was scrolled",))
    if move.op == CLICK and _is_toggled_already(move.target, page, match.element):
        return Located(None, ("it is in that state already",))
    end = _find(move.destination, page) if move.destination else None
    action = Action(
        str(match.element),
        move.op,
        move.value,
        point=_carried_over(recorded.point, move.target, page, match) if has_parts(move.target) else None,
        destination=end and str(end.element),
        drop_point=_carried_over(recorded.drop_point, move.destination or move.target, page, end or match),
    )
    return Located(action, (*match.changes, *(f"of its destination, {each}" for each in (end.changes if end else ()))))


def _find(wanted: Description, page: PageIndex) -> Match:
    """The site is not at fault if the recording has lost the words to look for."""
    try:
        return find(wanted, page)
    except NoMatchError as error:
        row = (wanted.page.texts[each] for each in wanted.row.texts if len(wanted.rows) > 1 and not wanted.row_needs)
        if not any(MASK in words for words in (str(wanted), str(wanted.inner_needs), *row)):
            raise
        reason = f"a mask in the recording hides the words that identify {wanted}; record the task again"
        raise NoMatchError(reason, error.contenders) from None


def possible_triggers(move: Move, page: PageIndex) -> Iterator[int]:
    """What the pointer may have been resting on, if the element shows only then. The recorder misses a quick hover."""
    if not (wanted := move.target) or wanted.is_retargeted:
        return
    recorded, own = wanted.page, wanted.page.extent(wanted.element)
    around = islice(recorded.ancestors(wanted.element), _LEVELS_TO_A_TRIGGER)
    firsts = (next(iter(recorded.texts_in(recorded.extent(each))), own.start) for each in around)
    for text in dict.fromkeys(each for each in firsts if each not in own):
        with suppress(NoMatchError):
            trigger = recorded.names.control_around(recorded.nodes[text].parent)
            yield find(describe(recorded, trigger), page).element


def _is_toggled_already(wanted: Description, page: PageIndex, element: int) -> bool:
    """A press on a box that is ticked would undo what the step is for."""
    is_box = wanted.page.nodes[wanted.element].attributes.get("type") == "checkbox"
    return (
        is_box
        and page.nodes[element].tag == "input"
        and page.nodes[element].checked != wanted.page.nodes[wanted.element].checked
    )


def has_parts(wanted: Description) -> bool:
    """Whether it can matter where a press falls, as on a slider, a canvas or a backdrop."""
    node = wanted.page.nodes[wanted.element]
    return node.attributes.get("type") == "range" if node.tag == "input" else node.tag not in _PRESSED_ANYWHERE


def _carried_over(point: Point | None, wanted: Description, page: PageIndex, match: Match) -> Point | None:
    """The same spot of the element, or the same distance from it."""
    then, now = wanted.page.box(wanted.element), page.box(match.element)
    if not (point and then and now):
        return None
    return (
        now.at_shares(then.shares_of(point))
        if then.holds(point)
        else (point[0] + now.x - then.x, point[1] + now.y - then.y)
    )

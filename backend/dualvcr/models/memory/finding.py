"""Finding the element of a route's step on the present page."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

from dualvcr.models.memory.demonstrations import Scene
from dualvcr.models.memory.pages import LivePage, name_key
from dualvcr.models.memory.routes import PlannedStep
from dualvcr.models.page.elements import Element
from dualvcr_replay.dom.index import PageIndex
from dualvcr_replay.episode.operations import ENTER, SELECT, TYPE
from dualvcr_replay.locate.ranking import Match, Search, rank
from dualvcr_replay.locate.rows import Rows, row_texts
from dualvcr_replay.locate.strict import NoMatchError, locate
from dualvcr_replay.locate.target import RequiredWords, Target, is_entry
from dualvcr_replay.text.words import comparable, has_phrase
from dualvcr_replay.workflow.calendars import next_calendar_press
from dualvcr_replay.workflow.mentions import value_like_spans
from dualvcr_replay.workflow.overlays import covering_overlay, dismissing_control, overlay_around
from dualvcr_replay.workflow.paging import is_listed, pager_on
from dualvcr_replay.workflow.plan import Move

_UNDER_ITS_OLD_NAME = 0.3
_IN_ANY_ROW = 0.2
_KINDS = {TYPE: ("field",), ENTER: ("field",), SELECT: ("list",)}


class Found(NamedTuple):
    node: int
    element: Element
    """The candidate that stands for the node."""
    score: float
    is_on_the_way: bool = False
    """Whether it is only to be pressed first, as a banner's Close or a list's Next is."""


def press_before(move: Move, page: PageIndex, element: int | None) -> int | None:
    """Return what must be pressed before a move: an overlay's Close, a calendar's arrow or a pager.

    `element` is the move's own, if it is on the page.
    """
    if not (target := move.target):
        return None
    overlay = covering_overlay(page, element)
    may_come_in_it = element is None and overlay_around(target.page, target.element) is not None
    if overlay is not None and not may_come_in_it and covering_overlay(target.page, target.element) is None:
        return dismissing_control(page, overlay)
    if move.day and move.step.day and (press := next_calendar_press(page, move.day, move.step.day.turners)):
        return None if press.is_day else press.element
    return pager_on(page, target, move.step.pager) if element is None and is_listed(target) else None


@dataclass(frozen=True)
class Finder:
    page: LivePage

    def find(self, step: PlannedStep, scene: Scene | None) -> Found | None:
        """Find a step's element: strictly for a workflow, by rank if the step has a page, or else by its name."""
        if step.move and step.move.target:
            with suppress(NoMatchError):
                return self._found(self._located(step.move, step.move.target), 1)
            return None
        if not scene or not scene.target:
            return self.by_name(step)
        target = step.rewording.target(scene.target)
        if matches := rank(target, self.page.index):
            return self._unless_task_names_another(matches[0], step)
        # The task may only have another word for a control. An entry of a list is never taken for another.
        if target.name == scene.target.name or (is_entry(target.page, target.element) and not target.has_duplicates):
            return None
        old = replace(target, name=scene.target.name, inner_words=RequiredWords())
        return next(
            (
                self._found(match.element, _UNDER_ITS_OLD_NAME * match.score)
                for match in Search(old, self.page.index).sound_matches()
            ),
            None,
        )

    def by_name(self, step: PlannedStep) -> Found | None:
        """Find an element by the name in the step's line of history, which says nothing of its row."""
        index, kinds = self.page.index, _KINDS.get(step.action.op)
        named = [
            node
            for node in self.page.named(step.action.name)
            if (index.kind(node) in kinds if kinds else index.kind(node) not in ("field", "list"))
        ]
        if not named:
            return None
        is_in_a_row = len(named) > 2 or "tr" in index.path(named[0])
        return self._found(
            named[0], _IN_ANY_ROW if is_in_a_row and name_key(step.action.name) == name_key(step.old_name) else 1
        )

    def way_to(self, move: Move, found: Found | None) -> Found | None:
        """Return the candidate that must be pressed before a workflow's step, or None."""
        node = press_before(move, self.page.index, found and found.node)
        way = None if node is None else self._found(node, 1)
        return way and way._replace(is_on_the_way=True)

    def destination(self, step: PlannedStep, scene: Scene | None) -> Found | None:
        """Find where a drag is to end."""
        target = (
            step.move.destination
            if step.move
            else scene and scene.destination and step.rewording.target(scene.destination)
        )
        return (
            next((self._found(match.element, match.score) for match in rank(target, self.page.index)), None)
            if target
            else None
        )

    def _located(self, move: Move, target: Target) -> int:
        if not (move.day and move.step.day):
            return locate(target, self.page.index).element
        if press := next_calendar_press(self.page.index, move.day, move.step.day.turners):
            return press.element
        raise NoMatchError("no calendar is open")

    def _unless_task_names_another(self, match: Match, step: PlannedStep) -> Found | None:
        """Drop a match if a value of the new task stands in or beside one of its like, and not in or beside itself."""
        index, task = self.page.index, step.rewording.new_task
        values = [task[slice(*span)] for span in value_like_spans(task)]
        values = [value for value in values if not has_phrase(step.rewording.old_task, value)]
        if values and index.kind(match.element) in ("control", "plain", "toggle"):
            rows = Rows(index, match.element)
            group = list(rows) if len(rows) > 1 else index.siblings(match.element)

            def values_at(node: int) -> set[str]:
                texts = row_texts(index, rows[node]) if len(rows) > 1 else [comparable(index.name(node))]
                return {value for value in values if any(has_phrase(text, value) for text in texts)}

            if not values_at(match.element) and any(map(values_at, group)):
                return None
        return self._found(match.element, match.score)

    def _found(self, node: int, score: float) -> Found | None:
        element = self.page.candidate_for(node)
        return Found(node, element, score) if element else None

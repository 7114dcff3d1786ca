"""Looking further for an element that is not at hand: closing an overlay, hovering, scrolling or paging on."""

from __future__ import annotations

import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from playwright.sync_api import Error

from dualvcr.browser.acting import Actor
from dualvcr.browser.driver import ask
from dualvcr.browser.observing import Observation
from dualvcr.browser.rerun.locating import possible_triggers
from dualvcr.browser.tabs import SHORT_QUIET, Tabs
from dualvcr_replay.dom.index import PageIndex
from dualvcr_replay.episode.operations import CLICK, HOVER
from dualvcr_replay.errors import UserError
from dualvcr_replay.locate.candidates import Candidates
from dualvcr_replay.locate.strict import NoMatchError, locate
from dualvcr_replay.locate.target import Target
from dualvcr_replay.sample.model import Action
from dualvcr_replay.text.words import comparable
from dualvcr_replay.workflow.calendars import next_calendar_press
from dualvcr_replay.workflow.effects import shown_on
from dualvcr_replay.workflow.overlays import covering_overlay, dismissing_control, overlay_around, overlays_apart_from
from dualvcr_replay.workflow.paging import is_listed, pager_on, shows_the_list
from dualvcr_replay.workflow.plan import Move

_MOST_ADVANCES = 300
_MOST_OVERLAYS = 3
_SECONDS_FOR_AN_ELEMENT = 2
_SECONDS_FOR_A_PAGE = 3
_QUIET_BEFORE_SEARCHING = 0.7
"""Search results may still be about to come, if the demonstration had no need to search."""


@dataclass
class Searcher:
    """Looks further for the target of one move."""

    move: Move
    tabs: Tabs
    later: Sequence[Move]
    """The moves that come after it. Their controls are never pressed to turn a page."""
    passed_over: Sequence[Target]
    """Those of the optional moves that were not needed when they were due."""
    notes: list[str] = field(default_factory=list)
    _hovered: set[int] = field(default_factory=set)
    _directions: list[str] = field(default_factory=lambda: ["down", "up"])
    _shown: frozenset[str] | None = None
    """What the page showed before the last advance."""
    _seen_pages: list[frozenset[str]] = field(default_factory=list)
    _turned_at: float = 0
    _advances: int = 0
    _closed: int = 0

    def close_overlay(self, seen: Observation, element: int | None, *, is_covered: bool = False) -> bool:
        """Close an overlay that covers the element and that the recorded page lacked. Tell whether there was one."""
        target, page = self.move.target, seen.index
        if not target or self.move.step.is_optional or self._closed == _MOST_OVERLAYS:
            return False
        # A dialog that is still opening, or still loading, may be the one in which the element is to come.
        may_come = overlay_around(target.page, target.element) is not None
        if element is None and (may_come or not self.tabs.has_rested(seen.quiet_seconds, _QUIET_BEFORE_SEARCHING)):
            return False
        controls = self._optional_controls(page)
        recorded = set(target.page.comparable_texts.values())
        found = overlays_apart_from(page, element) if is_covered else filter(None, [covering_overlay(page, element)])
        new = (overlay for overlay in found if not _is_mostly_among(page.texts_of(overlay), recorded))
        is_expected = not is_covered and covering_overlay(target.page, target.element) is not None
        control = next(
            controls, None if is_expected else next((dismissing_control(page, overlay) for overlay in new), None)
        )
        if control is None:
            return False
        self._closed += 1
        self._note(f'a banner or a dialog was closed by "{page.name(control)[:80]}"')
        return self._press(seen, control)

    def advance(self, seen: Observation) -> bool:
        """Do the next thing that may bring the target into the page. Tell whether there was anything to do."""
        move, page = self.move, seen.index
        if not move.target or self._advances == _MOST_ADVANCES:
            return False
        if move.day:
            return self._turn_calendar(seen)
        triggers = () if self._advances else possible_triggers(move, page)
        if (trigger := next((element for element in triggers if element not in self._hovered), None)) is not None:
            self._hovered.add(trigger)
            return self._perform(seen, Action(str(trigger), HOVER))
        quiet = SHORT_QUIET if self._advances or move.step.pager else _QUIET_BEFORE_SEARCHING
        if (
            not is_listed(move.target)
            or not shows_the_list(move.target, page)
            or not self.tabs.has_rested(seen.quiet_seconds, quiet)
        ):
            return False
        if self._is_turning(page):
            return False
        self._advances += 1
        return (not move.step.pager and self._scroll(seen, move.target)) or self._turn_page(seen, move.target)

    def _optional_controls(self, page: PageIndex) -> Iterator[int]:
        for target in self.passed_over:
            with suppress(NoMatchError):
                if not (found := locate(target, page)).has_unknown_name:
                    yield found.element

    def _is_turning(self, page: PageIndex) -> bool:
        """Tell whether a page that was asked for has not come yet."""
        return shown_on(page) == self._shown and time.monotonic() < self._turned_at + _SECONDS_FOR_A_PAGE

    def _turn_calendar(self, seen: Observation) -> bool:
        assert self.move.day
        assert self.move.step.day
        press = next_calendar_press(seen.index, self.move.day, self.move.step.day.turners)
        if not press or self._is_turning(seen.index):
            return False
        self._advances += 1
        self._shown, self._turned_at = shown_on(seen.index), time.monotonic()
        return self._press(seen, press.element)

    def _scroll(self, seen: Observation, target: Target) -> bool:
        """Scroll a list that may draw only the rows in sight. A direction is done once it brings nothing new."""
        shown, entries = shown_on(seen.index), Candidates(target, seen.index).in_its_group()
        if shown == self._shown and not self._turned_at:
            self._directions = self._directions[1:]
        elif self._shown is not None and not self._turned_at:
            self._note("the list was scrolled to it")
        if not self._directions:
            return False
        self._shown, self._turned_at = shown, 0
        entry, edge = (entries[-1], "start") if self._directions[0] == "down" else (entries[0], "end")
        with suppress(Error):  # The list may have been drawn anew.
            ask(seen.elements[entry].frame, "scrollToEdge", seen.elements[entry].handle, edge)
        self.tabs.note_action()
        return True

    def _turn_page(self, seen: Observation, target: Target) -> bool:
        page = seen.index
        pager = pager_on(page, target, self.move.step.pager, len(self._seen_pages) + 2)
        own_controls = {comparable(move.target.name) for move in self.later if move.target and not move.step.pager}
        if pager is None or shown_on(page) in self._seen_pages or comparable(page.name(pager)) in own_controls:
            return False
        self._seen_pages.append(shown_on(page))
        self._shown, self._turned_at = shown_on(page), time.monotonic()
        if not self.move.step.pager:
            self._note("it was on a later page of the list")
        return self._press(seen, pager)

    def _press(self, seen: Observation, element: int) -> bool:
        return self._perform(seen, Action(str(element), CLICK))

    def _perform(self, seen: Observation, action: Action) -> bool:
        with suppress(UserError):
            Actor(self.tabs, _SECONDS_FOR_AN_ELEMENT).perform(seen, action)
            return True
        return False

    def _note(self, note: str) -> None:
        self.notes += [note] * (note not in self.notes)


def _is_mostly_among(texts: Sequence[str], known: set[str]) -> bool:
    return 2 * sum(comparable(text) in known for text in texts) > len(texts)

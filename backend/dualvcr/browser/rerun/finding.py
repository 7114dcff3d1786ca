"""Bringing a run to the point where a move can be taken: its tab, its page, and its element on that."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import TypeVar

from playwright.sync_api import Page

from dualvcr.browser.observing import Observation
from dualvcr.browser.rerun.locating import LiveAction, action_on_created_record, live_action
from dualvcr.browser.rerun.searching import Searcher
from dualvcr.browser.rerun.waiting import Finding, Waiter
from dualvcr.browser.tabs import SHORT_QUIET, Tabs
from dualvcr_replay.dom.index import PageIndex
from dualvcr_replay.locate.strict import NoMatchError
from dualvcr_replay.locate.synonyms import is_english
from dualvcr_replay.locate.target import Target, link_address
from dualvcr_replay.workflow.created import RunHistory
from dualvcr_replay.workflow.effects import Effect, shown_on
from dualvcr_replay.workflow.plan import Move, Plan

_Found = TypeVar("_Found")

NOT_NEEDED = LiveAction(None, ("it is optional, and was not needed",))


@dataclass
class Finder:
    plan: Plan
    tabs: Tabs
    seconds: float
    check: Callable[[Observation], None]
    history: RunHistory = field(default_factory=RunHistory)
    _recorded_tabs: dict[int, Page] = field(default_factory=dict)
    _passed_over: list[Target] = field(default_factory=list)
    _last_recorded: PageIndex | None = None
    _shown_before: frozenset[str] = frozenset()
    _document_before: str = ""

    def searcher(self, index: int) -> Searcher:
        return Searcher(self.plan.moves[index], self.tabs, self.plan.moves[index + 1 :], self._passed_over)

    def find(self, index: int, searcher: Searcher) -> tuple[Observation, LiveAction]:
        """Wait for a move's elements, and look further for them. Raise NoMatchError if they do not come."""
        move = self.plan.moves[index]
        waiter = self._waiter(move)

        def search(seen: Observation) -> Finding[LiveAction]:
            try:
                found = self._on_page(move, seen.index)
            except NoMatchError as error:
                if move.step.is_optional and self._can_go_on_without(index, seen):
                    return Finding(NOT_NEEDED, is_as_recorded=False)
                if not error.contenders and (searcher.close_overlay(seen, None) or searcher.advance(seen)):
                    waiter.restart()
                    waiter.effect = Effect()
                raise
            if found.action and found.action.element and searcher.close_overlay(seen, int(found.action.element)):
                waiter.restart()
                raise NoMatchError(f"an overlay covers {move.target}")
            return Finding(found, not found.changes and not (move.step.created or move.step.position))

        try:
            seen, found = self._await(move, waiter, search)
        except NoMatchError:
            if not move.step.is_optional:
                raise
            seen, found = self._await(move, waiter, lambda _: Finding(NOT_NEEDED, is_as_recorded=True))
        self._passed_over += [move.target] if found is NOT_NEEDED and move.target else []
        return seen, found

    def wait_for(self, move: Move, search: Callable[[Observation], Finding[_Found]]) -> tuple[Observation, _Found]:
        """Wait until the move's page is ready and `search` finds something on it."""
        return self._await(move, self._waiter(move), search)

    def note_taken(self, move: Move, seen: Observation) -> None:
        """Remember the pages from before a move, recorded and live, to tell by them what it brings."""
        self._last_recorded, self._shown_before = move.page, shown_on(seen.index)
        self._document_before = seen.elements[0].token

    def turn_to_recorded_tab(self, index: int) -> bool:
        """Switch to the next step's tab, since two tabs may have one address. Tell whether that worked."""
        moves = self.plan.moves
        if moves[index].op != "SWITCH_TAB":
            return False
        known = self._recorded_tabs.get(next(map(_tab_number, moves[index + 1 : index + 2]), None) or -1)
        unvisited = (tab for tab in self.tabs.open if tab not in self._recorded_tabs.values())
        if tab := known or (next(unvisited, None) if self._recorded_tabs else None):
            self.tabs.turn_to(tab)
        return tab is not None

    def _waiter(self, move: Move) -> Waiter:
        effect = Effect.between(self._last_recorded, move.page) if move.page else Effect()
        effect = effect.substituted(self.plan.substitution) if self.plan.substitution else effect
        outputs = [output for output in self.plan.workflow.outputs if output.step == move.step.number]
        return Waiter(self.tabs, self.seconds, self.check, effect, self._shown_before, self._document_before, outputs)

    def _await(
        self, move: Move, waiter: Waiter, search: Callable[[Observation], Finding[_Found]]
    ) -> tuple[Observation, _Found]:
        seen, found = waiter.until_found(partial(self._tab_for, move), search)
        if (number := _tab_number(move)) is not None:
            self._recorded_tabs[number] = seen.tab
        if any(step.created for step in self.plan.workflow.steps):
            self.history.note(move.step.number, seen.index)
        return seen, found

    def _on_page(self, move: Move, page: PageIndex) -> LiveAction:
        found = (
            action_on_created_record(move, page, self.plan, self.history)
            if move.step.created
            else live_action(move, page)
        )
        target = move.target
        if found.has_unknown_name and target and found.action and not self._can_check(target):
            new_name = page.name(int(str(found.action.element)))
            raise NoMatchError(f'{target} is not on the page, and "{new_name[:80]}" may do something else')
        return found

    def _can_check(self, target: Target) -> bool:
        """Tell whether a control with another purpose would be noticed: by its name, its address or its write."""
        is_pressed = target.page.kind(target.element) in ("control", "plain", "toggle")
        return (
            not is_pressed
            or self.plan.workflow.has_writes
            or is_english(target.name)
            or bool(link_address(target.page, target.element))
        )

    def _can_go_on_without(self, index: int, seen: Observation) -> bool:
        """Tell whether the page has come to rest with the element of the next move that is needed."""
        following = next((move for move in self.plan.moves[index + 1 :] if not move.step.is_optional), None)
        with suppress(NoMatchError):
            return bool(
                following
                and following.target
                and self.tabs.has_rested(seen.quiet_seconds, SHORT_QUIET)
                and live_action(following, seen.index)
            )
        return False

    def _tab_for(self, move: Move) -> Page:
        """Return a move's tab. One that no step has been in yet is the one that has just opened."""
        known = self._recorded_tabs.get(_tab_number(move) or -1)
        if known and not known.is_closed():
            self.tabs.turn_to(known)
        return self.tabs.front


def _tab_number(move: Move) -> int | None:
    return move.page.snapshot.tab if move.page else None

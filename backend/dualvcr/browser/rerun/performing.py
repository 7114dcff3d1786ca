"""Performing a plan in a browser, step by step, until it ends or something is in doubt."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import takewhile
from pathlib import Path
from typing import TypeVar

from playwright.sync_api import Error, Page

from dualvcr.browser.acting import Actor, PageChangedError
from dualvcr.browser.driver import ask
from dualvcr.browser.guard.interception import Guard
from dualvcr.browser.navigation import visit
from dualvcr.browser.observing import Observation, look_with_picture
from dualvcr.browser.rerun.dialogs import DialogAnswers
from dualvcr.browser.rerun.locating import Located, locate, possible_triggers
from dualvcr.browser.rerun.plan import Move, Plan
from dualvcr.browser.rerun.results import EpisodeResult, Picture, Status, StepResult
from dualvcr.browser.rerun.secrets import Secrets
from dualvcr.browser.rerun.waiting import Finding, Waiter
from dualvcr.browser.tabs import Tabs
from dualvcr_replay.dom.index import PageIndex
from dualvcr_replay.episode.operations import ANSWERS_TO_DIALOGS, DONE, HOVER
from dualvcr_replay.errors import UserError, first_line
from dualvcr_replay.locate.ranking import NoMatchError
from dualvcr_replay.redaction.live import LiveRedactor
from dualvcr_replay.redaction.rules import Rule
from dualvcr_replay.sample.model import MASK, Action
from dualvcr_replay.workflow.effects import Effect
from dualvcr_replay.workflow.ending import Ending

SECONDS_FOR_A_STEP = 10

_ATTEMPTS = 3
_SKIPPED: tuple[Status, str] = ("skipped", "")

_Found = TypeVar("_Found")


@dataclass(frozen=True)
class Conditions:
    secrets: Secrets = field(default_factory=Secrets)
    seconds: float = SECONDS_FOR_A_STEP
    """How long a step waits for its element."""
    files: Path | None = None
    takes_pictures: bool = False
    interrupted: threading.Event = field(default_factory=threading.Event)
    allowed_sites: frozenset[str] = frozenset()
    """Beyond those of the plan's site limit."""
    on_progress: Callable[[EpisodeResult], None] = lambda _: None
    """Is given the unfinished result before each step."""


def rerun(plan: Plan, page: Page, conditions: Conditions) -> EpisodeResult:
    """The page is made as large as the recorded one, since a narrower layout may hide elements."""
    if plan.pages:
        _, _, width, height = plan.pages[0].snapshot.viewport
        page.set_viewport_size({"width": round(width), "height": round(height)})
    dialogs = DialogAnswers(plan.reword or str)
    guard = Guard(page, plan.sites.allowing(conditions.allowed_sites))
    redactor = LiveRedactor(
        plan.task, map(Rule.model_validate, plan.episode.masks), (page.snapshot for page in plan.pages)
    )
    for secret in conditions.secrets.values:
        redactor.add_secret(secret)
    with Tabs(page, dialogs.answer) as tabs:
        return _Rerun(plan, conditions, tabs, dialogs, guard, redactor).result()


@dataclass
class _Rerun:
    plan: Plan
    conditions: Conditions
    tabs: Tabs
    dialogs: DialogAnswers
    guard: Guard
    redactor: LiveRedactor
    _recorded_tabs: dict[int, Page] = field(default_factory=dict)
    _last_page: PageIndex | None = None
    _picture: Picture | None = None

    def result(self) -> EpisodeResult:
        plan, started, masked = self.plan, time.monotonic(), self.redactor.text
        steps = [StepResult(move.op, masked(_line(move)), "pending", "", _recorded(move)) for move in plan.moves]
        result, reason = (
            EpisodeResult(plan.episode.id, self.redactor.task(plan.task), steps, address=masked(plan.start)),
            "",
        )
        for place in range(len(steps)):
            self._picture = None
            if not reason:
                steps[place] = replace(steps[place], status="started")
                unfinished = f"step {place + 1} was under way, and may have taken effect"
                self.conditions.on_progress(replace(result, steps=list(steps), reason=unfinished))
            status, note = _SKIPPED if reason else self._outcome(place)
            steps[place] = replace(steps[place], status=status, note=masked(note), before=self._picture)
            if status == "failed":
                reason = f"step {place + 1}: {masked(note)}"
        return replace(
            result,
            reason=reason,
            notes=list(map(masked, self._notes())),
            seconds=round(time.monotonic() - started, 2),
            last_picture=None if reason or self._has_ending else self._photograph(),
        )

    def _notes(self) -> Iterator[str]:
        yield from self.plan.notes
        if not self._has_ending:
            yield "No final page was recorded, so the ending is not checked."
        if self.guard.blocked_requests:
            yield f"Requests to {', '.join(self.guard.sites.blocked)} were blocked, so pages may have lacked parts."

    @property
    def _has_ending(self) -> bool:
        return any(move.op == DONE and move.page for move in self.plan.moves)

    def _outcome(self, place: int) -> tuple[Status, str]:
        try:
            if place == 0 and self.plan.start:
                self._expect_dialogs(0)
                visit(self.tabs.front, self.plan.start)
            outcome = self._step_outcome(place)
            if not self.guard.sites.is_unlimited:
                self.tabs.settle()  # So that a refusal counts against the step that caused it.
        except (NoMatchError, UserError, Error) as error:
            self._picture = self._picture or self._photograph(getattr(error, "contenders", ()))
            outcome = "failed", first_line(error)
        return ("failed", self._refusal) if self._refusal else outcome

    def _step_outcome(self, place: int) -> tuple[Status, str]:
        move = self.plan.moves[place]
        if not move.is_called_for:
            return "skipped", "the task gives no value for it"
        if move.op in ANSWERS_TO_DIALOGS:
            return self._dialog_outcome(move)
        return self._check_ending(move) if move.op == DONE else self._perform(place)

    @property
    def _refusal(self) -> str:
        if not (site := self.guard.refused_site):
            return ""
        which = "which --url replaces" if site in self.guard.sites.blocked else "where the recording never was"
        return f"it was stopped on its way to {site}, {which}; --allow-site {site} permits that"

    def _check_may_go_on(self) -> None:
        if self.conditions.interrupted.is_set():
            raise UserError("it was interrupted")
        if self._refusal:
            raise UserError(self._refusal)

    def _perform(self, place: int) -> tuple[Status, str]:
        move, conditions = self.plan.moves[place], self.conditions
        for attempt in reversed(range(_ATTEMPTS)):
            seen, (action, changes) = self._await(move, partial(self._locate, move, []))
            self._check_no_question_is_open()
            self._picture = self._photograph_target(seen, action)
            self._expect_dialogs(place + 1)
            self.guard.begin_step()
            try:
                if action and not self._turn_to_recorded_tab(place):
                    Actor(self.tabs, conditions.seconds, conditions.files).perform(seen, action, move.step.distance)
                break
            except PageChangedError:
                if not attempt:
                    raise UserError(f"the page keeps replacing {move.target}") from None
        self._last_page = move.page
        return "healed" if changes else "same", "; ".join(changes)

    def _locate(self, move: Move, hovered: list[int], seen: Observation) -> Finding[Located]:
        try:
            located = locate(move, seen.indexed)
        except NoMatchError as error:
            triggers = (each for each in possible_triggers(move, seen.indexed) if each not in hovered)
            if not error.contenders and (trigger := next(triggers, None)) is not None:
                hovered.append(trigger)
                with suppress(UserError):
                    Actor(self.tabs, seconds=1).perform(seen, Action(str(trigger), HOVER))
            raise
        return Finding(located, not located.changes)

    def _check_ending(self, move: Move) -> tuple[Status, str]:
        if move.page is None:
            self.tabs.settle()
            return "skipped", "its page was not recorded"
        answer = "" if MASK in move.step.action.value else move.step.action.value
        ending = Ending(self.plan.pages[: self.plan.pages.index(move.page) + 1], self.plan.episode.task, answer)

        def check(seen: Observation) -> Finding[None]:
            if problem := ending.problem(seen.indexed, self.plan.reword):
                raise NoMatchError(f"it ended otherwise: {problem}")
            return Finding(None, is_as_recorded=not self.tabs.is_requesting)

        self._await(move, check)
        self._check_no_question_is_open()
        self._picture = self._photograph()
        return "same", ""

    def _await(self, move: Move, search: Callable[[Observation], Finding[_Found]]) -> tuple[Observation, _Found]:
        effect = Effect.between(self._last_page, move.page) if move.page else Effect(frozenset(), frozenset())
        effect = effect.reworded(self.plan.reword) if self.plan.reword else effect
        waiter = Waiter(self.tabs, self.conditions.seconds, self._check_may_go_on)
        try:
            seen, found = waiter.until_found(partial(self._tab_for, move), effect, search)
        finally:  # A note may quote the page, so the redactor must know what stands in its masked places.
            if waiter.last_seen:
                self.redactor.masks_for(waiter.last_seen.snapshot)
        if (number := _tab_number(move)) is not None:
            self._recorded_tabs[number] = seen.tab
        return seen, found

    def _tab_for(self, move: Move) -> Page:
        """A step in a tab that no step has been in yet is due in the one that has just opened."""
        known = self._recorded_tabs.get(_tab_number(move) or -1)
        if known and not known.is_closed():
            self.tabs.turn_to(known)
        return self.tabs.front

    def _turn_to_recorded_tab(self, place: int) -> bool:
        """Two tabs may have one address, so the next step's tab says best which one a SWITCH_TAB means."""
        moves = self.plan.moves
        if moves[place].op != "SWITCH_TAB":
            return False
        numbers = (_tab_number(each) for each in moves[place + 1 : place + 2])
        known = self._recorded_tabs.get(next(numbers, None) or -1)
        unvisited = (each for each in self.tabs.open if each not in self._recorded_tabs.values())
        if tab := known or (next(unvisited, None) if self._recorded_tabs else None):
            self.tabs.turn_to(tab)
        return tab is not None

    def _expect_dialogs(self, place: int) -> None:
        self.dialogs.expect(takewhile(lambda move: move.op in ANSWERS_TO_DIALOGS, self.plan.moves[place:]))

    def _dialog_outcome(self, move: Move) -> tuple[Status, str]:
        deadline = time.monotonic() + self.conditions.seconds
        while not self.dialogs.outcomes and time.monotonic() < deadline:
            self._check_may_go_on()
            self.tabs.await_change()
        if self.dialogs.outcomes:
            return self.dialogs.outcomes.popleft()
        return "healed" if move.op == "ACCEPT" else "failed", "the dialog did not open"

    def _check_no_question_is_open(self) -> None:
        if self.dialogs.unexpected:
            raise UserError(f'the page asked "{self.dialogs.unexpected[0][:200]}", which the recording does not answer')

    def _photograph_target(self, seen: Observation, action: Action | None) -> Picture | None:
        if not (self.conditions.takes_pictures and action and action.element):
            return self._photograph()
        element = seen.elements[int(action.element)]
        with suppress(Error):
            ask(element.frame, "reveal", element.handle)
        pictured = look_with_picture(seen.tab, self.redactor.masks_for)
        index = pictured.index_of(element)
        return _picture_of(pictured, [] if index is None else [index])

    def _photograph(self, elements: Sequence[int] = ()) -> Picture | None:
        with suppress(Error):
            if self.conditions.takes_pictures:
                return _picture_of(look_with_picture(self.tabs.front, self.redactor.masks_for), elements)
        return None


def _picture_of(seen: Observation, elements: Sequence[int]) -> Picture | None:
    boxes = (seen.indexed.box(each) for each in elements if each < len(seen.elements))
    return Picture(seen.screenshot, list(filter(None, boxes))) if seen.screenshot else None


def _recorded(move: Move) -> Picture | None:
    box = move.target and move.target.page.box(move.target.element)
    return Picture(move.step.screenshot, [box] if box else []) if move.step.screenshot else None


def _tab_number(move: Move) -> int | None:
    return move.page.snapshot.tab if move.page else None


def _line(move: Move) -> str:
    """With the new task's words. What was masked stays so, however short it is."""
    past, target = move.step.description.action, move.target
    if past is None or move.op == DONE:
        return move.step.description
    name = target.name if target and target.is_retargeted else past.name
    return str(replace(past, name=name, value=past.value if MASK in past.value else move.value))

"""Performing an action on a Playwright page, with real presses and keys."""

from __future__ import annotations

import sys
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal
from urllib.parse import urlsplit
from uuid import uuid4

from playwright.sync_api import ElementHandle, Error, FileChooser, Page, Position, TimeoutError
from pydantic import BaseModel, Field

from dualvcr.browser.background import run_in_background
from dualvcr.browser.driver import ask, ask_for_element
from dualvcr.browser.keys import press_keys
from dualvcr.browser.navigation import navigating
from dualvcr.browser.observing import LiveElement, Observation, look
from dualvcr.browser.tabs import Tabs, message_of
from dualvcr.browser.uploads import files_named
from dualvcr_replay.dom.geometry import Box, Point
from dualvcr_replay.episode.episode import Step
from dualvcr_replay.episode.operations import (
    ANSWERS_TO_DIALOGS,
    CLICK,
    DONE,
    ENTER,
    OPERATIONS,
    SELECT,
    TYPE,
    needs_element,
    takes_element,
)
from dualvcr_replay.errors import UserError, first_line
from dualvcr_replay.locate.strict import is_still
from dualvcr_replay.locate.target import describe
from dualvcr_replay.sample.model import MASK, Action

_DRAG_STAGES = 5
_MODIFIERS = dict.fromkeys(("Control", "Meta"), "Meta" if sys.platform == "darwin" else "Control")
"""The key that adds to a selection depends on the system."""
_SECONDS_FOR_INPUT = 60
"""After so long, a page that has not taken a key or a press counts as hung."""
_SECONDS_FOR_A_COVER = 0.7
"""What still covers an element after so long is no mere transition."""
_OBSTACLES = {
    "not enabled": "it is disabled",
    "not editable": "it cannot be edited",
    "not visible": "it is not visible",
    "outside of the viewport": "it cannot be brought into sight",
    "not stable": "it keeps moving",
}


class PageChangedError(UserError):
    """The element is no longer what it was when the page was looked at. Nothing was done."""

    def __init__(self) -> None:
        super().__init__("the page has changed since it was observed, so nothing was done; observe it again")


class CoveredError(UserError):
    """Another element lies over the one that was to be used. Nothing was done."""


class _Facts(BaseModel):
    role: str = ""
    name: str = ""
    caption: str = ""
    shown_value: str = Field(alias="shownValue")
    """The action's value as it may be recorded."""
    entry: Literal["choose", "refuse", "set", "open", "press", "type"] | None = None
    options: list[int] = []
    is_covered: bool = Field(False, alias="isCovered")


@dataclass(frozen=True)
class Actor:
    tabs: Tabs
    seconds: float
    """How long an element may take to become usable."""
    files: Path | None = None

    def perform(self, seen: Observation, action: Action, distance: float | None = None) -> Step:
        """Give the step that a recording of it would hold. It does not wait for the page's answer."""
        if action.op not in OPERATIONS:
            raise UserError(f"{action.op} is no operation; use one of {', '.join(OPERATIONS)}")
        step = Step(str(uuid4()), seen.capture, _checked(action, seen), screenshot=seen.screenshot, distance=distance)
        step = replace(step, at=time.time_ns() // 1_000_000)
        if action.op in ANSWERS_TO_DIALOGS:
            return self._answer_dialog(step)
        if action.op != DONE and self.tabs.waiting_dialog():
            raise UserError("a dialog is waiting; answer it with ACCEPT or DISMISS first")
        try:
            return _Performance(self, seen, step).run()
        except Error as error:
            raise _explained(error, action.op) from None  # Playwright's log would quote a typed secret.

    def recordable(self, text: str, question: str = "") -> str:
        """With its secrets masked by the page's own rules. If the page cannot be asked, all of it is."""
        with suppress(Error):
            return text and str(ask(self.tabs.front.main_frame, "masked", text, question, seconds=self.seconds))
        return MASK

    def _answer_dialog(self, step: Step) -> Step:
        if not (dialog := self.tabs.take_dialog()):
            raise UserError(f"there is no dialog to {step.action.op.lower()}")
        self.tabs.note_action()
        if step.action.op == "ACCEPT":
            dialog.accept(step.action.value)
        else:
            dialog.dismiss()
        value = self.recordable(step.action.value, dialog.message)
        return replace(step, action=replace(step.action, value=value), message=message_of(dialog))


@dataclass
class _Performance:
    """One action, from the check of its element to the last key."""

    actor: Actor
    seen: Observation
    step: Step
    facts: _Facts = field(init=False)
    _handles: ExitStack = field(default_factory=ExitStack)

    def run(self) -> Step:
        action, tabs = self.step.action, self.actor.tabs
        for element in filter(None, (action.element, action.destination)):
            _check_unchanged(self.seen, int(element))
        is_edit = action.op in (TYPE, SELECT)
        if action.element:
            self.facts = _Facts.model_validate(self._ask("facts", is_edit, action.value))
        else:
            self.facts = _Facts(shownValue=self.actor.recordable(action.value))
        tabs.note_action()
        try:
            # An input does not return while the dialog that it has opened is waiting.
            run_in_background(
                self.seen.tab, self._operate, self.actor.seconds + _SECONDS_FOR_INPUT, tabs.waiting_dialog
            )
        except Error:
            if not self.seen.tab.is_closed():  # As after a press on a popup's Close button.
                raise
        tabs.note_activity()
        named = self.facts.model_dump(include={"role", "name", "caption"})
        return replace(self.step, action=replace(action, value=self.facts.shown_value), **named)

    def _operate(self) -> None:
        with self._handles:
            self._ways()[self.step.action.op]()

    def _ways(self) -> dict[str, Callable[[], object]]:
        tab, value = self.seen.tab, self.step.action.value
        return {
            "CLICK": self._click,
            "TYPE": self._edit,
            "SELECT": self._edit,
            "HOVER": self._hover,
            "ENTER": self._press,
            "PRESS": self._press,
            "SCROLL": self._scroll,
            "DRAG": self._drag,
            "UPLOAD": self._upload,
            "BACK": lambda: navigating("go back", lambda: tab.go_back(wait_until="commit")),
            "FORWARD": lambda: navigating("go forward", lambda: tab.go_forward(wait_until="commit")),
            "RELOAD": lambda: navigating("reload", lambda: tab.reload(wait_until="commit")),
            "GOTO": lambda: navigating(f"open {value}", lambda: _go_to(tab, self._address())),
            "SWITCH_TAB": self._switch_tab,
            "DONE": lambda: None,
        }

    def _hover(self) -> tuple[ElementHandle, Position | None]:
        """Move the pointer onto the element, and return where it has landed."""
        part, position = self._part("pressedPart"), self._aim()
        if self.facts.is_covered:
            try:
                part.hover(position=position, timeout=1000 * _SECONDS_FOR_A_COVER)
            except TimeoutError as error:
                if isinstance(_explained(error, ""), CoveredError):
                    self.seen.tab.mouse.move(-1, -1)  # The pointer itself may hold a menu or a tooltip open there.
        part.hover(position=position, timeout=self._timeout)
        return part, position

    def _click(self) -> None:
        action, tab = self.step.action, self.seen.tab
        self.actor.tabs.take_chooser()
        if action.element:
            # Under the pointer a sidebar may unfold or an icon be swapped, and a press at once would miss.
            part, position = self._hover()
            modifiers: Any = [_MODIFIERS.get(key, key) for key in action.modifiers]
            part.click(
                position=position,
                modifiers=modifiers,
                button=action.button,
                click_count=action.click_count,
                no_wait_after=True,
                timeout=self._timeout,
            )
        elif spot := ask(tab.main_frame, "bareSpot", action.point):
            tab.mouse.click(*spot)
        else:
            raise UserError("a control lies where the background was to be pressed, so nothing was done")

    def _edit(self) -> None:
        value, entry, timeout = self.step.action.value, self.facts.entry, self._timeout
        if entry in (None, "refuse"):
            raise UserError("the field takes no value of that form" if entry else "the element takes no value")
        if entry == "choose" and not self.facts.options:
            raise UserError(f'the list has no option "{self.facts.shown_value}"')
        field = self._part("fieldPart")
        if entry == "press":
            field.click(no_wait_after=True, timeout=timeout)
            self.seen.tab.keyboard.type(value)
            return
        if entry == "choose":
            field.focus()
            field.select_option(index=self.facts.options, timeout=timeout)
            return
        if entry == "open":
            field.click(no_wait_after=True, timeout=timeout)
        field.focus()  # Leaving the last field may fill this one, and `fill` would then add to that.
        # Filling fires no key events, and many fields that suggest listen to nothing else.
        last_key = value[-1:] if entry != "set" and value[-1:].isalnum() else ""
        field.fill(value.removesuffix(last_key), timeout=timeout)
        self.seen.tab.keyboard.type(last_key)

    def _press(self) -> None:
        action = self.step.action
        if action.element:
            self._part("fieldPart" if action.op == ENTER else "elementOf").focus()
        press_keys(self.seen.tab, "Enter" if action.op == ENTER else action.value)

    def _scroll(self) -> None:
        action = self.step.action
        frame, handle = (self._live.frame, self._live.handle) if action.element else (self.seen.tab.main_frame, None)
        distance = ask(frame, "scrollFrom", handle, action.value.strip().lower(), self.step.distance)
        if distance is None:
            raise UserError("a scroll goes up, down, left or right")
        self.step = replace(self.step, distance=distance)

    def _drag(self) -> None:
        action, mouse, source = self.step.action, self.seen.tab.mouse, self._part("elementOf")
        if action.destination is None and action.drop_point is None:
            raise UserError("a drag needs a destination or a drop point")
        source.hover(position=self._aim(), timeout=self._timeout)
        anchor = int(action.destination or str(action.element))
        # Once it is held, the source may move. So the end is worked out first, unless it has to be scrolled to.
        end = self._on_screen(anchor, action.drop_point)
        mouse.down()
        try:
            if action.destination:
                ask(self.seen.elements[anchor].frame, "reveal", self.seen.elements[anchor].handle)
                end = self._on_screen(anchor, action.drop_point)
            mouse.move(*end, steps=_DRAG_STAGES)
            mouse.move(*end)  # A drop target is told only by the second move over it.
        finally:
            mouse.up()

    def _upload(self) -> None:
        tabs, files = self.actor.tabs, files_named(self.step.action.value, self.actor.files)
        if field := self._element(self._live, "filePart"):
            field.set_input_files(files, timeout=self._timeout)
        elif chooser := tabs.take_chooser() or self._opened_chooser():
            chooser.set_files(files, timeout=self._timeout)
        else:
            carrier = self._part("fileCarrier")
            carrier.set_input_files(files, timeout=self._timeout)
            ask(self._live.frame, "dropFiles", carrier, self._live.handle)

    def _opened_chooser(self) -> FileChooser | None:
        if self.seen.index.is_pressable(int(str(self.step.action.element))):
            self._click()
            self.actor.tabs.settle()
        return self.actor.tabs.take_chooser()

    def _switch_tab(self) -> None:
        """A tab that is not open is opened."""
        tabs, address = self.actor.tabs, self.step.action.value
        known = (tab for tab in (*tabs.open, *self.seen.tab.context.pages) if tab != self.seen.tab)
        if tab := next((url for url in known if url.url == address), None):
            tabs.turn_to(tab)
            return
        address = self._address()
        tabs.add(self.seen.tab.context.new_page())
        navigating(f"open {address}", lambda: _go_to(tabs.front, address))

    def _address(self) -> str:
        """A page on the web must not be able to talk a model into opening a file, or running a script."""
        address = self.step.action.value.strip()
        allowed = ("http", "https", *("file",) * self.seen.snapshot.url.startswith("file:"))
        with suppress(ValueError):
            if urlsplit(address).scheme in allowed:
                return address
        raise UserError(f"{address[:200]!r} is no web address")

    def _aim(self) -> Position | None:
        action = self.step.action
        box = self.seen.index.box(int(str(action.element)))
        wished = box.shares_of(action.point) if box and action.point and box.holds(action.point) else None
        position: Position | None = self._ask("aim", wished)
        return position

    def _on_screen(self, element: int, point: Point | None) -> Point:
        """Where a point of the snapshot is now, going by an element that it moves with. With none, its middle."""
        live, then = self.seen.elements[element], self.seen.index.box(element)
        handle = self._element(live, "elementOf")
        if not then or not (rect := handle and handle.bounding_box()):
            raise PageChangedError
        now = Box(rect["x"], rect["y"], rect["width"], rect["height"])
        return (point[0] + now.x - then.x, point[1] + now.y - then.y) if point else now.centre

    def _ask(self, function: str, *arguments: object) -> Any:
        return ask(self._live.frame, function, self._live.handle, *arguments)

    def _part(self, function: str) -> ElementHandle:
        if not (handle := self._element(self._live, function)):
            raise PageChangedError
        return handle

    def _element(self, live: LiveElement, function: str) -> ElementHandle | None:
        """The handle lasts until the action has ended."""
        if handle := ask_for_element(live.frame, function, live.handle):
            self._handles.callback(handle.dispose)
        return handle

    @property
    def _live(self) -> LiveElement:
        return self.seen.elements[int(str(self.step.action.element))]

    @property
    def _timeout(self) -> float:
        return 1000 * self.actor.seconds


def _go_to(tab: Page, address: str) -> None:
    """An address that gives a download leaves the page as it is, which Playwright reports as an error."""
    try:
        tab.goto(address, wait_until="commit")
    except Error as error:
        if "Download is starting" not in error.message:
            raise


def _checked(action: Action, seen: Observation) -> Action:
    """Without what its operation has no use for. A click with a point and no element is one on the background."""
    if not takes_element(action.op):
        return Action(None, action.op, action.value, action.score)
    for id_ in (action.element, action.destination):
        if id_ is not None and not (isinstance(id_, str) and seen.capture.markup(id_)):
            raise UserError(f"the sample has no element {id_!r}")
    if action.element is None and needs_element(action.op) and not (action.op == CLICK and action.point):
        raise UserError(f"{action.op} needs an element")
    return action


def _check_unchanged(seen: Observation, element: int) -> None:
    """It must be the very node, with the same name, in the same row: a list may have given the node to other data."""
    live = seen.elements[element]
    if live.frame.is_detached():
        raise PageChangedError
    if seen.is_current(live):
        return
    now = look(seen.tab)
    index = now.index_of(live)
    if index is None or not is_still(describe(seen.index, element), now.index, index):
        raise PageChangedError


def _explained(error: Error, op: str) -> UserError:
    if "not attached to the DOM" in error.message or "the element has gone" in error.message:
        return PageChangedError()
    if "Unknown key" in error.message:
        return UserError(f"{op} names a key that does not exist; write keys as in Escape, F2 or Control+k")
    if "intercepts pointer events" in error.message:
        return CoveredError(f"{op} failed: another element covers it")
    obstacles = (cause for sign, cause in _OBSTACLES.items() if sign in error.message)
    return UserError(f"{op} failed: {next(obstacles, first_line(error).partition(': ')[2] or first_line(error))}")

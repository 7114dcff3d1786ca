"""Gathering the evidence of a run from the browser: its writes, its messages, its switches and its downloads."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from urllib.parse import urlsplit

from playwright.sync_api import Error

from dualvcr.browser.driver import ask
from dualvcr.browser.observing import LiveElement, Observation, look
from dualvcr.browser.tabs import Tabs
from dualvcr_replay.episode.operations import TYPE
from dualvcr_replay.episode.outcome import Announcement
from dualvcr_replay.errors import UserError
from dualvcr_replay.workflow.messages import Message
from dualvcr_replay.workflow.plan import Move
from dualvcr_replay.workflow.states import is_in_state
from dualvcr_replay.workflow.verification import Verifier

_SECONDS_FOR_A_SWITCH = 2
_SECONDS_BEFORE_LEAVING_A_FIELD = 0.5
_SECONDS_AFTER_A_REFUSAL = 1
_SECONDS_FOR_A_RESET = 2
_LONGEST_LINGERING = 2.5
_VERIFIED_STATES = {"checked", "aria-checked", "aria-pressed"}


class HeldWriteError(UserError):
    """A step sent another write than it was to, and the guard held that back."""


@dataclass(frozen=True)
class Evidence:
    verifier: Verifier
    tabs: Tabs
    seconds: float
    check_may_go_on: Callable[[], None]

    def check(self, seen: Observation) -> None:
        """Raise UserError if the site has refused a write, or the page tells of an error."""
        self.check_may_go_on()
        with suppress(Error):
            announced = ask(seen.tab.main_frame, "takeAnnouncements", seconds=1)
            self.verifier.note_announcements(Message.of(Announcement.model_validate(one)) for one in announced)
        deadline = time.monotonic() + _SECONDS_FOR_A_RESET
        while (error := self.verifier.error_on(seen.index)) and time.monotonic() < deadline:
            if not self.verifier.may_be_resetting(seen.index):
                break
            self.tabs.await_change()
            seen = look(seen.tab)
        if error:
            raise UserError(error)

    def await_writes(self, index: int) -> None:
        """Wait until the site has answered the writes of a move. Raise UserError if one does not come, or fails."""
        ledger, move = self.verifier.ledger, self.verifier.plan.moves[index]
        if not ledger:
            return
        delay = max((request.delay for request in ledger.awaited(index)), default=0) / 1000
        started, is_in_field = time.monotonic(), move.op == TYPE
        while awaited := ledger.awaited(index):
            waited, refusal = time.monotonic() - started, next(ledger.refusals(index), None)
            if waited > delay + (_SECONDS_AFTER_A_REFUSAL if refusal else self.seconds) and not (
                ledger.is_under_way(index) and self.tabs.is_navigating
            ):
                if refusal:
                    raise HeldWriteError(
                        f"{refusal[0].method} {urlsplit(refusal[0].url).path} was held back, since {refusal[1]}"
                    )
                raise UserError(f"the site did not get or answer {awaited[0].method} {urlsplit(awaited[0].url).path}")
            if (
                is_in_field and waited > delay + _SECONDS_BEFORE_LEAVING_A_FIELD
            ):  # Some fields save only when they are left.
                self.tabs.front.keyboard.press("Tab")
                is_in_field = False
            if waited > _SECONDS_BEFORE_LEAVING_A_FIELD and self.tabs.open and not self.tabs.is_navigating:
                self.check(look(self.tabs.front))
            self._pause()
        if failure := ledger.failure():
            raise UserError(failure)

    def await_state(self, move: Move, element: LiveElement) -> None:
        """Wait until a switch that was pressed has its new state. Raise UserError if it keeps the old one."""
        deadline = time.monotonic() + _SECONDS_FOR_A_SWITCH
        while not _VERIFIED_STATES.isdisjoint(move.step.state) and self.tabs.open and not self.tabs.is_navigating:
            seen = look(self.tabs.front)
            index = seen.index_of(element)
            if index is None or is_in_state(seen.index, index, move.step.state):
                return
            if time.monotonic() > deadline and not self.tabs.is_requesting:
                raise UserError(f"{move.target} was pressed, but did not switch")
            self.tabs.await_change()

    def await_downloads(self, number: int) -> None:
        """Wait until so many downloads have begun. Raise UserError if they do not."""
        deadline = time.monotonic() + self.seconds
        while len(self.tabs.downloads) < number:
            if time.monotonic() > deadline:
                raise UserError("the demonstration downloaded a file here, and none came")
            self._pause()

    def linger(self) -> None:
        """Stay as long as the person did after a last action that shows no effect. The page may save it on a timer."""
        plan = self.verifier.plan
        last, ending = plan.moves[self.verifier.last_action], plan.moves[-1].step.recorded
        is_verified = any(
            write.write.is_required for move in plan.moves[self.verifier.last_action :] for write in move.writes
        )
        if not is_verified and not (plan.ending and plan.ending.signs) and ending.at and last.step.recorded.at:
            while self.tabs.seconds_since_action < min((ending.at - last.step.recorded.at) / 1000, _LONGEST_LINGERING):
                self._pause()

    def save_downloads(self, folder: Path) -> Iterator[Path]:
        """Save each download under its own name, beside any earlier file of that name, and yield its path."""
        for download in self.tabs.downloads:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            name = Path(Path(download.suggested_filename).name or "download")
            paths = (folder / (f"{name.stem} ({number}){name.suffix}" if number > 1 else name) for number in count(1))
            download.save_as(path := next(path for path in paths if not path.exists()))
            yield path.absolute()

    def _pause(self) -> None:
        """Let Playwright deliver its events for a moment."""
        self.check_may_go_on()
        with suppress(Error):
            self.tabs.front.wait_for_timeout(10)

"""Waiting for the page on which a step is due. The recording says what the last action is to bring."""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

from playwright.sync_api import Page

from dualvcr.browser.observing import Observation, look
from dualvcr.browser.tabs import SHORT_QUIET, Tabs
from dualvcr_replay.locate.ranking import NoMatchError
from dualvcr_replay.workflow.effects import Effect

_LONG_QUIET = 1.5
"""For a page that shows little of what was expected. It may be waiting on a timer."""

_Found = TypeVar("_Found")


class Finding(NamedTuple, Generic[_Found]):
    found: _Found
    is_as_recorded: bool


@dataclass
class Waiter:
    tabs: Tabs
    seconds: float
    check_may_go_on: Callable[[], None]
    """Raises if the wait is to end at once."""
    last_seen: Observation | None = None

    def until_found(
        self, tab: Callable[[], Page], effect: Effect, search: Callable[[Observation], Finding[_Found]]
    ) -> tuple[Observation, _Found]:
        """Search each look at the page, until the page is ready and has what is sought.

        What differs from the recording counts only once the page has come to rest, as the real thing may yet appear.
        """
        deadline = time.monotonic() + self.seconds
        while True:
            self.check_may_go_on()
            is_late = time.monotonic() > deadline and not self.tabs.is_navigating
            seen = self.last_seen = look(tab())
            if is_late or self._is_ready(seen, effect):
                try:
                    finding = search(seen)
                    if is_late or finding.is_as_recorded or self.tabs.has_rested(seen.quiet_seconds, SHORT_QUIET):
                        return seen, finding.found
                except NoMatchError:
                    if is_late:
                        raise
            self.tabs.await_change()

    def _is_ready(self, seen: Observation, effect: Effect) -> bool:
        tabs, share = self.tabs, effect.share_seen(seen.indexed)
        if share == 1 and seen.is_loaded and not (tabs.is_navigating if effect else tabs.is_requesting):
            return True
        return tabs.has_rested(seen.quiet_seconds, SHORT_QUIET if share >= 0.5 else _LONG_QUIET)

"""Waiting for the page on which a step is due. The recording says what the last action is to bring."""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Generic, NamedTuple, TypeVar

from playwright.sync_api import Page

from dualvcr.browser.observing import Observation, look
from dualvcr.browser.tabs import SHORT_QUIET, Tabs
from dualvcr_replay.locate.strict import NoMatchError
from dualvcr_replay.workflow.effects import Effect, shown_on

_LONG_QUIET = 1.5
"""For a page that shows little of what was expected. It may be waiting on a timer."""
_MANY_NEW_TEXTS = 3

_Found = TypeVar("_Found")


class Finding(NamedTuple, Generic[_Found]):
    found: _Found
    is_as_recorded: bool


@dataclass
class Waiter:
    tabs: Tabs
    seconds: float
    check: Callable[[Observation], None]
    """Is given each look at the page, and raises if the wait is to end at once."""
    effect: Effect
    shown_before: frozenset[str] = frozenset()
    """The texts of the live page before the last action."""
    document_before: str = ""
    """The token of that page's document."""
    _deadline: float = field(init=False)

    def __post_init__(self) -> None:
        self.restart()

    def restart(self) -> None:
        """Count the time from now."""
        self._deadline = time.monotonic() + self.seconds

    def until_found(
        self, tab: Callable[[], Page], search: Callable[[Observation], Finding[_Found]]
    ) -> tuple[Observation, _Found]:
        """Search each look at the page, until the page is ready and has what is sought.

        What differs from the recording counts only once the page has come to rest, as the real thing may yet appear.
        """
        while True:
            is_late = self._is_late
            self.check(seen := look(tab()))
            if is_late or self._is_ready(seen):
                try:
                    finding = search(seen)
                    if is_late or finding.is_as_recorded or self.tabs.has_rested(seen.quiet_seconds, SHORT_QUIET):
                        return seen, finding.found
                except NoMatchError:
                    if is_late and self._is_late:
                        raise
            self.tabs.await_change()

    @property
    def _is_late(self) -> bool:
        return time.monotonic() > self._deadline and not self.tabs.is_navigating

    def _is_ready(self, seen: Observation) -> bool:
        tabs, share = self.tabs, self.effect.share_seen(seen.index)
        if share == 1 and seen.is_loaded and not (tabs.is_navigating if self.effect else tabs.is_requesting):
            return True
        # Nothing on a new document is left over from before the action.
        if self.document_before not in ("", seen.elements[0].token) and seen.is_loaded and not tabs.is_fetching:
            return True
        # With other data, a page answers in other words than the recorded one did.
        has_answered = len(shown_on(seen.index) - self.shown_before) >= min(
            len(self.effect.appeared) or _MANY_NEW_TEXTS, _MANY_NEW_TEXTS
        )
        return tabs.has_rested(seen.quiet_seconds, SHORT_QUIET if share >= 0.5 or has_answered else _LONG_QUIET)

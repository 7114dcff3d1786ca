"""Waiting for the page on which a step is due. The recording says what the last action is to bring."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Generic, NamedTuple, TypeVar

from playwright.sync_api import Page

from dualvcr.browser.observing import Observation, look
from dualvcr.browser.tabs import SHORT_QUIET, Tabs
from dualvcr_replay.locate.strict import NoMatchError
from dualvcr_replay.workflow.effects import Effect, shown_on
from dualvcr_replay.workflow.model import Output
from dualvcr_replay.workflow.outputs import has_recorded_layout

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
    outputs: Sequence[Output] = ()
    """Those that are to be read from the page."""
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
                    if self.outputs and self._may_be_loading(seen, is_late=is_late):
                        raise NoMatchError(f"the page with the {self.outputs[0].name} is still loading")
                    if is_late or finding.is_as_recorded or self.tabs.has_rested(seen.quiet_seconds, SHORT_QUIET):
                        return seen, finding.found
                except NoMatchError:
                    if is_late and self._is_late:
                        raise
            self.tabs.await_change()

    @property
    def _is_late(self) -> bool:
        return time.monotonic() > self._deadline and not self.tabs.is_navigating

    def _may_be_loading(self, seen: Observation, *, is_late: bool) -> bool:
        """Tell whether an output may yet change. A list that is empty looks like one that is loading, until it rests.

        Some pages hold a request open, or never rest. At the deadline, it takes both signs to stop a run.
        """
        lacks_parts = not all(has_recorded_layout(output, seen.index) for output in self.outputs)
        if is_late:
            return lacks_parts and self.tabs.has_open_request
        is_restless = self.tabs.quiet_seconds(seen.quiet_seconds) < _LONG_QUIET
        return self.tabs.has_open_request or (lacks_parts and is_restless)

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

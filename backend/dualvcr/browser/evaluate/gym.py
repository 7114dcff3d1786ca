"""A task of ours in the three calls of a BrowserGym task. It needs no import of BrowserGym."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from typing import Any

from playwright.sync_api import Page

from dualvcr.browser.archive.proxy import ArchiveProxy
from dualvcr.browser.evaluate.trial import Trial
from dualvcr_replay.episode.episode import Episode

_ENDING_ROLES = ("assistant", "infeasible")


class GymTrial:
    """One episode of an environment whose browser is behind the proxy."""

    def __init__(self, episode: Episode, proxy: ArchiveProxy, *, is_signed_in: bool = False) -> None:
        self._trial, self._proxy, self._cleanup = Trial(episode, is_signed_in=is_signed_in), proxy, ExitStack()

    def setup(self, page: Page) -> tuple[str, dict[str, Any]]:
        """Open the first page, and return the goal."""
        self._proxy.site = self._trial.site
        self._trial.open(page, self._cleanup)
        return self._trial.plan.task, {"id": self._trial.episode.id}

    def validate(self, chat_messages: Sequence[Mapping[str, Any]]) -> tuple[float, bool, str, dict[str, Any]]:
        """Return the reward, and whether it is over: with the agent's message, a success or an unwanted write."""
        last = chat_messages[-1] if chat_messages else {}
        has_ended = last.get("role") in _ENDING_ROLES and len(chat_messages) > 1
        if has_ended:
            self._trial.linger()
        verdict = self._trial.verdict(str(last["message"]) if has_ended else "")
        is_over = has_ended or bool(verdict.success or verdict.unwanted)
        return float(bool(verdict.success)), is_over, "", verdict._asdict()

    def teardown(self) -> None:
        self._proxy.site = None
        self._cleanup.close()

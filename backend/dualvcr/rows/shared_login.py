"""Performing many jobs of one workflow in one browser, which signs in only when the site asks for it."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Self

from dualvcr.browser.chromium import PlainBrowser
from dualvcr.browser.observing import Observation
from dualvcr.browser.rerun.job import Job
from dualvcr.browser.rerun.performing import Conditions
from dualvcr.browser.rerun.results import EpisodeResult
from dualvcr.rows.reused_tab import ReusedTab
from dualvcr_replay.dom.index import PageIndex
from dualvcr_replay.errors import UserError
from dualvcr_replay.workflow.sign_in import SignIn


class SharedLogin:
    """With no `sign_in`, each job starts afresh, as a single rerun does."""

    def __init__(self, browser: PlainBrowser, sign_in: SignIn | None, landing: str | None = None) -> None:
        """`landing` is the address to try first, if the browser's profile may be signed in already."""
        self._browser, self._sign_in, self._landing = browser, sign_in, landing
        self._tab = ReusedTab(browser, keeps_site_data=sign_in is not None)
        self.was_refused = False
        """Whether the last job tried to sign in, and did not get further."""
        self.has_lapsed = False
        """Whether the last job relied on a login that the site no longer knew."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._tab.close()

    @property
    def is_alive(self) -> bool:
        return self._browser.is_connected

    def perform(self, job: Job, conditions: Conditions) -> EpisodeResult:
        """Perform a job, without its steps for signing in if an earlier job has taken them."""
        if not self._sign_in:
            return self._tab.perform(job, conditions)
        if self._landing:
            job = replace(job, start=self._landing, first_move=len(self._sign_in.steps))
        else:
            self._tab.close()
        watch = _Watch(self._sign_in, conditions, is_skipping=bool(self._landing))
        result = self._tab.perform(job, replace(conditions, on_page=watch.on_page, before_move=watch.before_move))
        is_signed_in = result.passed or watch.is_signed_in
        self.has_lapsed = watch.is_skipping and not is_signed_in
        has_failed_early = any(step.status == "failed" for step in result.steps[: len(self._sign_in.steps)])
        self.was_refused = not (watch.is_skipping or watch.landing) and (has_failed_early or watch.is_at_form)
        self._landing = (self._landing or watch.landing or watch.address) if is_signed_in else None
        return result


@dataclass
class _Watch:
    """Follows one job's pages, to tell whether the site knows the browser."""

    sign_in: SignIn
    conditions: Conditions
    is_skipping: bool
    landing: str = ""
    """The address at which the first move after signing in was taken."""
    address: str = ""
    _page: PageIndex | None = None
    _is_turned_away: bool = False

    @property
    def is_at_form(self) -> bool:
        return bool(self._page and self.sign_in.is_asked_for(self._page))

    @property
    def is_signed_in(self) -> bool:
        if self._is_turned_away or self.is_at_form or not self._page:
            return False
        return bool(self.landing) or self.sign_in.has_led_to(self._page)

    def on_page(self, seen: Observation) -> None:
        self._page, self.address = seen.index, seen.tab.url
        # Later on, a site may ask for the password to confirm a step, as it did in the demonstration.
        if self.is_skipping and not self.landing and self.is_at_form:
            self._turn_away()
        self.conditions.on_page(seen)

    def before_move(self, index: int, seen: Observation) -> None:
        if index >= len(self.sign_in.steps) and not self.landing:
            # A site may serve guests too, and the row must not be done as one.
            if self.is_skipping and self.sign_in.is_offered_on(seen.index):
                self._turn_away()
            self.landing = seen.tab.url
        self.conditions.before_move(index, seen)

    def _turn_away(self) -> None:
        self._is_turned_away = True
        raise UserError("the site asks to sign in again")

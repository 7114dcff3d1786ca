"""One tab for many jobs. A new tab costs as much as several pages do, and a new context has an empty cache."""

from __future__ import annotations

from contextlib import ExitStack

from playwright.sync_api import BrowserContext, Error, Page

from dualvcr.browser.chromium import PlainBrowser
from dualvcr.browser.rerun.addresses import origin_of
from dualvcr.browser.rerun.job import Job
from dualvcr.browser.rerun.performing import Conditions, rerun
from dualvcr.browser.rerun.results import EpisodeResult

_MILLISECONDS_TO_LEAVE = 3000
_MOST_JOBS_IN_A_TAB = 10
"""Playwright and Chromium keep what a tab has loaded until it closes."""


class ReusedTab:
    """Performs jobs in one context. A tab is used again only if its job passed, and opened no other."""

    def __init__(self, browser: PlainBrowser, *, keeps_site_data: bool) -> None:
        """Without `keeps_site_data` or a profile, no job finds the cookies or the storage of an earlier one."""
        self._browser, self._keeps_site_data = browser, keeps_site_data or browser.has_profile
        self._contexts, self._tabs = ExitStack(), ExitStack()
        self._context: BrowserContext | None = None
        self._tab: Page | None = None
        self._jobs_in_tab = 0

    def perform(self, job: Job, conditions: Conditions) -> EpisodeResult:
        """Perform a job, and leave its last page."""
        self._context = context = self._context or self._contexts.enter_context(self._browser.context())
        self._tab = tab = self._tab or self._tabs.enter_context(self._browser.page(context))
        earlier_tabs, result = context.pages, rerun(job, tab, conditions)
        self._jobs_in_tab += 1
        may_be_reused = result.passed and context.pages == earlier_tabs and self._jobs_in_tab < _MOST_JOBS_IN_A_TAB
        if may_be_reused and self._reset(tab, job):
            return result
        if self._keeps_site_data:
            self._close_tab()
        else:
            self.close()
        return result

    def close(self) -> None:
        """Close the tab and its context. The next job gets new ones."""
        self._close_tab()
        self._context = None
        self._contexts.close()

    def _reset(self, tab: Page, job: Job) -> bool:
        """Make the tab ready for the next job, and tell whether that worked. Only one origin's data can be cleared."""
        if not self._keeps_site_data and len({origin_of(page.snapshot.url) for page in job.plan.pages}) != 1:
            return False
        try:
            (_leave if self._keeps_site_data else _leave_and_forget)(tab)
        except Error:
            return False
        return True

    def _close_tab(self) -> None:
        self._tab, self._jobs_in_tab = None, 0
        self._tabs.close()


def _leave(tab: Page) -> None:
    """Leave a job's last page while its guard is still in force, since a page can send as it is left."""
    tab.goto("about:blank", timeout=_MILLISECONDS_TO_LEAVE)


def _leave_and_forget(tab: Page) -> None:
    """Leave a page, and delete all cookies and what its origin has stored."""
    origin, devtools = origin_of(tab.url), tab.context.new_cdp_session(tab)
    devtools.send("DOMStorage.clear", {"storageId": {"securityOrigin": origin, "isLocalStorage": False}})
    _leave(tab)
    devtools.send("Storage.clearDataForOrigin", {"origin": origin, "storageTypes": "all"})
    devtools.detach()
    tab.context.clear_cookies()

"""Making Playwright calls that may never return.

Its keyboard, its mouse and its DevTools sessions have no time-out, and they block while a dialog is open.
"""

from __future__ import annotations

import asyncio
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait

from greenlet import greenlet
from playwright.sync_api import Page, TimeoutError

_POLL_SECONDS = 0.005


def run_in_background(
    tab: Page, work: Callable[[], object], seconds: float, until: Callable[[], object] = lambda: False
) -> None:
    """Wait for `work` to end, or for `until` to hold. Unfinished work goes on as soon as the page lets it."""
    outcome, deadline = Future[object](), time.monotonic() + seconds

    def run() -> None:
        try:
            outcome.set_result(work())
        except Exception as error:
            outcome.set_exception(error)

    if is_sync := isinstance(tab, Page):
        # This is how the sync API runs a listener: in a greenlet that its event loop starts.
        asyncio.get_running_loop().call_soon(lambda: greenlet(run).switch())
    else:
        threading.Thread(target=run, daemon=True).start()
    while not outcome.done():
        if until():
            return
        if time.monotonic() > deadline:
            raise TimeoutError(f"the page did not answer within {seconds:.0f} s")
        if is_sync:
            tab.wait_for_timeout(1000 * _POLL_SECONDS)
        else:
            wait([outcome], _POLL_SECONDS)
    outcome.result()

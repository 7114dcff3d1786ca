"""A scripted person, who begins one action a second with a real pointer and real keys."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import NamedTuple

from playwright.sync_api import Locator, Page

_SECONDS_AN_ACTION = 1.0
_SECONDS_TO_AIM = 0.15
_KEY_MS = 15


class Person:
    def __init__(self, page: Page) -> None:
        self.page, self._acted_at = page, time.monotonic()

    def click(self, element: Locator) -> None:
        """An element that is out of sight is scrolled to first, which is an action too."""
        height = self.page.wait_for_function("innerHeight").json_value()  # The last click's page may still be coming.
        box = element.bounding_box()
        if box and not 0 <= box["y"] <= height - box["height"]:
            self.scroll(round(box["y"] - height / 2))
        self._wait(early=_SECONDS_TO_AIM)
        element.hover()
        self._begin()
        self.page.mouse.down()  # Playwright's click may wait first, and so rush the next action.
        self.page.mouse.up()

    def type(self, field: Locator, text: str) -> None:
        self.click(field)
        self.page.keyboard.press("Control+a")
        self.page.keyboard.type(text, delay=_KEY_MS)

    def select(self, field: Locator, option: str) -> None:
        self.click(field)
        self.page.keyboard.type(option)
        self.page.keyboard.press("Enter")

    def press(self, keys: str) -> None:
        self._begin()
        self.page.keyboard.press(keys)

    def scroll(self, pixels: int) -> None:
        self._begin()
        self.page.mouse.wheel(0, pixels)

    def back(self) -> None:
        """Playwright's own waits for a load that the back/forward cache skips."""
        self._begin()
        devtools = self.page.context.new_cdp_session(self.page)
        history = devtools.send("Page.getNavigationHistory")
        devtools.send("Page.navigateToHistoryEntry", {"entryId": history["entries"][history["currentIndex"] - 1]["id"]})
        devtools.detach()

    def pause(self) -> None:
        self._begin()

    def _begin(self) -> None:
        self._wait(early=0)
        self._acted_at = time.monotonic()

    def _wait(self, early: float) -> None:
        time.sleep(max(self._acted_at + _SECONDS_AN_ACTION - early - time.monotonic(), 0))


class Script(NamedTuple):
    task: str
    perform: Callable[[Person], None]
    answer: str = ""

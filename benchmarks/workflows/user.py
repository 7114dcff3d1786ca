"""The real input that a task's function may give. It is the same for a demonstration and for a plain script."""

from __future__ import annotations

from collections.abc import Callable
from itertools import takewhile

from playwright.sync_api import Error, Locator, Page


class User:
    """A user acts as fast as Playwright allows, unless `pause` holds up each action, as in a demonstration."""

    def __init__(self, page: Page, pause: Callable[[], None] | None = None) -> None:
        self.page, self._pause = page, pause

    def click(self, element: Locator) -> None:
        self._aim(element)
        element.click()

    def hover(self, element: Locator) -> None:
        self._aim(element)
        element.hover()

    def fill(self, field: Locator, text: str) -> None:
        self._aim(field)
        field.fill(text)

    def type(self, field: Locator, text: str) -> None:
        """Type key by key, for a date field or a widget that listens to keys."""
        self._aim(field)
        field.press_sequentially(text)

    def select(self, field: Locator, option: str) -> None:
        """Choose in a native list by keyboard, since `select_option` is no real input."""
        self.click(field)
        # Playwright has no key for other characters, and would insert them into the last text field.
        self.page.keyboard.type("".join(takewhile(str.isascii, option)))
        self.page.keyboard.press("Enter")

    def press(self, keys: str) -> None:
        if self._pause:
            self._pause()
        self.page.keyboard.press(keys)

    def _aim(self, element: Locator) -> None:
        if self._pause:
            try:
                element.scroll_into_view_if_needed()
            except Error as error:
                # The page drew the element anew. Unlike this call, the action will find its successor and scroll to it.
                if "not attached" not in error.message:
                    raise
            self._pause()

"""Doing a practice task as a person would, with real presses and keys."""

from __future__ import annotations

from playwright.sync_api import Page

from dualvcr.practice.tasks import Move


def make_move(page: Page, move: Move) -> None:
    """Perform one move with real presses and keys, so that the extension records it."""
    element = page.locator(move.selector)
    if move.op == "SELECT":
        # Playwright's `select_option` is a script's doing, so it would rightly not be recorded.
        index = element.locator("option").all_inner_texts().index(move.value)
        element.focus()
        for key in ("Home", *["ArrowDown"] * index):
            page.keyboard.press(key)
    else:
        element.click()
        page.keyboard.type(move.value)
    page.wait_for_load_state()

"""A page and the tabs that it opens, with what they are waiting for: requests, dialogs and file choosers."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, Self

from playwright.sync_api import Dialog, Download, Error, FileChooser, Page, Request

from dualvcr.browser.driver import ask

SHORT_QUIET = 0.1
"""Seconds without a change or a request, after which a page has most likely finished answering."""

_AWAITED_REQUESTS = ("document", "fetch", "script", "xhr")
_LONGEST_UNREST = 1.5
_LONGEST_REQUEST = 3
_LONGEST_SCRIPT = 1
_LONGEST_NAVIGATION = 30
_SECONDS_TO_PROBE = 0.3


class Tabs:
    def __init__(self, first: Page, answer: Callable[[Dialog], None] | None = None) -> None:
        """A dialog is given to `answer`. With none, it stays open until an action answers it."""
        self.all: list[Page] = []
        self.downloads: list[Download] = []
        self.chooser: FileChooser | None = None
        self._front, self._answer = first, answer
        self._dialog: Dialog | None = None
        self._requests: set[Request] = set()
        self._acted_at = self._active_at = time.monotonic()
        self._listeners: dict[Any, Callable[[Any], None]] = {
            "popup": self.add,
            "dialog": self._on_dialog,
            "download": self._on_download,
            "filechooser": self._on_chooser,
            "request": self._on_request,
            "requestfinished": self._on_request_end,
            "requestfailed": self._on_request_end,
        }
        self.add(first)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop_listening()

    def stop_listening(self) -> None:
        for tab in self.open:
            for event, listener in self._listeners.items():
                tab.remove_listener(event, listener)

    def add(self, tab: Page) -> None:
        """A new tab comes to the front."""
        self.all.append(tab)
        self._front = tab
        self.note_activity()
        for event, listener in self._listeners.items():
            tab.on(event, listener)

    @property
    def open(self) -> list[Page]:
        return [tab for tab in self.all if not tab.is_closed()]

    @property
    def front(self) -> Page:
        """The tab that was last opened or turned to. Once that has closed, the newest that is left."""
        return self.open[-1] if self._front.is_closed() and self.open else self._front

    def turn_to(self, tab: Page) -> None:
        if tab != self._front:
            tab.bring_to_front()
        if tab not in self.all:
            self.add(tab)
        self._front = tab

    def waiting_dialog(self) -> Dialog | None:
        """The page's owner may have answered it meanwhile, and then the page runs again."""
        if self._dialog:
            with suppress(Error):
                ask((self._dialog.page or self.front).main_frame, "quietTime", seconds=_SECONDS_TO_PROBE)
                self._dialog = None
        return self._dialog

    @contextmanager
    def dismissing_dialogs(self) -> Iterator[None]:
        """Dismiss each dialog until the block ends, as a page that has not been read yet cannot be asked about."""
        answer, self._answer = self._answer, lambda dialog: dialog.dismiss()
        try:
            yield
        finally:
            self._answer = answer

    def take_dialog(self) -> Dialog | None:
        dialog, self._dialog = self.waiting_dialog(), None
        return dialog

    def take_chooser(self) -> FileChooser | None:
        chooser, self.chooser = self.chooser, None
        return chooser

    def note_action(self) -> None:
        """Requests from before an action, such as one that the server holds open, say nothing about its answer."""
        self._requests = set(filter(_is_navigation, self._requests))
        self.restart_waiting()

    def restart_waiting(self) -> None:
        """Count the time to wait for the last action's answer from now, as when its request was held until now."""
        self._acted_at = self._active_at = time.monotonic()

    def note_activity(self) -> None:
        self._active_at = time.monotonic()

    @property
    def seconds_since_action(self) -> float:
        return time.monotonic() - self._acted_at

    @property
    def is_navigating(self) -> bool:
        return any(map(_is_navigation, list(self._requests))) and self.seconds_since_action < _LONGEST_NAVIGATION

    @property
    def is_requesting(self) -> bool:
        """Whether the page waits for data or a script. The end of a shared worker's script is never reported."""
        return self.is_fetching or (bool(self._requests) and self.seconds_since_action < _LONGEST_SCRIPT)

    @property
    def is_fetching(self) -> bool:
        """Whether the page waits for a document or for data."""
        return self.is_navigating or (self.has_open_request and self.seconds_since_action < _LONGEST_REQUEST)

    def has_rested(self, page_quiet: float, seconds: float) -> bool:
        """Whether nothing has happened for so long. A page that never rests is not waited for without end."""
        is_quiet = self.quiet_seconds(page_quiet) >= seconds
        return not self.is_requesting and (is_quiet or self.seconds_since_action > seconds + _LONGEST_UNREST)

    @property
    def has_open_request(self) -> bool:
        """Whether a request for data that came after the last action is unanswered, however long ago that was."""
        return any(request.resource_type != "script" for request in list(self._requests))

    def quiet_seconds(self, page_quiet: float) -> float:
        """Return for how long the page has not changed, and no request has ended."""
        return min(page_quiet, time.monotonic() - self._active_at)

    def await_change(self) -> None:
        """Return when the page in front changes, or soon anyway."""
        with suppress(Error):
            ask(self.front.main_frame, "nextChange", 1000 * SHORT_QUIET / 2, seconds=1)

    def settle(self) -> None:
        """Wait until the page has answered the last action, or shows a dialog."""
        while self.open and not self.waiting_dialog():
            quiet = 0.0
            with suppress(Error):
                quiet = ask(self.front.main_frame, "quietTime", seconds=1) / 1000
            if self.has_rested(quiet, SHORT_QUIET):
                return
            self.await_change()

    def _on_dialog(self, dialog: Dialog) -> None:
        if self._answer:
            self._answer(dialog)
        else:
            self._dialog = dialog

    def _on_download(self, download: Download) -> None:
        self.downloads.append(download)

    def _on_chooser(self, chooser: FileChooser) -> None:
        self.chooser = chooser

    def _on_request(self, request: Request) -> None:
        if request.resource_type in _AWAITED_REQUESTS:
            self._requests.add(request)

    def _on_request_end(self, request: Request) -> None:
        if request in self._requests:
            self._requests.discard(request)
            self.note_activity()


def message_of(dialog: Dialog) -> str:
    """Return what the dialog asks. The browser words its warning before leaving a page itself, and does not tell."""
    return dialog.message or ("Leave site? Changes may not be saved." if dialog.type == "beforeunload" else "")


def _is_navigation(request: Request) -> bool:
    with suppress(Error):  # A popup's first request has no frame yet.
        return (
            request.is_navigation_request()
            and request.frame.parent_frame is None
            and not request.frame.page.is_closed()
        )
    return False

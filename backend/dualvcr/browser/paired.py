"""A server and a browser that are paired with each other, for `record` and `demo`."""

from __future__ import annotations

import logging
import socket
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

from dualvcr.browser.chromium import launch, unless_gone
from dualvcr.browser.extension import Extension
from dualvcr.browser.interruption import interruption
from dualvcr.locations import data_folder
from dualvcr.server.access import Access
from dualvcr.server.app import assemble_app
from dualvcr.server.hosting import hosted, pairing_link
from dualvcr.server.inference import Inference
from dualvcr_db.store import Store
from dualvcr_db.team.members import new_token
from dualvcr_replay.atomic import write_atomically
from dualvcr_replay.errors import UserError


@dataclass(frozen=True)
class PairedBrowser:
    extension: Extension
    page: Page
    interrupted: threading.Event

    def wait_for_user(self, meanwhile: Callable[[], None] = lambda: None) -> None:
        """Return on Ctrl-C, or when the last window has closed. Until then, call `meanwhile` again and again."""
        context = self.extension.context
        # Playwright would otherwise dismiss the user's alerts and confirmations for them.
        context.on("dialog", lambda _: None)
        while context.pages and not self.interrupted.is_set():
            with unless_gone():
                context.pages[0].wait_for_timeout(100)
                meanwhile()


@contextmanager
def open_paired_browser(
    store: Store,
    inference: Inference,
    *,
    headless: bool,
    cdp_port: int | None = None,
    profile: Path | None = None,
) -> Iterator[PairedBrowser]:
    """When the block ends, the task under way is finished and all its steps are in the store."""
    token = new_token()
    with ExitStack() as stack:
        link = pairing_link(stack.enter_context(hosted(assemble_app(Access(token), store, inference))), token)
        profile = profile or Path(
            stack.enter_context(tempfile.TemporaryDirectory(prefix="dualvcr-", ignore_cleanup_errors=True))
        )
        is_saved = False
        with sync_playwright() as playwright:
            context = launch(playwright, profile, headless=headless, flags=_debugging_flags(cdp_port))
            try:
                extension = Extension(context)
                extension.pair(link)
                extension.finish()  # A profile that is used again may hold a task that was cut off.
                store.started.clear()
                yield PairedBrowser(extension, context.pages[0], stack.enter_context(interruption()))
                with unless_gone():
                    if context.pages:
                        _save(extension)
                        is_saved = True
            finally:
                with unless_gone():
                    context.close()
        if not is_saved:
            # The browser has gone, perhaps with steps still in its outbox. They are in its profile.
            with sync_playwright() as playwright, launch(playwright, profile, headless=True) as revived:
                _save(Extension(revived))


def _save(extension: Extension) -> None:
    """The profile may be about to be deleted, so what the server has refused goes into a file."""
    if extension.finish()["refused"]:
        path = data_folder() / f"unsaved-{time.strftime('%Y%m%d-%H%M%S')}.jsonl"
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, extension.command("readRefused"))
        logging.getLogger(__name__).warning("The server refused some steps. They are in %s", path)


def _debugging_flags(port: int | None) -> tuple[str, ...]:
    if port is None:
        return ()
    try:
        socket.create_server(("127.0.0.1", port)).close()  # Chromium would start without a word.
    except OSError as error:
        raise UserError(f"port {port} is not free; choose another --cdp-port") from error
    return (f"--remote-debugging-port={port}",)

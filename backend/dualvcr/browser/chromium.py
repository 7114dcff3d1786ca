"""Finding and launching Chromium, with the extension or without."""

from __future__ import annotations

import os
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Self, TypeVar

from playwright.sync_api import Browser, BrowserContext, Error, Page, Playwright

from dualvcr.browser.driver import REMEMBER_CLOSED_ROOTS
from dualvcr.locations import extension_folder
from dualvcr_replay.errors import UserError, first_line

_Started = TypeVar("_Started")

_HOW_TO_INSTALL = (
    f"run `{sys.executable} -m playwright install chromium`, install your system's chromium package, "
    "or set DUALVCR_CHROMIUM to the program's path"
)


def find_chromium(playwright: Playwright) -> str:
    """Branded Chrome and Edge will not load an extension from the command line, so they are not looked for."""
    if named := os.environ.get("DUALVCR_CHROMIUM"):
        if found := shutil.which(named):
            return found
        raise UserError(f"DUALVCR_CHROMIUM is {named}, which is not a program; correct or unset it")
    for candidate in (playwright.chromium.executable_path, "chromium", "chromium-browser"):
        if found := shutil.which(candidate):
            return found
    raise UserError(f"Chromium was not found; {_HOW_TO_INSTALL}")


def has_display() -> bool:
    return sys.platform != "linux" or bool(os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"))


def launch(playwright: Playwright, profile: Path, *, headless: bool, flags: tuple[str, ...] = ()) -> BrowserContext:
    """With the extension."""
    extension = extension_folder()
    start = partial(
        playwright.chromium.launch_persistent_context,
        profile,
        no_viewport=True,  # An emulated viewport would not match the screenshots.
        ignore_default_args=["--disable-back-forward-cache", "--hide-scrollbars"],
        args=[
            f"--disable-extensions-except={extension}",
            f"--load-extension={extension}",
            f"--window-size={'1280,860' if headless else '1440,900'}",
            "--disable-quic",
            *flags,
        ],
    )
    return _started(playwright, start, headless=headless)


class PlainBrowser:
    """Chromium with no extension. With a profile, its pages share their logins; without, each starts afresh."""

    def __init__(self, playwright: Playwright, profile: Path | None, *, headless: bool) -> None:
        chromium = playwright.chromium
        self._opened: Browser | BrowserContext
        if profile is None:
            self._opened = _started(playwright, chromium.launch, headless=headless)
        else:
            self._opened = _started(playwright, partial(chromium.launch_persistent_context, profile), headless=headless)
            self._opened.add_init_script(REMEMBER_CLOSED_ROOTS)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with unless_gone():
            self._opened.close()

    @contextmanager
    def page(self) -> Iterator[Page]:
        """When the block ends, it is closed with every tab that it opened."""
        if isinstance(context := self._opened, Browser):
            context = context.new_context()
            context.add_init_script(REMEMBER_CLOSED_ROOTS)
        earlier = context.pages
        try:
            yield context.new_page()
        finally:
            with unless_gone():
                for each in [context] if context is not self._opened else set(context.pages) - set(earlier):
                    each.close()


def unless_gone() -> AbstractContextManager[None]:
    """Playwright raises its own Error for a closed browser, and a bare Exception if a signal ended its driver."""
    return suppress(Exception)


def _started(playwright: Playwright, start: Callable[..., _Started], *, headless: bool) -> _Started:
    if not headless and not has_display():
        raise UserError("there is no display to show a browser on; add --headless")
    # Ctrl-C must leave the browser alive long enough to save.
    signals = dict.fromkeys(("handle_sigint", "handle_sigterm", "handle_sighup"), False)
    start = partial(start, executable_path=find_chromium(playwright), headless=headless, **signals)
    # People visit real sites in this browser, so it has its sandbox wherever the system allows one.
    if not (hasattr(os, "geteuid") and os.geteuid() == 0):
        with suppress(Error):
            return start(chromium_sandbox=True)
    try:
        return start(chromium_sandbox=False)
    except Error as error:
        raise UserError(f"Chromium did not start ({first_line(error)[:200]}); {_HOW_TO_INSTALL}") from error

"""Finding and launching a Chromium that can load the extension."""

from __future__ import annotations

import os
import shutil
import sys
from contextlib import suppress
from functools import partial
from pathlib import Path

from playwright.sync_api import BrowserContext, Error, Playwright

from dualvcr.locations import extension_folder
from dualvcr_replay.errors import UserError, first_line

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
    if not headless and not has_display():
        raise UserError("there is no display to show a browser on; add --headless")
    extension = extension_folder()
    start = partial(
        playwright.chromium.launch_persistent_context,
        profile,
        executable_path=find_chromium(playwright),
        headless=headless,
        no_viewport=True,  # An emulated viewport would not match the screenshots.
        handle_sigint=False,  # Ctrl-C must leave the browser alive long enough to save.
        handle_sigterm=False,
        handle_sighup=False,
        ignore_default_args=["--disable-back-forward-cache", "--hide-scrollbars"],
        args=[
            f"--disable-extensions-except={extension}",
            f"--load-extension={extension}",
            f"--window-size={'1280,860' if headless else '1440,900'}",
            "--disable-quic",
            *flags,
        ],
    )
    # People visit real sites in this browser, so it has its sandbox wherever the system allows one.
    if not (hasattr(os, "geteuid") and os.geteuid() == 0):
        with suppress(Error):
            return start(chromium_sandbox=True)
    try:
        return start(chromium_sandbox=False)
    except Error as error:
        raise UserError(f"Chromium did not start ({first_line(error)[:200]}); {_HOW_TO_INSTALL}") from error

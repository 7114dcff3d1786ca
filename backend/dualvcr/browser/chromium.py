"""Finding and launching Chromium, with the extension or without."""

from __future__ import annotations

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from functools import cache, partial
from pathlib import Path
from typing import Self

from playwright.sync_api import BrowserContext, Error, Page, Playwright, StorageState

from dualvcr.browser.driver import REMEMBER_CLOSED_ROOTS
from dualvcr.locations import extension_folder
from dualvcr_replay.atomic import write_atomically
from dualvcr_replay.errors import UserError, first_line

_NO_PRELOADING = 2
_ATTEMPTS_TO_CLOSE = 100
_HOW_TO_INSTALL = (
    f"run `{sys.executable} -m playwright install chromium`, install your system's chromium package, "
    "or set DUALVCR_CHROMIUM to the program's path"
)


def find_chromium(playwright: Playwright) -> str:
    """Return the path of a Chromium that is new enough for the extension's scripts.

    Branded Chrome and Edge will not load an extension from the command line, so they are not looked for.
    """
    named = os.environ.get("DUALVCR_CHROMIUM")
    candidates = [named] if named else [playwright.chromium.executable_path, "chromium", "chromium-browser"]
    found = list(filter(None, map(shutil.which, candidates)))
    if named and not found:
        raise UserError(f"DUALVCR_CHROMIUM is {named}, which is not a program; correct or unset it")
    if not found:
        raise UserError(f"Chromium was not found; {_HOW_TO_INSTALL}")
    needed = int(json.loads((extension_folder() / "manifest.json").read_bytes())["minimum_chrome_version"])
    for program in found:
        if (_major_version(program) or needed) >= needed:
            return program
    raise UserError(
        f"{found[0]} is Chromium {_major_version(found[0])}, and {needed} or newer is needed; upgrade Playwright and "
        "run `playwright install chromium`, or set DUALVCR_CHROMIUM to a newer one"
    )


@cache
def _major_version(program: str) -> int | None:
    """On Windows, `--version` opens a window and prints nothing. A file beside the program is named after it there."""
    said = " ".join(manifest.name for manifest in Path(program).parent.glob("*.manifest"))
    if sys.platform != "win32":
        with suppress(OSError, subprocess.TimeoutExpired):
            said = subprocess.run(
                [program, "--version"], capture_output=True, text=True, timeout=20, check=False
            ).stdout
    return int(match[1]) if (match := re.search(r"(\d+)\.\d+\.\d+", said)) else None


def has_display() -> bool:
    return sys.platform != "linux" or bool(os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"))


def launch(playwright: Playwright, profile: Path, *, headless: bool, flags: tuple[str, ...] = ()) -> BrowserContext:
    """Start Chromium with the extension, and return its context."""
    extension = extension_folder()
    arguments = [
        f"--disable-extensions-except={extension}",
        f"--load-extension={extension}",
        f"--window-size={'1280,860' if headless else '1440,900'}",
        "--disable-quic",
        *["--headless=new"] * headless,  # Playwright 1.48 and older ask for a mode that has no extensions.
        *flags,
    ]
    start = partial(
        playwright.chromium.launch_persistent_context,
        profile,
        no_viewport=True,  # An emulated viewport would not match the screenshots.
        ignore_default_args=["--disable-back-forward-cache", "--hide-scrollbars"],
        args=arguments,
    )
    return _started(playwright, start, headless=headless)


class PlainBrowser:
    """Chromium with no extension. With a profile, its pages share their logins; without, each starts afresh."""

    def __init__(
        self, playwright: Playwright, profile: Path | None, *, headless: bool, flags: Sequence[str] = ()
    ) -> None:
        self.has_profile = profile is not None
        with ExitStack() as stack:
            profile = profile or Path(
                stack.enter_context(tempfile.TemporaryDirectory(prefix="dualvcr-", ignore_cleanup_errors=True))
            )
            _turn_off_preloading(profile)
            _turn_off_address_bar_pages(profile)
            start = partial(playwright.chromium.launch_persistent_context, profile, args=flags)
            self._context = _started(playwright, start, headless=headless)
            stack.callback(self._close)
            if not (browser := self._context.browser):
                raise UserError("guarding a browser that acts needs Playwright 1.53 or newer; upgrade it")
            self._browser = browser
            self._context.add_init_script(REMEMBER_CLOSED_ROOTS)
            self._cleanup = stack.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    @property
    def is_connected(self) -> bool:
        return self._browser.is_connected()

    @contextmanager
    def context(self, logins: StorageState | None = None) -> Iterator[BrowserContext]:
        """Yield the profile's context, or with no profile a new one with these logins, which is closed afterwards."""
        if self.has_profile:
            yield self._context
            return
        context = self._browser.new_context(storage_state=logins)
        context.add_init_script(REMEMBER_CLOSED_ROOTS)
        try:
            yield context
        finally:
            with unless_gone():
                context.close()

    @contextmanager
    def page(self, shared: BrowserContext | None = None) -> Iterator[Page]:
        """Yield a page of a `shared` context or of its own. It is closed afterwards, with every tab that it opened."""
        with nullcontext(shared) if shared else self.context() as context:
            earlier = context.pages
            try:
                yield context.new_page()
            finally:
                for tab in set(context.pages) - set(earlier) if shared or self.has_profile else ():
                    with unless_gone():
                        self._close_tab(tab)

    def _close_tab(self, tab: Page) -> None:
        """Ask until the tab has closed. Chromium drops the request if a navigation commits, and `close` then hangs."""
        target = tab.context.new_cdp_session(tab).send("Target.getTargetInfo")["targetInfo"]["targetId"]
        devtools = self._browser.new_browser_cdp_session()
        for _ in range(_ATTEMPTS_TO_CLOSE):
            with suppress(Error), tab.expect_event("close", timeout=250):
                devtools.send("Target.closeTarget", {"targetId": target})
            if tab.is_closed():
                break
        devtools.detach()

    def _close(self) -> None:
        with unless_gone():
            self._context.close()


def _turn_off_preloading(profile: Path) -> None:
    """Stop the requests that pass no interception: those of speculation rules, and those that race a service worker."""
    path, preferences = profile / "Default" / "Preferences", {}
    with suppress(OSError, ValueError):  # Chromium, too, starts over if it cannot read them.
        preferences = json.loads(path.read_bytes())
    preferences.setdefault("net", {})["network_prediction_options"] = _NO_PRELOADING
    preferences.setdefault("worker", {})["service_worker_auto_preload_enabled"] = False
    try:
        profile.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.parent.mkdir(mode=0o700, exist_ok=True)
        write_atomically(path, json.dumps(preferences))
    except OSError as error:
        raise UserError(f"{profile}: cannot be written ({error.strerror}); choose another --profile") from error


def _turn_off_address_bar_pages(profile: Path) -> None:
    """Keep a new profile from loading the address bar's popups as web pages, in every window that it opens.

    A flag on the command line would replace Playwright's own list of disabled features.
    """
    if not (path := profile / "Local State").exists():
        experiments = ["webui-omnibox-popup@2", "webui-omnibox-aim-popup@2"]
        write_atomically(path, json.dumps({"browser": {"enabled_labs_experiments": experiments}}))


def unless_gone() -> AbstractContextManager[None]:
    """Playwright raises its own Error for a closed browser, and a bare Exception if a signal ended its driver."""
    return suppress(Exception)


def _started(playwright: Playwright, start: Callable[..., BrowserContext], *, headless: bool) -> BrowserContext:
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

"""The fixtures of tests that use Chromium, with the extension or without."""

import shlex
from contextlib import contextmanager, suppress

import pytest
from playwright.sync_api import expect, sync_playwright

from dualvcr.browser.chromium import PlainBrowser, find_chromium, launch
from dualvcr.browser.extension import Extension
from dualvcr.models.loading import load_model
from dualvcr.server.access import Access
from dualvcr.server.app import assemble_app
from dualvcr.server.hosting import hosted, pairing_link
from dualvcr.server.inference import Inference
from dualvcr_db.store import Store
from dualvcr_replay.errors import UserError
from tests.support.recorder import Recorder
from tests.support.site import Site

expect.set_options(timeout=30_000)  # The usual five seconds are too few on a busy computer.


# Chromium would load its address bar's popups as web pages for each window, which is most of the work of a start.
# It heeds only one --disable-features, so these are added to Playwright's.
LEAN_CHROMIUM = """#!/bin/sh
for argument; do
  shift
  case $argument in
    --disable-features=*) argument=$argument,WebUIOmniboxPopup,WebUIOmniboxAimPopup,PreloadTopChromeWebUI ;;
  esac
  set -- "$@" "$argument"
done
exec {program} "$@"
"""


@pytest.fixture(autouse=True, scope="session")
def _quick_browser_starts(tmp_path_factory):
    """The settings are in the environment, so that they also reach the commands and scripts that a test starts."""
    folder = tmp_path_factory.mktemp("browser")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("NODE_COMPILE_CACHE", str(folder / "node"))
        # Without Chromium, only the tests that need it should fail.
        with sync_playwright() as playwright, suppress(UserError):
            wrapper = folder / "chromium"
            wrapper.write_text(LEAN_CHROMIUM.format(program=shlex.quote(find_chromium(playwright))))
            wrapper.chmod(0o700)
            patch.setenv("DUALVCR_CHROMIUM", str(wrapper))
        yield


@pytest.fixture(scope="session")
def site():
    site = Site()
    with hosted(site.app) as site.address:
        yield site


@pytest.fixture(scope="session")
def backend(tmp_path_factory):
    with Store(tmp_path_factory.mktemp("backend") / "store.db") as store:
        app = assemble_app(Access("token"), store, Inference("lexical", lambda: load_model("lexical")))
        with hosted(app) as address:
            yield store, pairing_link(address, "token")


@pytest.fixture(scope="session")
def new_browser(playwright, tmp_path_factory):
    @contextmanager
    def new_browser(link, *flags, profile=None):
        with launch(playwright, profile or tmp_path_factory.mktemp("profile"), headless=True, flags=flags) as context:
            extension = Extension(context)
            if link:
                extension.pair(link)
            yield extension

    return new_browser


@pytest.fixture(scope="session")
def extension(new_browser, backend):
    with new_browser(backend[1]) as extension:
        yield extension


@pytest.fixture(scope="session")
def plain_browser(playwright):
    with PlainBrowser(playwright, None, headless=True) as browser:
        yield browser


@pytest.fixture
def tab(plain_browser):
    with plain_browser.page() as page:
        yield page


@pytest.fixture
def recorder(extension, backend, site):
    yield Recorder(extension, backend[0], site)
    extension.finish()
    extension.command("configure", settings={"blind": False, "selectors": [], "blockedSites": []})
    for page in extension.context.pages[1:]:
        page.close()

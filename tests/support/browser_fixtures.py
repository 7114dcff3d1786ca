"""The fixtures of tests that use Chromium, with the extension or without."""

from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from dualvcr.browser.chromium import PlainBrowser, launch
from dualvcr.browser.extension import Extension
from dualvcr.models.loading import load_model
from dualvcr.server.access import Access
from dualvcr.server.app import assemble_app
from dualvcr.server.hosting import hosted, pairing_link
from dualvcr.server.inference import Inference
from dualvcr_db.store import Store
from tests.support.recorder import Recorder
from tests.support.site import Site

expect.set_options(timeout=30_000)  # The usual five seconds are too few on a busy computer.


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

"""The help desk, and its demonstrations with their archives. They are recorded once."""

from contextlib import ExitStack
from dataclasses import replace

import pytest

from dualvcr.browser.archive.proxy import serving_proxy
from dualvcr.browser.chromium import PlainBrowser
from dualvcr.browser.evaluate.trial import Trial
from dualvcr.server.hosting import hosted
from dualvcr_db.store import Store
from dualvcr_replay.formats.files import read_episodes
from tests.support import command
from tests.support.help_desk import DEMONSTRATIONS, PASSWORD, HelpDesk, demonstrate
from tests.support.recorder import Recorder


@pytest.fixture(scope="session")
def _served_desk():
    desk = HelpDesk()
    with hosted(desk.app) as desk.address:
        yield desk


@pytest.fixture(scope="session")
def desk_file(_served_desk, extension, backend, tmp_path_factory):
    """An exported set. Only "swap" has been crawled, and "other" has no archive."""
    folder, recorder = tmp_path_factory.mktemp("desk"), Recorder(extension, backend[0], None)
    with Store(folder / "store.db") as store, pytest.MonkeyPatch.context() as patch:
        store.import_episodes(replace(demonstrate(recorder, _served_desk, id_), id=id_) for id_ in DEMONSTRATIONS)
        patch.setenv("DUALVCR_SECRET_PASSWORD", PASSWORD)
        _served_desk.reset()
        command.output_of("rerun", "hours", "--archive", "--headless", "--db", store.name)
        command.output_of("rerun", "swap", "--archive", "--crawl=5", "--headless", "--db", store.name)
        _served_desk.requested_by_crawl = _served_desk.requested
        command.output_of("export", folder / "set.jsonl", "--db", store.name)
    return folder / "set.jsonl"


@pytest.fixture(scope="session")
def desk_episodes(desk_file):
    return {episode.id: episode for episode in read_episodes([desk_file])}


@pytest.fixture
def desk(_served_desk, desk_episodes, store, monkeypatch):
    """The desk as it began. Its episodes are in `store`, which commands find."""
    store.import_episodes(desk_episodes.values())
    monkeypatch.setenv("DUALVCR_DB", store.url.database)
    _served_desk.reset()
    return _served_desk


@pytest.fixture(scope="session")
def offline_browser(playwright):
    with serving_proxy() as proxy, PlainBrowser(playwright, None, headless=True, flags=proxy.chromium_flags) as browser:
        yield browser, proxy


@pytest.fixture
def verdict_on(offline_browser, plain_browser):
    """Judge a function that acts on a page and returns its answer."""

    def verdict_on(episode, act, **options):
        trial, (browser, proxy) = Trial(episode, **options), offline_browser
        proxy.site = trial.site
        with (browser if trial.site else plain_browser).page() as page, ExitStack() as cleanup:
            trial.open(page, cleanup)
            answer = act(page) or ""
            trial.linger()
            return trial.record(trial.verdict(answer), answer)

    return verdict_on

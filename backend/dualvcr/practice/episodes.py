"""The practice site's set for `evaluate`: tasks that a script demonstrates, each with its archive."""

from __future__ import annotations

import tempfile
from collections.abc import Callable, Iterator
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

from playwright.sync_api import sync_playwright

from dualvcr.browser.archive.rerunning import ArchivingPerformer
from dualvcr.browser.chromium import PlainBrowser
from dualvcr.browser.navigation import visit
from dualvcr.browser.paired import open_paired_browser
from dualvcr.browser.rerun.batch import rerun_each
from dualvcr.browser.rerun.performing import Conditions
from dualvcr.browser.rerun.secrets import Secrets
from dualvcr.locations import cache_folder
from dualvcr.practice.app import practice_app
from dualvcr.practice.tasks import EVALUATED_TASKS
from dualvcr.practice.walk import make_move
from dualvcr.server.hosting import hosted
from dualvcr.server.inference import Inference
from dualvcr_db.store import Store
from dualvcr_replay.errors import UserError
from dualvcr_replay.formats.files import write_episodes

_CRAWLED_PAGES = 12


def practice_set(before_recording: Callable[[], None]) -> Path:
    """Return the episode file of the set. The first call records it, on a site that is stopped again afterwards."""
    path = cache_folder() / f"practice-{version('dualvcr')}.jsonl"
    if not path.exists():
        before_recording()
        with tempfile.TemporaryDirectory(prefix="dualvcr-") as folder, Store(Path(folder, "practice.db")) as store:
            with hosted(practice_app()) as site:
                ids = list(_demonstrate(site, store))
                _archive(ids, store)
            episodes = (replace(store.episode(id_), id=f"practice-{number}") for number, id_ in enumerate(ids, start=1))
            write_episodes((episode.relabelled_by("model") for episode in episodes), path)
    return path


def _demonstrate(site: str, store: Store) -> Iterator[str]:
    with open_paired_browser(store, Inference.of("lexical", {}, None, None), headless=True) as browser:
        browser.extension.command("configure", settings={"blind": True})
        for task in EVALUATED_TASKS:
            visit(browser.page, site)
            yield browser.extension.command("start", task=task.instruction, website="practice")
            for move in task.solution:
                if browser.interrupted.is_set():
                    raise KeyboardInterrupt
                browser.extension.settle()
                make_move(browser.page, move)
            browser.extension.settle()
            browser.extension.command("finish", rejected=False, answer=task.answer)


def _archive(ids: list[str], store: Store) -> None:
    with (
        sync_playwright() as playwright,
        PlainBrowser(playwright, None, headless=True) as browser,
        PlainBrowser(playwright, None, headless=True) as crawling,
    ):
        performer = ArchivingPerformer(browser, store=store, crawling_browser=crawling, crawled_pages=_CRAWLED_PAGES)
        conditions = Conditions(Secrets(ask=lambda _: "any password"))
        for result in map(performer.keep, rerun_each(map(store.episode, ids), conditions, performer)):
            if not result.passed:
                raise UserError(
                    f"a practice task could not be recorded ({result.reason}); `dualvcr doctor` may say why"
                )

"""The episodes that are rerun, each with a way to bring its app back to where it began."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import product
from pathlib import Path

from flask import Flask
from playwright.sync_api import Page

from benchmarks import pace
from benchmarks.apps import django_admin, miniwob
from benchmarks.apps.person import Person
from benchmarks.bench import scratch
from dualvcr import load_model
from dualvcr.browser.paired import PairedBrowser, open_paired_browser
from dualvcr.browser.rerun.batch import plan_for
from dualvcr.browser.rerun.job import Job
from dualvcr.server.hosting import hosted
from dualvcr.server.inference import Inference
from dualvcr_db.store import Store
from dualvcr_replay.atomic import atomic_write
from recipe.miniwob.episodes import BEGIN, page_of

MINIWOB = "miniwob"
WEBSITES = (*pace.APPS, MINIWOB)
ROUNDS = 2


@dataclass(frozen=True)
class Recordings:
    website: str
    address: str
    jobs: list[Job]

    def start_over(self, page: Page) -> None:
        if self.website == "django-admin":
            with ThreadPoolExecutor() as thread:  # Django refuses the thread that Playwright's loop runs in.
                thread.submit(django_admin.reset).result()
            page.goto(self.address)
            if "login" in page.url:
                django_admin.prepare(page)

    def has_succeeded(self, page: Page) -> bool:
        """Only MiniWoB++ has a verdict of its own."""
        return self.website != MINIWOB or bool(page.evaluate("WOB_RAW_REWARD_GLOBAL === 1"))


@contextmanager
def recordings(website: str, work: Path) -> Iterator[Recordings]:
    """They are made only if the work folder lacks them."""
    os.environ["DUALVCR_SECRET_PASSWORD"] = "any-long-password-2"
    with (
        scratch() as folder,
        hosted(pace.APPS[website].application(folder) if website in pace.APPS else _miniwob()) as address,
    ):
        if not (path := work / f"{website}.db").exists():
            work.mkdir(parents=True, exist_ok=True)
            inference = Inference("lexical", lambda: load_model("lexical"))
            with (
                atomic_write(path) as draft,
                Store(draft) as store,
                open_paired_browser(store, inference, headless=True) as browser,
            ):
                browser.extension.command("configure", settings={"blind": True})
                _record(website, browser, address)
        with Store(path) as store:
            jobs = (Job.of(plan_for(episode)) for episode in store.episodes())
            yield Recordings(
                website, address, [job.relocated(address + "/" + job.start.split("/", 3)[3]) for job in jobs]
            )


def _record(website: str, browser: PairedBrowser, address: str) -> None:
    if website in pace.APPS:
        pace.record(browser, website, pace.APPS[website], address, ROUNDS)
        return
    for round_, name in product(range(ROUNDS), miniwob.SCRIPTS):
        browser.page.goto(f"{address}/miniwob/{name}-seed-{round_}")
        instruction = browser.page.evaluate("core.getUtterance()")
        browser.extension.command("start", task=instruction)
        miniwob.perform(name, instruction, person := Person(browser.page))
        person.pause()
        browser.extension.command("finish", rejected=not browser.page.evaluate("WOB_RAW_REWARD_GLOBAL === 1"))


def _miniwob() -> Flask:
    """A task's page begins its episode by itself, with the seed in its address."""
    app = Flask(__name__, static_folder=page_of("any").parents[1], static_url_path="")

    @app.get("/miniwob/<name>-seed-<int:seed>")
    def seeded(name: str, seed: int) -> str:
        begin = f"addEventListener('load', () => ({BEGIN})({json.dumps(f'{name} {seed}')}))"
        return page_of(name).read_text(encoding="utf-8") + f"<script>{begin}</script>"

    return app

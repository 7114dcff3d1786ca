"""Demonstrating tasks to the real extension, and keeping the recordings for later runs."""

from __future__ import annotations

import json
from dataclasses import replace
from functools import partial
from pathlib import Path

from playwright.sync_api import Error

from benchmarks.workflows.app import App
from benchmarks.workflows.hosting import CACHE, Site
from benchmarks.workflows.installing import SetupError
from benchmarks.workflows.judging import Judge
from benchmarks.workflows.product import command
from benchmarks.workflows.tasks import Task
from benchmarks.workflows.user import User
from dualvcr import load_model
from dualvcr.browser.paired import PairedBrowser, open_paired_browser
from dualvcr.cli.output import warn
from dualvcr.server.inference import Inference
from dualvcr_db.store import Store
from dualvcr_replay.episode.episode import Episode
from dualvcr_replay.errors import first_line

_PAUSE_MS = 500
_TIMEOUT_MS = 30_000
_STORE, _INDEX = "store.db", "episodes.json"


def demonstrations(app: App, cache: Path = CACHE) -> list[Episode]:
    """Return a demonstration of each of an app's tasks. The app is installed and served only if some are missing."""
    site = Site(app.server, cache / app.name)
    if any(task.name not in _episode_ids(site.recordings) for task in app.tasks):
        with site.running() as judge:
            recordings = Recordings(app, site, judge)
            for task in app.tasks:
                if task.name not in recordings.episode_ids:
                    recordings.record(task)
    with Store(site.recordings / _STORE, create=False) as store:
        return [replace(episode, steps=list(episode.steps)) for episode in store.episodes()]


class Recordings:
    """These are an app's demonstrations, one for each kind of task."""

    def __init__(self, app: App, site: Site, judge: Judge, name: str = "") -> None:
        """A `name` keeps a further set of them apart."""
        self._app, self._site, self._judge = app, site, judge
        (folder := site.recordings / name).mkdir(parents=True, exist_ok=True)
        self.store, self._index = folder / _STORE, folder / _INDEX
        self.episode_ids = _episode_ids(folder)

    def record(self, task: Task) -> None:
        """Demonstrate a task in a fresh browser, in place of its earlier recording.

        On a busy machine a script can get ahead of its app, so one that fails gets a second try from the same seed.
        """
        try:
            self._record_once(task)
        except SetupError as error:
            warn(f"Trying again, since {first_line(error)}")
            self._record_once(task)

    def _record_once(self, task: Task) -> None:
        self._site.restore()
        inference = Inference("lexical", partial(load_model, "lexical"))
        with Store(self.store) as store:
            try:
                with open_paired_browser(store, inference, headless=True) as browser:
                    self.episode_ids[task.name] = self._demonstrate(task, browser)
                self._index.write_text(json.dumps(self.episode_ids, indent=2), encoding="utf-8")
            except Error as error:
                raise SetupError(f"the demonstration of {task.name} broke off: {error}") from error
            finally:  # Neither a replaced recording nor one that broke off may serve as memory.
                if unused := {session.id for session in store.sessions()} - set(self.episode_ids.values()):
                    command("delete", *unused, f"--db={self.store}")

    def _demonstrate(self, task: Task, browser: PairedBrowser) -> str:
        page, extension, case = browser.page, browser.extension, task.demonstration
        pause = partial(page.wait_for_timeout, _PAUSE_MS)
        page.set_default_timeout(_TIMEOUT_MS)
        page.goto(self._site.start_url, wait_until="networkidle")
        extension.command("configure", settings={"blind": True})
        episode_id = str(extension.command("start", task=case.text, website=self._app.name))
        answer = self._app.perform(User(page, pause), task, case)
        pause()
        pause()
        if problems := self._judge.verdict(task.expect(**case.values), answer).problems:
            raise SetupError(f"the demonstration of {task.name} went wrong: {'; '.join(problems)}")
        extension.command("finish", rejected=False, answer=answer or "")
        return episode_id


def _episode_ids(folder: Path) -> dict[str, str]:
    """Return the id of each recording in a folder, by its task's name."""
    return dict(json.loads((folder / _INDEX).read_bytes())) if (folder / _INDEX).exists() else {}

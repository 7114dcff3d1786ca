"""Letting an agent try many tasks, each in a browser of its own, and several side by side."""

from __future__ import annotations

import tempfile
import threading
import time
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from playwright.sync_api import sync_playwright

from dualvcr.browser.archive.proxy import serving_proxy
from dualvcr.browser.chromium import PlainBrowser
from dualvcr.browser.evaluate.agents import EvaluatedAgent, Turn
from dualvcr.browser.evaluate.trial import Trial
from dualvcr_replay.errors import UserError
from dualvcr_replay.evaluation.judge import Verdict
from dualvcr_replay.evaluation.results import TaskRecord


@dataclass(frozen=True)
class Evaluation:
    agent: EvaluatedAgent
    headless: bool = True
    jobs: int = 1
    interrupted: threading.Event = field(default_factory=threading.Event)

    def records(self, trials: Iterable[Trial], done: Mapping[str, TaskRecord]) -> Iterator[TaskRecord]:
        """Yield each trial's record as it ends, from `done` if that has its digest. An interrupted one yields none."""
        waiting, running = iter(trials), set[Future[TaskRecord | None]]()
        with ThreadPoolExecutor(self.jobs) as pool:
            try:
                # Each trial holds its archive, so no more are made than can run.
                while running := running | {
                    pool.submit(self._record, trial, done)
                    for trial in islice(waiting, self.jobs - len(running))
                    if not self.interrupted.is_set()
                }:
                    ended, running = wait(running, return_when=FIRST_COMPLETED)
                    yield from filter(None, (future.result() for future in ended))
            except BaseException:
                self.interrupted.set()
                raise

    def _record(self, trial: Trial, done: Mapping[str, TaskRecord]) -> TaskRecord | None:
        if trial.digest in done:
            return done[trial.digest]
        if trial.is_passed_by_doing_nothing:
            return trial.record(
                Verdict(None, 0, (), "doing nothing would pass it, as it left no write, answer or change")
            )
        try:
            record = self._try(trial)
        except Exception:
            if not self.interrupted.is_set():  # A terminal's Ctrl-C also ends Playwright's driver.
                raise
        return None if self.interrupted.is_set() else record

    def _try(self, trial: Trial) -> TaskRecord:
        with ExitStack() as stack:
            flags = ["--remote-debugging-port=0"] * self.agent.NEEDS_CDP
            if trial.site:
                proxy = stack.enter_context(serving_proxy())
                proxy.site, flags = trial.site, [*flags, *proxy.chromium_flags]
            profile = Path(
                stack.enter_context(tempfile.TemporaryDirectory(prefix="dualvcr-", ignore_cleanup_errors=True))
            )
            playwright = stack.enter_context(sync_playwright())
            browser = stack.enter_context(PlainBrowser(playwright, profile, headless=self.headless, flags=flags))
            page = stack.enter_context(browser.context()).pages[0]
            try:
                trial.open(page, stack)
            except UserError as error:
                return trial.record(Verdict(None, 0, (), f"its first page did not open: {error}"))
            started = time.monotonic()
            cdp_url = _cdp_url(profile) if self.agent.NEEDS_CDP else ""
            answer, stopped = self.agent.take(Turn(trial, page, cdp_url, self.interrupted))
            seconds = time.monotonic() - started
            trial.linger()
            return trial.record(trial.verdict(answer), answer, stopped, seconds)


def _cdp_url(profile: Path) -> str:
    """Chromium writes the port that it chose into its profile."""
    return f"http://127.0.0.1:{(profile / 'DevToolsActivePort').read_text(encoding='utf-8').split()[0]}"

"""Doing an app's tasks in each way, from the same seed every time."""

from __future__ import annotations

import time
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from playwright.sync_api import Browser, Error, sync_playwright

from benchmarks.bench import scratch
from benchmarks.workflows.app import App
from benchmarks.workflows.hosting import Site
from benchmarks.workflows.installing import SetupError
from benchmarks.workflows.judging import Expectation, Judge
from benchmarks.workflows.product import Claim, Product
from benchmarks.workflows.recording import Recordings
from benchmarks.workflows.results import WAYS, Result, outcome_of, outcome_of_near_miss
from benchmarks.workflows.tasks import Case, Task
from benchmarks.workflows.user import User
from dualvcr.browser.chromium import find_chromium
from dualvcr.cli.output import warn

_PLAIN_TIMEOUT_MS = 20_000
_SECONDS_FOR_LATE_WRITES = 0.2


@dataclass(frozen=True)
class Trials:
    """These are the runs on one app that is being served."""

    app: App
    site: Site
    judge: Judge

    def run(self, tasks: Sequence[Task], ways: Collection[str], *, record_anew: bool) -> Iterator[Result]:
        """Yield the result of each run as it ends."""
        with sync_playwright() as playwright:
            chromium = find_chromium(playwright)
            if "plain" in ways:
                with playwright.chromium.launch(executable_path=chromium) as browser:
                    yield from self._plain_runs(tasks, browser)
        product_ways = [way for way in WAYS if way in ways and way != "plain"]
        if not (product_ways or record_anew):
            return
        recordings = Recordings(self.app, self.site, self.judge)
        # These two ways choose among all of the app's demonstrations.
        for task in self.app.tasks if {"run", "near"} & set(ways) else tasks:
            if task.name not in recordings.episode_ids or (record_anew and task in tasks):
                warn(f"Recording {self.app.name} {task.name}")
                recordings.record(task)
        if not product_ways:
            return
        with scratch() as folder:
            product = Product(recordings.store, folder, chromium)
            product.provide_password(recordings.episode_ids[tasks[0].name])
            for way in product_ways:
                for task in tasks:
                    yield from self._product_runs(way, task, product, recordings.episode_ids[task.name])

    def _product_runs(self, way: str, task: Task, product: Product, episode_id: str) -> Iterator[Result]:
        if way == "near":
            for text in task.near_misses:
                yield self._judged(way, task, text, None, partial(product.rerun, None, text))
            return
        case, attempt = {
            "recorded": (task.demonstration, partial(product.rerun, episode_id)),
            "other": (task.variant, partial(product.rerun, episode_id, task.variant.text)),
            "reworded": (task.rewording, partial(product.rerun, episode_id, task.rewording.text)),
            "script": (task.variant, partial(product.script, episode_id, task)),
            "run": (task.variant, partial(product.run, self.site.start_url, task.variant.text)),
        }[way]
        yield self._judged(way, task, case.text, task.expect(**case.values), attempt)

    def _plain_runs(self, tasks: Sequence[Task], browser: Browser) -> Iterator[Result]:
        """Check each task's function and its judge against each other, and time the function."""
        self._plain(tasks[0], tasks[0].demonstration, browser)  # An app's first requests are slow.
        for task in tasks:
            for case in (task.demonstration, task.variant, task.rewording):
                expectation = task.expect(**case.values)
                self.site.restore()
                if not self.judge.verdict(expectation).problems:
                    raise SetupError(f"doing nothing satisfies the judge of: {case.text}")
                yield self._judged("plain", task, case.text, expectation, partial(self._plain, task, case, browser))

    def _plain(self, task: Task, case: Case, browser: Browser) -> Claim:
        with browser.new_context() as context:
            context.set_default_timeout(_PLAIN_TIMEOUT_MS)
            page, started = context.new_page(), time.perf_counter()
            try:
                page.goto(self.site.start_url)
                answer = self.app.perform(User(page), task, case)
            except Error as error:
                outline = None
                with suppress(Error):
                    outline = page.locator("body").aria_snapshot()
                return Claim(False, str(error), details={"url": page.url, "page": outline})
            return Claim(True, answer=answer, seconds=time.perf_counter() - started)

    def _judged(
        self, way: str, task: Task, text: str, expectation: Expectation | None, attempt: Callable[[], Claim]
    ) -> Result:
        """Make one attempt from the seed, and judge it. With no expectation, the task should be refused."""
        self.site.restore()
        started = time.perf_counter()
        claim = attempt()
        wall_seconds = time.perf_counter() - started
        time.sleep(_SECONDS_FOR_LATE_WRITES)
        verdict = self.judge.verdict(expectation or (), claim.answer)
        return Result(
            app=self.app.name,
            task=task.name,
            way=way,
            text=text,
            outcome=(outcome_of_near_miss if expectation is None else outcome_of)(claim.passed, verdict),
            has_changed=verdict.has_changed,
            reason=claim.reason,
            problems=verdict.problems,
            answer=claim.answer,
            seconds=claim.seconds,
            wall_seconds=round(wall_seconds, 2),
            details=claim.details,
        )

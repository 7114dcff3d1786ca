"""One try at one task: opening its first page, watching the agent, and judging what it did."""

from __future__ import annotations

import base64
import hashlib
import json
import os
import time
from contextlib import ExitStack, suppress
from functools import cached_property

from playwright.sync_api import Error, Page

from dualvcr.browser.archive.capture import TrafficCapture
from dualvcr.browser.archive.proxy import clock_script
from dualvcr.browser.evaluate.watching import PathWatcher
from dualvcr.browser.guard.interception import Guard
from dualvcr.browser.guard.sites import SiteLimit
from dualvcr.browser.navigation import visit
from dualvcr.browser.observing import look, look_with_picture
from dualvcr.browser.rerun.addresses import Relocation, first_address
from dualvcr.browser.rerun.performing import use_recorded_viewport
from dualvcr.browser.rerun.secrets import VARIABLE_PREFIX, Secrets
from dualvcr.browser.tabs import Tabs
from dualvcr_replay.episode.episode import Episode
from dualvcr_replay.errors import UserError
from dualvcr_replay.evaluation.judge import Judge, Trace, Verdict
from dualvcr_replay.evaluation.known_writes import recorded_writes
from dualvcr_replay.evaluation.live_site import log_of_live_writes
from dualvcr_replay.evaluation.offline_site import OfflineSite
from dualvcr_replay.evaluation.results import TaskRecord
from dualvcr_replay.evaluation.write_log import WriteLog
from dualvcr_replay.redaction.live import LiveRedactor
from dualvcr_replay.redaction.rules import Rule
from dualvcr_replay.redaction.task_secrets import is_distinctive
from dualvcr_replay.workflow.compiling import compile_workflow
from dualvcr_replay.workflow.plan import recorded_plan
from dualvcr_replay.workflow.requests import Request

_LONGEST_LINGERING = 2.5


class Trial:
    def __init__(self, episode: Episode, *, is_live: bool = False, is_signed_in: bool = False) -> None:
        """Offline, give `site` to the browser's proxy. Raise UserError if the episode has no workflow."""
        self.plan = recorded_plan(compile_workflow(episode))
        self.episode, self.is_signed_in = self.plan.workflow.episode, is_signed_in
        if not (is_live or episode.read_archive):
            raise UserError("it has no archive")
        self.site = None if is_live or not episode.read_archive else OfflineSite(self.plan, episode.read_archive())
        self._judge = Judge(self.plan, self.site.archive if self.site else None)
        self._capture = TrafficCapture(keeps_bodies=False)
        self._watcher: PathWatcher | None = None
        self._guard: Guard | None = None
        self._own_requests = 0
        """How many the first page had sent, or asked the archive for in vain, before the agent began."""
        pages = (page.snapshot for page in self.plan.pages)
        self._redactor = LiveRedactor(self.plan.task, map(Rule.model_validate, episode.masks), pages)
        for name, value in os.environ.items():
            if name.startswith(VARIABLE_PREFIX) and is_distinctive(value):
                self._redactor.add_secret(value)

    @cached_property
    def digest(self) -> str:
        """Identifies the test, whether it comes from a store or a file."""
        steps = [(step.id, step.action.op, step.action.value) for step in self.episode.steps]
        exchanges = [(one.at, one.url) for one in self.site.archive.exchanges] if self.site else None
        return hashlib.sha256(json.dumps([self.episode.id, self.plan.task, steps, exchanges]).encode()).hexdigest()

    @cached_property
    def start(self) -> str:
        """The address of the first page. Raise UserError if it has a masked part that the environment lacks."""
        workflow, recorded = self.plan.workflow, first_address(list(self.episode.steps))
        if not self.site:
            return Secrets().filled(recorded, "address")
        if self.is_signed_in and workflow.sign_in_length:
            landing = workflow.steps[workflow.sign_in_length].recorded.capture.url
            return Relocation(recorded, self.site.archive.start)(landing)
        return self.site.archive.start

    @property
    def is_passed_by_doing_nothing(self) -> bool:
        known = self.site.writes.known if self.site else recorded_writes(self.plan)
        return self._judge.is_passed_by_doing_nothing(WriteLog(known))

    @property
    def watcher(self) -> PathWatcher:
        assert self._watcher, "the trial has not been opened"
        return self._watcher

    @property
    def guard(self) -> Guard:
        assert self._guard, "the trial has not been opened"
        return self._guard

    def open(self, page: Page, cleanup: ExitStack) -> None:
        """Show the first page, and watch the browser from now on. On a live site, it is kept to the task's sites."""
        use_recorded_viewport(page, self.plan)
        self._watcher = PathWatcher(page)
        addresses = [self.start, *(step.capture.url for step in self.episode.steps)]
        self._guard = Guard(page, SiteLimit() if self.site else SiteLimit.of(addresses))
        if self.site:
            page.context.add_init_script(clock_script(self.site.archive))
            if self.is_signed_in:
                self.site.sign_in()
        else:
            cleanup.enter_context(self._capture.watching(page.context))
        with Tabs(page, lambda dialog: dialog.dismiss()) as tabs:
            visit(page, self.start)
            tabs.settle()
        self._own_requests = len(self.site.misses if self.site else self._capture.exchanges)

    def linger(self) -> None:
        """Give the page time to send what the agent's last action has set off, as a field that saves on a timer."""
        if not (page := self.watcher.last_page()):
            return
        delays = [write.request.delay / 1000 for step in self.plan.workflow.steps for write in step.writes]
        deadline = time.monotonic() + min(1.5 * max(delays, default=0), _LONGEST_LINGERING)
        with suppress(Error), Tabs(page, lambda dialog: dialog.dismiss()) as tabs:
            tabs.settle()
            while self._writes().missing and time.monotonic() < deadline:
                page.wait_for_timeout(50)
            page.wait_for_load_state(timeout=5000)

    def verdict(self, answer: str) -> Verdict:
        """Judge the run as it stands."""
        index, tab = None, self.watcher.last_page()
        with suppress(Error):
            index = look(tab).index if tab else None
        misses = self.site.misses if self.site else []
        own = {miss.endpoint for miss in misses[: self._own_requests] if not miss.is_navigation}
        misses = [miss for miss in misses if miss.endpoint not in own]
        verdict = self._judge.verdict(
            Trace(self._writes(), answer, index, self.watcher.addresses, self.watcher.presses, misses)
        )
        if (site := self.guard.refused_site) and verdict.success is False and not verdict.unwanted:
            return verdict._replace(success=None, reason=f"it was stopped on its way to {site}")
        return verdict

    def record(self, verdict: Verdict, answer: str = "", stopped: str = "", seconds: float = 0) -> TaskRecord:
        """Describe the run for its results, with its secrets and the episode's masks hidden."""
        masked, picture, actions = self._redactor.text, None, list[str]()
        if self._watcher:
            with suppress(Error):
                tab = self.watcher.last_page()
                picture = tab and look_with_picture(tab, self._redactor.masks_for).screenshot
            for action in self.watcher.actions:
                value = self._redactor.redactor.typed(action.value, action.name)
                actions.append(masked(f"{action.op} {action.name[:100]}".strip() + f": {value}" * bool(value)))
        return TaskRecord(
            id=self.episode.id,
            task=self.plan.task,
            success=verdict.success,
            progress=verdict.progress,
            unwanted=list(map(masked, verdict.unwanted)),
            reason=masked(verdict.reason),
            answer=masked(answer),
            actions=actions,
            stopped=masked(stopped),
            seconds=round(seconds, 1),
            digest=self.digest,
            picture=picture and base64.b64encode(picture.read()).decode(),
        )

    def _writes(self) -> WriteLog:
        if self.site:
            return self.site.writes
        exchanges = self._capture.exchanges
        own = {Request.from_exchange(exchange).signature for exchange in exchanges[: self._own_requests]}
        return log_of_live_writes(self.plan, self.start, exchanges, own)

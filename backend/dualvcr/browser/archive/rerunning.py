"""Reruns that keep their site's responses, and reruns from those with no network."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace

from playwright.sync_api import Error

from dualvcr.browser.archive.capture import TrafficCapture
from dualvcr.browser.archive.crawl import Crawler
from dualvcr.browser.archive.proxy import ArchiveProxy, clock_script
from dualvcr.browser.chromium import PlainBrowser
from dualvcr.browser.observing import Observation
from dualvcr.browser.rerun.addresses import first_address, origin_of
from dualvcr.browser.rerun.batch import Performer, prepared
from dualvcr.browser.rerun.job import Job
from dualvcr.browser.rerun.performing import Conditions, rerun
from dualvcr.browser.rerun.results import EpisodeResult
from dualvcr.browser.rerun.secrets import Secrets
from dualvcr.browser.tabs import Tabs
from dualvcr_db.store import Store
from dualvcr_replay.episode.archive import Archive
from dualvcr_replay.errors import UserError
from dualvcr_replay.evaluation.offline_site import OfflineSite
from dualvcr_replay.redaction.archives import check_can_be_archived
from dualvcr_replay.redaction.rules import Rule
from dualvcr_replay.sample.model import MASK
from dualvcr_replay.workflow.plan import Plan, recorded_plan


@dataclass(kw_only=True)
class ArchivingPerformer(Performer):
    """Performs plans on the live site, and stores the responses of those that pass."""

    store: Store
    crawling_browser: PlainBrowser | None = None
    crawled_pages: int = 0
    _archive: Callable[[str | None], Archive] | None = field(default=None, init=False)
    """Makes the archive of the last run, given its answer."""

    def prepare(self, plan: Plan, conditions: Conditions) -> Job:
        check_can_be_archived(map(Rule.model_validate, plan.workflow.episode.masks))
        return super().prepare(plan, conditions)

    def perform(self, job: Job, conditions: Conditions) -> EpisodeResult:
        capture, episode, secrets = TrafficCapture(), job.plan.workflow.episode, conditions.secrets
        start = job.start or next(move.value for move in job.plan.moves if move.op == "GOTO")
        self._archive = lambda answer: capture.archive(episode, start, secrets.values, answer=answer)
        with (
            self.browser.page() as page,
            capture.watching(page.context),
            Tabs(page, lambda _: None) as tabs,
            ExitStack() as stack,
        ):
            crawler = None
            if crawling := self.crawling_browser:
                stack.enter_context(capture.watching(stack.enter_context(crawling.context()), is_crawl=True))
                crawler = Crawler(crawling, job.plan, self.crawled_pages)

            def before_move(index: int, seen: Observation) -> None:
                _await_responses(tabs)
                if crawler:
                    crawler.before_move(index, seen)

            result = rerun(job, page, replace(conditions, before_move=before_move))
            _await_responses(tabs)
        return result

    def keep(self, result: EpisodeResult) -> EpisodeResult:
        if not (result.passed and self._archive):
            return result
        try:
            self.store.add_archive(result.recorded or result.id, archive := self._archive(result.answer))
        except UserError as error:
            return replace(result, reason=f"it was done, but no archive was kept, since {error}")
        return replace(result, notes=[*result.notes, f"Its archive has {len(archive.exchanges):,} responses."])


@dataclass(kw_only=True)
class OfflinePerformer(Performer):
    """Performs plans from their episodes' archives. Its browser must have the proxy's flags."""

    proxy: ArchiveProxy

    def prepare(self, plan: Plan, conditions: Conditions) -> Job:
        if not (read_archive := plan.workflow.episode.read_archive):
            raise UserError("it has no archive; `rerun --archive` makes one")
        self.proxy.site = OfflineSite(recorded_plan(plan.workflow), archive := read_archive())
        is_moved = origin_of(archive.start) != origin_of(first_address(list(plan.workflow.episode.steps)))
        return prepared(plan, archive.start if is_moved else None, replace(conditions, secrets=offline_secrets()))

    def perform(self, job: Job, conditions: Conditions) -> EpisodeResult:
        site = self.proxy.site
        assert site
        with self.browser.page() as page:
            page.context.add_init_script(clock_script(site.archive))
            result = rerun(job, page, conditions)
        if site.writes.strays:
            return replace(result, reason=f"it sent {site.writes.strays[0]}")
        lacking = [f"The archive lacks {missed.endpoint}." for missed in site.misses[:1] if not result.passed]
        return replace(result, notes=[*result.notes, *lacking])


def _await_responses(tabs: Tabs) -> None:
    """Let a page finish loading. What is cut off by the next step would be missing for an agent that stays longer."""
    with suppress(Error):
        tabs.restart_waiting()
        tabs.settle()
        tabs.note_action()


def offline_secrets() -> Secrets:
    """An archive takes any value for a secret. The environment comes first, for a page that checks a value's form."""
    return Secrets(ask=lambda _: MASK)

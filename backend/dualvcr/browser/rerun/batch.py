"""Rerunning several episodes in one browser."""

from __future__ import annotations

from collections.abc import Generator, Iterable
from dataclasses import replace
from pathlib import Path

from playwright.sync_api import sync_playwright

from dualvcr.browser.chromium import PlainBrowser
from dualvcr.browser.interruption import interruption
from dualvcr.browser.rerun.performing import Conditions, rerun
from dualvcr.browser.rerun.plan import Plan, plan_of
from dualvcr.browser.rerun.results import EpisodeResult, StepResult
from dualvcr.browser.rerun.secrets import Secrets
from dualvcr_replay.episode.episode import Episode
from dualvcr_replay.errors import UserError
from dualvcr_replay.redaction.redactor import Redactor


def rerun_each(
    episodes: Iterable[Episode],
    conditions: Conditions,
    *,
    address: str | None = None,
    task: str | None = None,
    profile: Path | None = None,
    headless: bool = True,
) -> Generator[EpisodeResult, None, None]:
    """An episode that cannot even be started fails like any other, so that the rest still run.

    After Ctrl-C, the episode that it cut short is yielded before KeyboardInterrupt is raised.
    """
    with sync_playwright() as playwright, PlainBrowser(playwright, profile, headless=headless) as browser:
        for episode in episodes:
            try:
                plan = prepared(episode, address, task, conditions.secrets)
                plan.check_uploads(conditions.files)
            except UserError as error:
                yield _not_started(episode, Redactor.for_task(task or "").text(str(error)))
                continue
            with interruption() as interrupted, browser.page() as page:
                result = rerun(plan, page, replace(conditions, interrupted=interrupted))
            yield result
            if interrupted.is_set():
                raise KeyboardInterrupt


def prepared(episode: Episode, address: str | None, task: str | None, secrets: Secrets) -> Plan:
    plan = plan_of(episode)
    if task is not None:
        from dualvcr.browser.rerun.retargeting import for_task  # Memory is slow to import.

        plan = for_task(plan, task)
    return plan.relocated(address).with_secrets(secrets)


def _not_started(episode: Episode, reason: str) -> EpisodeResult:
    steps = [StepResult(step.action.op, step.description, "skipped") for step in episode.steps]
    return EpisodeResult(episode.id, episode.task, steps, reason, was_started=False)

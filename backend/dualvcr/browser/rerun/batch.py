"""Rerunning several episodes in one browser."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from playwright.sync_api import sync_playwright

from dualvcr.browser.chromium import PlainBrowser
from dualvcr.browser.interruption import interruption
from dualvcr.browser.rerun.job import Job
from dualvcr.browser.rerun.performing import Conditions, rerun
from dualvcr.browser.rerun.results import EpisodeResult, StepResult
from dualvcr_replay.episode.episode import Episode
from dualvcr_replay.errors import UserError
from dualvcr_replay.workflow.compiling import compile_workflow
from dualvcr_replay.workflow.describing import sent_by
from dualvcr_replay.workflow.plan import Plan, make_plan, recorded_plan
from dualvcr_replay.workflow.readings import Binding


@dataclass
class Performer:
    """Performs plans in one browser, on their site or at `address` in the place of that."""

    browser: PlainBrowser
    address: str | None = None

    def prepare(self, plan: Plan, conditions: Conditions) -> Job:
        """Make a plan ready to start. Raise UserError if it cannot be."""
        return prepared(plan, self.address, conditions)

    def perform(self, job: Job, conditions: Conditions) -> EpisodeResult:
        with self.browser.page() as page:
            return rerun(job, page, conditions)

    def keep(self, result: EpisodeResult) -> EpisodeResult:
        """Store what else the last run has brought, and return its result with a note of that."""
        return result


def rerun_each(
    runs: Iterable[Episode | Binding], conditions: Conditions, performer: Performer
) -> Iterator[EpisodeResult]:
    """Perform each episode as recorded, or each binding, and yield how it went.

    One that cannot even be started fails like any other, so that the rest still run. After Ctrl-C, the result that it
    cut short is yielded before KeyboardInterrupt is raised.
    """
    for run in runs:
        try:
            job = performer.prepare(plan_for(run), conditions)
        except UserError as error:
            yield _not_started(run, str(error))
            continue
        with interruption() as interrupted:
            result = performer.perform(job, replace(conditions, interrupted=interrupted))
        yield result
        if interrupted.is_set():
            raise KeyboardInterrupt


def rerun_alone(job: Job, conditions: Conditions, profile: Path | None = None) -> EpisodeResult:
    """Perform a job in a headless browser of its own. Any thread that runs no event loop may call this."""
    with (
        sync_playwright() as playwright,
        PlainBrowser(playwright, profile, headless=True) as browser,
        browser.page() as page,
    ):
        return rerun(job, page, conditions)


def plan_for(run: Episode | Binding) -> Plan:
    """Make the plan of a binding, or that of an episode as it was recorded."""
    return make_plan(run) if isinstance(run, Binding) else recorded_plan(compile_workflow(run))


def planned_result(run: Episode | Binding) -> EpisodeResult:
    """Describe what a run would do, as a result whose steps are all pending."""
    try:
        plan = plan_for(run)
    except UserError as error:
        return _not_started(run, str(error))
    steps = [
        StepResult(move.op, move.line, "pending", ", ".join(filter(None, (str(move.target or ""), *sent_by(move)))))
        for move in plan.moves
    ]
    return EpisodeResult(
        plan.workflow.episode.id, plan.task, steps, "this is a dry run", inputs=plan.inputs, was_started=False
    )


def prepared(plan: Plan, address: str | None, conditions: Conditions) -> Job:
    """Make a plan ready to start. Raise UserError if a secret or a file is missing."""
    job = Job.of(plan).relocated(address).with_secrets(conditions.secrets)
    job.check_uploads(conditions.files)
    return job


def _not_started(run: Episode | Binding, reason: str) -> EpisodeResult:
    episode, task, inputs = (
        (run.workflow.episode, run.task, run.inputs) if isinstance(run, Binding) else (run, run.task, {})
    )
    steps = [
        StepResult(step.action.op, "DONE" if step.action.op == "DONE" else step.description, "skipped")
        for step in episode.steps
    ]
    return EpisodeResult(episode.id, task, steps, reason, inputs=inputs, was_started=False)

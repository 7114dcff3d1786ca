"""Doing a task of `run` by the workflow that it is bound to, with no model."""

from __future__ import annotations

from dataclasses import replace

from playwright.sync_api import Page

from dualvcr.browser.agent.loop import Stop
from dualvcr.browser.guard.sites import SiteLimit
from dualvcr.browser.rerun.batch import prepared
from dualvcr.browser.rerun.performing import Conditions, rerun
from dualvcr_replay.errors import UserError
from dualvcr_replay.workflow.plan import make_plan
from dualvcr_replay.workflow.readings import Binding


def follow_workflow(
    binding: Binding, page: Page, address: str, conditions: Conditions, *, is_signed_in: bool = False
) -> Stop:
    """Perform a binding from this address. It is done only if the workflow's evidence says so."""
    try:
        job = prepared(make_plan(binding), address, conditions)
    except UserError as error:
        return Stop("failed", str(error))
    if job.sites.is_unlimited:
        job = replace(
            job, sites=SiteLimit.of([address, *(step.capture.url for step in binding.workflow.episode.steps)])
        )
    if is_signed_in:
        job = replace(job, start=address, first_move=binding.workflow.sign_in_length)
    result = rerun(job, page, conditions)
    if conditions.interrupted.is_set():
        return Stop("interrupted")
    return Stop("done") if result.passed else Stop(result.stopped_by_guard or "failed", result.reason)

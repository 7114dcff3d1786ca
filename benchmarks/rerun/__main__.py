"""`python -m benchmarks.rerun`: recorded tasks on two real apps and MiniWoB++, unchanged and with changed markup."""

from __future__ import annotations

import time
from argparse import ArgumentParser
from collections import Counter
from contextlib import ExitStack
from pathlib import Path
from random import Random
from typing import Any

from playwright.sync_api import BrowserContext, Error, Page, sync_playwright

from benchmarks.rerun.finding import CHANGES, REMOVED, TOGETHER, UNCHANGED, Trials
from benchmarks.rerun.recordings import WEBSITES, Recordings, recordings
from dualvcr.browser.acting import Actor
from dualvcr.browser.chromium import PlainBrowser
from dualvcr.browser.observing import look
from dualvcr.browser.rerun.batch import plan_for, prepared
from dualvcr.browser.rerun.job import Job
from dualvcr.browser.rerun.locating import live_action
from dualvcr.browser.rerun.performing import Conditions, rerun
from dualvcr.browser.rerun.secrets import Secrets
from dualvcr.browser.script.program import program
from dualvcr.browser.tabs import Tabs
from dualvcr.cli.output import print_table, say
from dualvcr_replay.dom.roles import is_control
from dualvcr_replay.locate.target import describe

_CONTROLS_A_PAGE = 2
_WAYS = ("rerun", "script", "role", "CSS", "XPath")


def whole_tasks(recorded: Recordings, context: BrowserContext) -> list[str]:
    """Every task by a rerun, then by its script, each in a new tab of one browser.

    The times are of the tasks that both got done. Preparing the rerun counts.
    """
    counts, seconds = Counter[str](), {way: dict[str, float]() for way in ("rerun", "script")}
    scripts = [compile(program(job.plan.workflow), "script", "exec") for job in recorded.jobs]
    for way in seconds:
        with context.new_page() as page:
            recorded.start_over(page)
        for job, script in zip(recorded.jobs, scripts, strict=True):
            with context.new_page() as page:
                started = time.perf_counter()
                problem = (
                    _by_rerun(job, page, counts) if way == "rerun" else _by_script(script, job, page, recorded.address)
                )
                if problem or not recorded.has_succeeded(page):
                    say(f"  {way} failed at {job.plan.task}: {problem}")
                else:
                    seconds[way][job.plan.workflow.episode.id] = time.perf_counter() - started
    steps, tasks = sum(len(job.plan.moves) for job in recorded.jobs), len(recorded.jobs)
    both = seconds["rerun"].keys() & seconds["script"].keys()
    ours, theirs = (sum(by_episode[episode] for episode in both) for by_episode in seconds.values())
    done = f"{counts['same'] + counts['healed']} of {steps} ({counts['healed']} healed)"
    passed = (f"{len(by_episode)} of {tasks}" for by_episode in seconds.values())
    return [recorded.website, done, *passed, f"{ours:.1f}", f"{theirs:.1f}", f"{ours / theirs:.2f}"]


def _by_rerun(job: Job, page: Page, counts: Counter[str]) -> str:
    result = rerun(prepared(plan_for(job.plan.workflow.episode), job.start, Conditions()), page, Conditions())
    counts.update(step.status for step in result.steps)
    return result.reason


def _by_script(script: Any, job: Job, page: Page, address: str) -> str:
    names: dict[str, Any] = {}
    exec(script, names)
    names["SITE"] = address
    _fit(page, job)
    try:
        names["perform"](page)
    except (Error, AssertionError) as error:
        return str(error)[:400]
    return ""


def changed_steps(recorded: Recordings, page: Page, trials: Trials) -> None:
    """Go through each task on the real app, and try every change on a copy of each step's page."""
    recorded.start_over(page)
    for job in recorded.jobs:
        for tab in (page, trials.page):
            _fit(tab, job)
        page.goto(job.start)
        trials.page.goto(f"{recorded.address}/blank")
        with Tabs(page) as tabs:
            for move in job.with_secrets(Secrets()).plan.moves:
                tabs.settle()
                seen = look(page)
                action = live_action(move, seen.index).action
                if action and action.element and move.target:
                    element, target = int(action.element), move.target
                    # A list's later items reuse the second one's recorded element, from which no selector can be made.
                    target = describe(seen.index, element, job.plan.task) if move.step.repeats_for else target
                    trials.try_all(target, job.plan.task, seen, element)
                if action:
                    Actor(tabs, seconds=10).perform(seen, action, move.step.recorded.distance)


def saved_pages(folder: Path, page: Page, trials: Trials) -> None:
    """Controls drawn at random from real pages. They have no task to say which words matter."""
    trials.page.context.set_offline(True)  # A copy would fetch the pictures that its file has saved.
    for file in sorted(folder.glob("*.mhtml")):
        page.goto(file.resolve().as_uri())
        seen = look(page)
        controls = [
            candidate for candidate in seen.capture.cleaned.candidates if is_control(seen.snapshot.nodes[candidate.id])
        ]
        own = [
            control.id
            for control in controls
            if seen.elements[control.id].frame == page.main_frame and control.tag != "label"
        ]
        for element in Random(file.name).sample(own, min(len(own), _CONTROLS_A_PAGE)):
            trials.try_all(describe(seen.index, element), "", seen, element)


def _fit(page: Page, job: Job) -> None:
    _, _, width, height = job.plan.pages[0].snapshot.viewport
    page.set_viewport_size({"width": round(width), "height": round(height)})


def print_trials(trials: Trials) -> None:
    def cell(change: str, way: str) -> str:
        counts = trials.outcomes[change, way]
        good = counts["stopped" if change == REMOVED else "right"]
        return f"{good / counts.total():.1%}, {counts['wrong']} wrong"

    changes = [change for change in (UNCHANGED, *CHANGES, TOGETHER, REMOVED) if trials.outcomes[change, "rerun"]]
    rows = (
        [change, str(trials.outcomes[change, "rerun"].total()), *(cell(change, way) for way in _WAYS)]
        for change in changes
    )
    for miss, number in Counter(trials.misses).items():
        say(f"  {number} × {miss}")  # noqa: RUF001
    print_table(["change", "steps", *_WAYS], rows)


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--work", type=Path, default="build/rerun", help="keeps the recordings")
    parser.add_argument("--only", choices=("tasks", "changes"))
    parser.add_argument("--pages", type=Path, help="try the changes on this folder's saved pages instead")
    options = parser.parse_args()
    with ExitStack() as stack:
        sets = [stack.enter_context(recordings(website, options.work)) for website in WEBSITES if not options.pages]
        browser = stack.enter_context(PlainBrowser(stack.enter_context(sync_playwright()), None, headless=True))
        page = stack.enter_context(browser.page())
        if options.only != "changes" and sets:
            headings = ["unchanged", "steps", "reruns", "scripts", "rerun, s", "script, s", "ratio"]
            print_table(headings, [whole_tasks(recorded, page.context) for recorded in sets])
        if options.only != "tasks":
            trials = Trials(stack.enter_context(browser.page()))
            for recorded in sets:
                changed_steps(recorded, page, trials)
            if options.pages:
                saved_pages(options.pages, page, trials)
            print_trials(trials)


if __name__ == "__main__":
    main()

"""Doing a recording again: by a rerun, and by its script."""

import os
import subprocess
import sys
from uuid import uuid4

from playwright.sync_api import expect

from dualvcr.browser.acting import Actor
from dualvcr.browser.observing import look
from dualvcr.browser.rerun.batch import plan_for, prepared
from dualvcr.browser.rerun.performing import Conditions, rerun
from dualvcr.browser.script.program import program
from dualvcr.browser.tabs import Tabs
from dualvcr_replay.episode.episode import Episode
from dualvcr_replay.sample.model import Action
from dualvcr_replay.workflow.binding import bind
from dualvcr_replay.workflow.compiling import compile_workflow


def demonstrate(tab, url, task, *actions, files=None):
    """Make an episode of `(op, words on the element, value)`, which is quicker than recording with the extension."""
    tab.goto(url)
    steps = []
    with Tabs(tab) as tabs:
        for op, words, value in (*actions, ("DONE", "", "")):
            seen = look(tab)
            page = seen.capture.page(None)
            named = (
                candidate.id
                for candidate in page.candidates
                if words and words in (page.words(candidate.id), seen.index.name(int(candidate.id)))
            )
            element = next(named, None)
            steps.append(Actor(tabs, 10, files).perform(seen, Action(element, op, value)))
            tabs.settle()
    return Episode(str(uuid4()), task, {"website": "test"}, steps)


def run_again(episode, tab, *, address=None, task=None, seconds=10, **conditions):
    conditions = Conditions(seconds=seconds, **conditions)
    binding = task and bind(compile_workflow(episode), task)
    assert not (binding and binding.doubts), binding.doubts
    return rerun(prepared(plan_for(binding or episode), address, conditions), tab, conditions)


def statuses(result):
    return [step.status for step in result.steps]


def perform_script(episode, tab, inputs=(), seconds=30):
    """In this process, on a page that the test can look at. Gives the source."""
    source, names = program(compile_workflow(episode)), {"__file__": __file__}
    exec(source, names)
    names["INPUTS"].update(inputs)
    tab.context.set_default_timeout(seconds * 1000)
    expect.set_options(timeout=seconds * 1000)
    devtools = names["guard"](tab.context.browser, [], [])
    try:
        names["perform"](tab)
    except Exception as error:
        error.add_note(source.partition("def perform")[2].partition("\n\n\n")[0])
        raise
    finally:
        devtools.detach()
        expect.set_options(timeout=30_000)
    return source


def run_program(source, folder, chromium, *arguments):
    (folder / "task.py").write_text(source, encoding="utf-8")
    command, environment = [sys.executable, folder / "task.py", *arguments], os.environ | {"DUALVCR_CHROMIUM": chromium}
    return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=120, check=False)

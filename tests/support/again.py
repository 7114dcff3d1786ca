"""Doing a recording again: by a rerun, and by its script."""

import os
import subprocess
import sys

from dualvcr.browser.rerun.batch import prepared
from dualvcr.browser.rerun.performing import Conditions, rerun
from dualvcr.browser.rerun.plan import plan_of
from dualvcr.browser.script.program import program


def run_again(episode, tab, *, address=None, task=None, seconds=10, **conditions):
    conditions = Conditions(seconds=seconds, **conditions)
    return rerun(prepared(episode, address, task, conditions.secrets), tab, conditions)


def statuses(result):
    return [step.status for step in result.steps]


def perform_script(episode, tab):
    """In this process, on a page that the test can look at. Gives the source."""
    source, names = program(plan_of(episode)), {"__file__": __file__}
    exec(source, names)
    tab.context.set_default_timeout(30_000)
    try:
        names["perform"](tab)
    except Exception as error:
        error.add_note(source)
        raise
    return source


def run_program(source, folder, chromium, *arguments):
    (folder / "task.py").write_text(source, encoding="utf-8")
    command, environment = [sys.executable, folder / "task.py", *arguments], os.environ | {"DUALVCR_CHROMIUM": chromium}
    return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=120, check=False)

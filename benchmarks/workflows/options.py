"""The command-line options that the live benchmarks share."""

from __future__ import annotations

import signal
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable
from pathlib import Path

from benchmarks.workflows.app import App
from benchmarks.workflows.apps import GROUPS
from benchmarks.workflows.hosting import CACHE

_APPS = {app.name: app for group in GROUPS.values() for app in group}


def add_task_options(parser: ArgumentParser, out: str) -> None:
    """Add the options that choose apps and tasks, and the file for the results."""
    parser.add_argument("--apps", nargs="+", choices=[*GROUPS, *_APPS], default=["development"])
    parser.add_argument("--task", default="", metavar="SUBSTRING", help="of a task's name")
    parser.add_argument("--out", type=Path, default=out, help="gets a JSON line for each run")


def parse_options(parser: ArgumentParser) -> Namespace:
    """Add `--cache` and parse the command line. From then on, SIGTERM stops the served app as Ctrl-C does."""
    parser.add_argument("--cache", type=Path, default=CACHE, help="keeps the apps and the recordings")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    return parser.parse_args()


def apps_named(names: Iterable[str]) -> list[App]:
    """Return the apps with these names or in these groups, each once."""
    return list({app.name: app for name in names for app in GROUPS.get(name) or [_APPS[name]]}.values())

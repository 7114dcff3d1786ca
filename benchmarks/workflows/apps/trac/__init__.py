"""Trac, a project's tickets, roadmap and wiki, used in German. It has no login."""

from benchmarks.workflows.app import App
from benchmarks.workflows.apps.trac.server import SERVER
from benchmarks.workflows.apps.trac.tasks import TASKS

APP = App("trac", SERVER, TASKS)

"""Roundup, an issue tracker with classic forms."""

from benchmarks.workflows.app import App
from benchmarks.workflows.apps.roundup.server import SERVER
from benchmarks.workflows.apps.roundup.tasks import TASKS, sign_in

APP = App("roundup", SERVER, TASKS, sign_in)

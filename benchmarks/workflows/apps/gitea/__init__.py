"""Gitea, a code forge whose pages have scripted dropdowns, modals and forms."""

from benchmarks.workflows.app import App
from benchmarks.workflows.apps.gitea.server import SERVER
from benchmarks.workflows.apps.gitea.tasks import TASKS, sign_in

APP = App("gitea", SERVER, TASKS, sign_in)

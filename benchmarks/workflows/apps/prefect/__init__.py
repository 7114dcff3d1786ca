"""Prefect's server, a heavy single-page app in React."""

from benchmarks.workflows.app import App
from benchmarks.workflows.apps.prefect.server import SERVER
from benchmarks.workflows.apps.prefect.tasks import TASKS, sign_in

APP = App("prefect", SERVER, TASKS, sign_in)

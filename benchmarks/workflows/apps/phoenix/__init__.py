"""Arize Phoenix, a single-page app for the traces, datasets and prompts of language models. It is set aside."""

from benchmarks.workflows.app import App
from benchmarks.workflows.apps.phoenix.server import SERVER
from benchmarks.workflows.apps.phoenix.tasks import TASKS, sign_in

APP = App("phoenix", SERVER, TASKS, sign_in)

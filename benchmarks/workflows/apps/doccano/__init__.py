"""doccano, a single-page app in which teams label texts."""

from benchmarks.workflows.app import App
from benchmarks.workflows.apps.doccano.server import SERVER
from benchmarks.workflows.apps.doccano.tasks import TASKS, sign_in

APP = App("doccano", SERVER, TASKS, sign_in)

"""Label Studio, a single-page app in which teams annotate data. It is set aside."""

from benchmarks.workflows.app import App
from benchmarks.workflows.apps.label_studio.server import SERVER
from benchmarks.workflows.apps.label_studio.tasks import TASKS, sign_in

APP = App("label-studio", SERVER, TASKS, sign_in)

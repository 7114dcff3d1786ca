"""pretalx, which organizes a conference's talks on server-rendered pages, used in Spanish."""

from benchmarks.workflows.app import App
from benchmarks.workflows.apps.pretalx.server import SERVER
from benchmarks.workflows.apps.pretalx.tasks import TASKS, sign_in

APP = App("pretalx", SERVER, TASKS, sign_in)

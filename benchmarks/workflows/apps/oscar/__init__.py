"""Oscar, a web shop whose dashboard has server-rendered pages, used in Italian. It is set aside."""

from benchmarks.workflows.app import App
from benchmarks.workflows.apps.oscar.server import SERVER
from benchmarks.workflows.apps.oscar.tasks import TASKS, sign_in

APP = App("oscar", SERVER, TASKS, sign_in)

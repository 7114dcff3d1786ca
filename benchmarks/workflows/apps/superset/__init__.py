"""Apache Superset, a heavy single-page app in React for charts and dashboards."""

from benchmarks.workflows.app import App
from benchmarks.workflows.apps.superset.server import SERVER
from benchmarks.workflows.apps.superset.tasks import TASKS, sign_in

APP = App("superset", SERVER, TASKS, sign_in)

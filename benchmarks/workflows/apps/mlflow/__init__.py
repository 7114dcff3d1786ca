"""MLflow's tracking server, a heavy single-page app in React. It has no login."""

from benchmarks.workflows.app import App
from benchmarks.workflows.apps.mlflow.server import SERVER
from benchmarks.workflows.apps.mlflow.tasks import TASKS

APP = App("mlflow", SERVER, TASKS)

"""Airflow, a scheduler of data pipelines, whose interface is a heavy single-page app."""

from benchmarks.workflows.app import App
from benchmarks.workflows.apps.airflow.server import SERVER
from benchmarks.workflows.apps.airflow.tasks import TASKS, sign_in

APP = App("airflow", SERVER, TASKS, sign_in)

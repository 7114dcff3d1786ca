"""Django's admin for a small shop. The server renders it page by page."""

from benchmarks.workflows.app import App
from benchmarks.workflows.apps.django_admin.server import SERVER
from benchmarks.workflows.apps.django_admin.tasks import TASKS, sign_in

APP = App("django-admin", SERVER, TASKS, sign_in)

"""Wagtail, a content management system whose pages have scripted menus and pickers."""

from benchmarks.workflows.app import App
from benchmarks.workflows.apps.wagtail.server import SERVER
from benchmarks.workflows.apps.wagtail.tasks import TASKS, sign_in

APP = App("wagtail", SERVER, TASKS, sign_in)

"""I Hate Money, a shared budget, used in French."""

from benchmarks.workflows.app import App
from benchmarks.workflows.apps.ihatemoney.server import SERVER
from benchmarks.workflows.apps.ihatemoney.tasks import TASKS, sign_in

APP = App("ihatemoney", SERVER, TASKS, sign_in)

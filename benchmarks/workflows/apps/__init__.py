"""The apps. Each folder has `server.py`, which installs and seeds its app, and `tasks.py`."""

from benchmarks.workflows.apps import django_admin, gitea, mlflow

GROUPS = {
    "development": (django_admin.APP, gitea.APP, mlflow.APP),
}

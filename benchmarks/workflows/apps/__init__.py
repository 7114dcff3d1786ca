"""The apps. Each folder has `server.py`, which installs and seeds its app, and `tasks.py`.

Whoever works on the product should neither read the tasks of the apps that are set aside, nor debug with them.
"""

from benchmarks.workflows.apps import django_admin, gitea, ihatemoney, mlflow, prefect, roundup, superset, trac, wagtail

GROUPS = {
    "development": (django_admin.APP, gitea.APP, mlflow.APP, roundup.APP, ihatemoney.APP, prefect.APP),
    "set-aside": (trac.APP, wagtail.APP, superset.APP),
}

"""The apps. Each folder has `server.py`, which installs and seeds its app, and `tasks.py`.

Whoever works on the product should neither read the tasks of the apps that are set aside, nor debug with them.
"""

from benchmarks.workflows.apps import (
    airflow,
    django_admin,
    doccano,
    gitea,
    ihatemoney,
    label_studio,
    mlflow,
    oscar,
    phoenix,
    prefect,
    pretalx,
    roundup,
    superset,
    trac,
    wagtail,
)

GROUPS = {
    "development": (
        *(django_admin.APP, gitea.APP, mlflow.APP, roundup.APP, ihatemoney.APP, prefect.APP),
        *(trac.APP, wagtail.APP, superset.APP, airflow.APP, doccano.APP, pretalx.APP),
    ),
    "set-aside": (phoenix.APP, label_studio.APP, oscar.APP),
}

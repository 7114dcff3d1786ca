"""Installing and seeding doccano."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from itertools import cycle
from typing import Any

from benchmarks.workflows.hosting import HOST, PASSWORD, Server, Site
from benchmarks.workflows.installing import Packages
from benchmarks.workflows.judging import Storage

_PORT = 18711
_PINS = (
    "doccano==1.8.4",
    # doccano does not start with the latest of these.
    *("marshmallow==3.26.1", "numpy==1.26.4", "setuptools==80.9.0"),
)
_SETTINGS = '''
import sys

import backend

sys.path.extend(backend.__path__)

from config.settings.production import *

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
MIDDLEWARE.append("settings.stay_local")


def stay_local(respond):
    """Keep the browser from reaching other hosts, since the pages come with YouTube's player and Google Analytics."""

    def middleware(request):
        response = respond(request)
        response["Content-Security-Policy"] = "default-src 'self' 'unsafe-inline' 'unsafe-eval' blob: data:"
        return response

    return middleware
'''
_PEOPLE = ("alba", "dmitri", "hana", "hanan", "kofi", "leila", "mateo", "sunniva")
_TEAM = ("dmitri", "kofi", "leila")
_ROLES = ("annotator", "annotation_approver", "project_admin")
_PROJECTS = {
    "App reviews": ("Bug report", "Crash", "Feature request", "Praise", "Pricing", "Spam"),
    "Hotel feedback": ("Breakfast", "Cleanliness", "Location", "Noise", "Parking", "Staff"),
    "Job adverts": ("Contract", "Full time", "Internship", "Part time", "Remote"),
    "News headlines": ("Business", "Culture", "Other", "Politics", "Science", "Sport"),
    "Support emails": ("Billing", "Delivery", "Login", "Other", "Refund", "Refund status", "Spam"),
}
_DOCUMENTS_PER_PROJECT = (14, 23, 8, 31, 17)


def _prepare(site: Site) -> None:
    (site.data / "settings.py").write_text(_SETTINGS, encoding="utf-8")
    site.run("django-admin", "migrate")
    site.run("django-admin", "create_roles")
    account = ("--username=admin", f"--password={PASSWORD}", "--email=admin@example.org")
    site.run("django-admin", "create_admin", "--noinput", *account)
    people = f"from django.contrib.auth.models import User; [*map(User.objects.create_user, {_PEOPLE})]"
    site.run("django-admin", "shell", f"--command={people}")


def _add_project(call: Callable[..., Any], name: str) -> str:
    """Add a project with its labels, and return its path in the API."""
    kind = {"project_type": "DocumentClassification", "resourcetype": "TextClassificationProject"}
    project = call("/v1/projects", {"name": name, "description": f"{name}, sorted by topic", **kind})
    path = f"/v1/projects/{project['id']}"
    for label in _PROJECTS[name]:
        call(f"{path}/category-types", {"text": label, "background_color": "#1565C0"})
    return path


def _populate(site: Site) -> None:
    login = site.call("/v1/auth/login/", {"username": "admin", "password": PASSWORD})
    call = partial(site.call, authorization=f"Token {login['key']}")
    users = {user["username"]: user["id"] for user in call("/v1/users")}
    role_ids = {role["name"]: role["id"] for role in call("/v1/roles")}
    roles = cycle((*_ROLES, _ROLES[0]))
    for name, documents in zip(_PROJECTS, _DOCUMENTS_PER_PROJECT, strict=True):
        path = _add_project(call, name)
        for member in _TEAM:
            call(f"{path}/members", {"user": users[member], "role": role_ids[next(roles)]})
        for number in range(1, documents + 1):
            call(f"{path}/examples", {"text": f"{name}, sample {number}"})


SERVER = Server(
    Packages("pypi", _PINS),
    _PORT,
    ["django-admin", "runserver", "--noreload", f"{HOST}:{_PORT}"],
    Storage(
        "doccano.db",
        ignored=[
            *("django_session.*", "authtoken_token.*", "*.id", "*_at", "*.last_login", "*.polymorphic_ctype_id"),
            "label_types_categorytype.*_color",  # The form suggests a color at random.
        ],
        references={
            "*.project*_id": "SELECT id, name FROM projects_project",
            "*.role_id": "SELECT id, name FROM roles_role",
            **dict.fromkeys(["*.user_id", "*.created_by_id"], "SELECT id, username FROM auth_user"),
        },
    ),
    start_path="/auth",
    variables={
        "PYTHONPATH": "{data}",
        "DJANGO_SETTINGS_MODULE": "settings",
        "DATABASE_URL": "sqlite:///{data}/doccano.db",
        "DEBUG": "False",
        "STANDALONE": "True",
    },
    prepare=_prepare,
    populate=_populate,
)

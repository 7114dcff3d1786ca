"""Installing and seeding Label Studio."""

from __future__ import annotations

import json
from collections.abc import Sequence
from itertools import cycle, islice, product
from typing import NamedTuple

from benchmarks.workflows.hosting import HOST, PASSWORD, Server, Site
from benchmarks.workflows.installing import Packages
from benchmarks.workflows.judging import Row, Storage

_PORT = 18714
_SETTINGS = '''
import sys

import label_studio

sys.path.extend(label_studio.__path__)

from core.settings.base import *  # The next module reads these settings while it is being imported.
from core.settings.label_studio import *

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
MIDDLEWARE.insert(0, "settings.stay_local")


def stay_local(respond):
    """Keep the pages from reaching Google Analytics and Sentry, and the server from fetching its tips."""
    from django.http import JsonResponse

    def middleware(request):
        response = JsonResponse({}, status=404) if request.path.startswith("/heidi-tips") else respond(request)
        response["Content-Security-Policy"] = "default-src 'self' 'unsafe-inline' 'unsafe-eval' blob: data:"
        return response

    return middleware
'''
_LOAD_SEED = """
import json
from pathlib import Path

import django

django.setup()

from django.core.management import call_command
from organizations.models import Organization
from projects.models import Project
from tasks.models import Task
from users.models import User

call_command("migrate")
seed = json.loads(Path("seed.json").read_text(encoding="utf-8"))
account = User.objects.create_user(**seed["account"])
account.active_organization = organization = Organization.create_organization(created_by=account, title="Data team")
account.save()
for fields in seed["projects"]:
    rows = fields.pop("rows")
    project = Project.objects.create(**fields, created_by=account, organization=organization)
    for number, row in enumerate(rows, start=1):
        Task.objects.create(project=project, data=row, inner_id=number)
"""
_INTERFACE = """<View>
  <Text name="text" value="$text"/>
  <Choices name="label" toName="text" choice="single">
{choices}
  </Choices>
</View>"""


class Project(NamedTuple):
    prefix: str
    """Begins the references of its tasks, whose numbers start at 101."""
    tasks: int
    choices: Sequence[str]


PROJECTS = {
    "Chat intents": Project("CH", 19, ("Cancel", "Complaint", "Question")),
    "Courier notes": Project("CN", 12, ("Damaged", "Delayed", "Delivered")),
    "Forum moderation": Project("FM", 23, ("Allowed", "Off topic", "Spam")),
    "Product reviews": Project("PR", 27, ("Positive", "Neutral", "Negative")),
    "Product reviews 2024": Project("PA", 16, ("Positive", "Neutral", "Negative")),
    "Returns desk": Project("RD", 14, ("Exchange", "Refund", "Repair")),
    "Survey comments": Project("SC", 21, ("Price", "Quality", "Service")),
}
_MARKUP_WITHOUT_SPACES = "SELECT label_config, replace(replace(label_config, ' ', ''), char(10), '') FROM project"
_THINGS = ("kettle", "backpack", "desk lamp", "rain jacket", "keyboard", "tent", "blender")
_REMARKS = ("came two days late", "works as promised", "broke after a week", "is smaller than I thought")
_AUTHORS = (
    *("Aiko Mori", "Ben Carter", "Carla Duarte", "Deniz Kaya", "Eva Lindgren", "Femi Adeyemi", "Gil Peretz"),
    *("Hugo Marchand", "Ines Rocha", "Jon Halvorsen", "Kavya Rao"),
)


def interface(choices: Sequence[str]) -> str:
    """Return the markup of a labeling interface that offers these choices."""
    return _INTERFACE.format(choices="\n".join(f'    <Choice value="{choice}"/>' for choice in choices))


def _projects() -> list[Row]:
    texts = cycle(f"The {thing} {remark}." for remark, thing in product(_REMARKS, _THINGS))
    authors = cycle(_AUTHORS)
    return [
        {
            "title": title,
            "description": f"{title}, sorted by topic",
            "label_config": interface(choices),
            "rows": [
                {"reference": f"{prefix}-{number}", "author": next(authors), "text": text}
                for number, text in enumerate(islice(texts, count), start=101)
            ],
        }
        for title, (prefix, count, choices) in PROJECTS.items()
    ]


def _prepare(site: Site) -> None:
    seed = {"account": {"email": "admin@example.org", "password": PASSWORD}, "projects": _projects()}
    (site.data / "seed.json").write_text(json.dumps(seed), encoding="utf-8")
    (site.data / "settings.py").write_text(_SETTINGS, encoding="utf-8")
    site.run("python", "-c", _LOAD_SEED)


SERVER = Server(
    Packages("pypi", ["label-studio==1.23.2"]),
    _PORT,
    ["django-admin", "runserver", "--noreload", f"{HOST}:{_PORT}"],
    Storage(
        "label_studio.sqlite3",
        ignored=[
            *("*.id", "*_at", "*.last_login", "*.last_activity", "*.updated_by_id", "project.token"),
            *("task_completion.lead_time", "task_completion.unique_id", "tasks_tasklock.*"),
            *("data_manager_*", "session_policy_*"),  # Looking at a project adds rows there.
            # These follow from the tasks and the labeling interface.
            *("projects_projectsummary.*", "project.control_weights", "project.parsed_label_config", "project.*_hash"),
        ],
        references={
            "*.project_id": "SELECT id, title FROM project",
            "*.task_id": "SELECT id, json_extract(data, '$.reference') FROM task",
            "*_by_id": "SELECT id, email FROM htx_user",
            "task_completion.result": "SELECT result, json_extract(result, '$[0].value.choices') FROM task_completion",
            "project.label_config": _MARKUP_WITHOUT_SPACES,
        },
    ),
    start_path="/user/login/",
    variables={
        "PYTHONPATH": "{data}",
        "DJANGO_SETTINGS_MODULE": "settings",
        "LABEL_STUDIO_BASE_DATA_DIR": "{data}",
        "COLLECT_ANALYTICS": "false",
        "LATEST_VERSION_CHECK": "false",
        "SENTRY_DSN": "",
        "FRONTEND_SENTRY_DSN": "",
    },
    prepare=_prepare,
)

"""Installing and seeding Wagtail."""

from __future__ import annotations

import json
import os
from datetime import date, timedelta
from itertools import cycle
from pathlib import Path

from benchmarks.workflows.hosting import HOST, PASSWORD, Server, Site
from benchmarks.workflows.installing import Packages
from benchmarks.workflows.judging import Storage

_PORT = 18709
_VENUES = {"Boathouse": 85, "Courtyard": 210, "Gallery": 60, "Main Hall": 480, "Studio": 120, "Studio Two": 45}
_EVENTS = (
    *("Baroque by Candlelight", "Children's Puppet Show", "Comedy Night", "Craft Fair", "Film Club", "Folk Session"),
    *("Jazz Brunch", "Life Drawing", "Open Mic", "Open Mic Final", "Poetry Slam", "Pottery Taster", "Silent Disco"),
    *("Swing Dance Class", "Youth Orchestra"),
)
_REDIRECTS = {
    "/box-office": "https://tickets.example.org/",
    "/donate": "https://giving.example.org/harbour",
    "/festival": "https://festival.example.org/",
    "/festival-2024": "https://archive.example.org/2024",
    "/jobs": "https://careers.example.org/arts",
    "/newsletter": "https://mail.example.org/join",
    "/old-cafe": "https://cafe.example.org/",
    "/survey": "https://forms.example.org/visit",
}
_GROUPS = ("Box office", "Education", "Marketing", "Volunteers")
_PEOPLE = ("Amir Saleh", "Beth Nolan", "Colin Frost", "Jo Harper", "Joanna Price", "Mei Wong", "Ravi Menon")


def _prepare(site: Site) -> None:
    events = [
        (title, str(date(2027, 3, 2) + timedelta(days=5 * place)), venue)
        for place, (title, venue) in enumerate(zip(_EVENTS, cycle(_VENUES)))
    ]
    seed = {"venues": _VENUES, "events": events, "redirects": _REDIRECTS, "groups": _GROUPS, "people": _PEOPLE}
    (site.data / "seed.json").write_text(json.dumps(seed), encoding="utf-8")
    (site.data / "generated_migrations").mkdir()
    (site.data / "generated_migrations/__init__.py").touch()
    site.run("django-admin", "makemigrations", "arts_centre")
    site.run("django-admin", "migrate")
    site.run("django-admin", "createsuperuser", "--no-input", "--username=admin", "--email=admin@example.org")
    site.run("django-admin", "shell", "--command=from arts_centre.seed import load; load()")


SERVER = Server(
    Packages("pypi", ["wagtail==8.0.1", "django==5.2.20"]),
    _PORT,
    ["django-admin", "runserver", "--noreload", "--insecure", f"{HOST}:{_PORT}"],
    Storage(
        "site.db",
        ignored=[
            *("django_session.*", "wagtailsearch_*", "wagtailadmin_*", "wagtailusers_userprofile.*"),
            *("wagtailcore_*logentry.*", "wagtailcore_referenceindex.*", "wagtailcore_pagesubscription.*"),
            "wagtailcore_revision.*",  # A page's `has_unpublished_changes` tells of a draft.
            *("*.id", "*_at", "*.last_login", "*_revision_id", "*.translation_key", "*.content_type_id"),
            *(f"wagtailcore_page.{column}" for column in ("path", "depth", "numchild", "url_path", "locale_id")),
        ],
        references={
            "*.page_ptr_id": "SELECT id, title FROM wagtailcore_page",
            "*.venue_id": "SELECT id, name FROM arts_centre_venue",
            "*.group_id": "SELECT id, name FROM auth_group",
            "*.user_id": "SELECT id, first_name || ' ' || last_name FROM auth_user",
            "*.owner_id": "SELECT id, username FROM auth_user",
        },
    ),
    start_path="/admin/login/",
    variables={
        "PYTHONPATH": os.pathsep.join(["{data}", str(Path(__file__).parent)]),
        "DJANGO_SETTINGS_MODULE": "arts_centre.settings",
        "DJANGO_SUPERUSER_PASSWORD": PASSWORD,
    },
    prepare=_prepare,
)

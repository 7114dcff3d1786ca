"""Installing and seeding pretalx."""

from __future__ import annotations

import json
from itertools import cycle, product

from benchmarks.workflows.hosting import HOST, PASSWORD, Server, Site
from benchmarks.workflows.installing import Packages
from benchmarks.workflows.judging import Storage

_PORT = 18712
_SETTINGS = """
from pretalx.settings import *

EMAIL_BACKEND = "django.core.mail.backends.dummy.EmailBackend"
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
LANGUAGES = [("es", "Español")]  # The login page would follow the browser's language.
LOCALE_PATHS = [DATA_DIR / "locale"]
STORAGES["staticfiles"] = {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"}
WHITENOISE_USE_FINDERS = True
"""
_COMPILE_TRANSLATION = """
from importlib.resources import files
from pathlib import Path

from babel.messages import mofile, pofile

folder = Path("locale/es/LC_MESSAGES")
folder.mkdir(parents=True)
with (files("pretalx") / folder / "django.po").open("rb") as source, (folder / "django.mo").open("wb") as target:
    mofile.write_mo(target, pofile.read_po(source))
"""
"""pretalx ships its translations uncompiled, and its own command for them needs gettext."""
_LOAD_SEED = """
import json
from datetime import date
from pathlib import Path

import django

django.setup()

from django.utils import translation
from django_scopes import scopes_disabled
from pretalx.common.models.settings import GlobalSettings
from pretalx.event.models import Event
from pretalx.event.utils import create_organiser_with_team
from pretalx.person.models import SpeakerProfile, User

seed = json.loads(Path("seed.json").read_text(encoding="utf-8"))
GlobalSettings().settings.update_check_enabled = False
GlobalSettings().settings.update_check_ack = True
with scopes_disabled(), translation.override("es"):
    account = User.objects.create_user(**seed["account"], locale="es")
    organiser, team = create_organiser_with_team(name="Asociación Faro", slug="faro", users=[account])
    team.all_events = team.can_change_event_settings = team.can_change_submissions = True
    team.save()
    event = Event.objects.create(
        name="Jornadas del Faro", slug="jornadas", organiser=organiser, email="jornadas@example.org",
        date_from=date(2035, 5, 17), date_to=date(2035, 5, 18),
        locale="es", locale_array="es", content_locale_array="es",
    )
    event.submission_types.update(name="Charla")
    for place, (name, capacity) in enumerate(seed["rooms"].items()):
        event.rooms.create(name=name, capacity=capacity, position=place)
    for place, name in enumerate(seed["tracks"]):
        event.tracks.create(name=name, color="#1565c0", position=place)
    for name, minutes in seed["types"].items():
        event.submission_types.create(name=name, default_duration=minutes)
    for name in seed["tags"]:
        event.tags.create(tag=name, color="#2e7d32")
    for place, name in enumerate(seed["speakers"]):
        speaker = User.objects.create_user(name=name, email=f"ponente{place}@example.org", locale="es")
        SpeakerProfile.objects.create(user=speaker, event=event)
    for title, speaker, track in seed["proposals"]:
        proposal = event.submissions.create(
            title=title, abstract=f"{title}, con ejemplos.", content_locale="es",
            submission_type=event.cfp.default_type, track=event.tracks.get(position=seed["tracks"].index(track)),
        )
        proposal.speakers.add(User.objects.get(name=speaker))
"""
_ROOMS = {"Auditorio": 320, "Aula 1": 45, "Aula 12": 28, "Biblioteca": 60, "Claustro": 150, "Sala Mirador": 85}
_TRACKS = ("Comunidad", "Datos", "Infraestructura", "Seguridad", "Web")
_TYPES = {"Charla relámpago": 5, "Mesa redonda": 60, "Taller": 120, "Taller infantil": 45, "Tutoría": 20}
_TAGS = ("avanzado", "grabar", "inicial", "patrocinada", "remoto", "reserva", "subtitular")
_SPEAKERS = (
    *("Andrés Molina", "Begoña Ruiz", "Carmen Vidal", "Diego Serrano", "Elena Pardo", "Iñaki Urrutia"),
    "Marta Quiroga",
)
_SUBJECTS = ("Copias de seguridad", "Mapas abiertos", "Pruebas automáticas", "Accesibilidad", "Bases de datos")
_ANGLES = ("desde cero", "en equipos pequeños", "sin presupuesto", "a gran escala")
_TRANSLATED = (
    *(("schedule_room", column) for column in ("name", "description", "speaker_info")),
    ("submission_submissiontype", "name"),
)
"""A form saves these columns as JSON, with a text for each language."""
_SPANISH = "SELECT {column}, json_extract({column}, '$.es') FROM {table} WHERE json_valid({column})"


def _prepare(site: Site) -> None:
    titles = (f"{subject} {angle}" for subject, angle in product(_SUBJECTS, _ANGLES))
    seed = {
        "account": {"name": "Lucía Ferrer", "email": "lucia@example.org", "password": PASSWORD},
        "rooms": _ROOMS,
        "tracks": _TRACKS,
        "types": _TYPES,
        "tags": _TAGS,
        "speakers": _SPEAKERS,
        "proposals": list(zip(titles, cycle(_SPEAKERS), cycle(_TRACKS))),
    }
    (site.data / "seed.json").write_text(json.dumps(seed), encoding="utf-8")
    (site.data / "settings.py").write_text(_SETTINGS, encoding="utf-8")
    (site.data / "pretalx.cfg").touch()
    site.run("python", "-c", _COMPILE_TRANSLATION)
    site.run("django-admin", "migrate")
    site.run("python", "-c", _LOAD_SEED)


SERVER = Server(
    # Later releases of pretalx need Python 3.12.
    Packages("pypi", ["pretalx==2025.2.2", "babel==2.18.0"]),
    _PORT,
    ["django-admin", "runserver", "--noreload", "--nostatic", f"{HOST}:{_PORT}"],
    Storage(
        "db.sqlite3",
        ignored=[
            *("django_session.*", "common_activitylog.*", "*.id", "*.created", "*.updated", "*.last_login"),
            "person_usereventpreferences.*",  # Looking at any table adds a row there.
            "common_globalsettings_*",  # The site makes up its identifier when a page first needs it.
        ],
        references={
            "*.event_id": "SELECT id, slug FROM event_event",
            "*.submission_id": "SELECT id, title FROM submission_submission",
            "*.tag_id": "SELECT id, tag FROM submission_tag",
            **{f"{table}.{column}": _SPANISH.format(table=table, column=column) for table, column in _TRANSLATED},
        },
    ),
    start_path="/orga/login/",
    variables={
        "PYTHONPATH": "{data}",
        "DJANGO_SETTINGS_MODULE": "settings",
        "PRETALX_CONFIG_FILE": "{data}/pretalx.cfg",
        "PRETALX_DATA_DIR": "{data}",
        "PRETALX_DEBUG": "False",
        "PRETALX_LANGUAGE_CODE": "es",
        "PRETALX_SITE_URL": f"http://{HOST}:{_PORT}",
    },
    prepare=_prepare,
)

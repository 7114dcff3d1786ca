"""Installing and seeding I Hate Money."""

from __future__ import annotations

from base64 import b64encode
from functools import partial

from benchmarks.workflows.hosting import HOST, PASSWORD, Server, Site
from benchmarks.workflows.installing import Packages
from benchmarks.workflows.judging import Storage

PROJECT = "coloc"

_PORT = 18705
_SETTINGS = """
SQLALCHEMY_DATABASE_URI = {database!r}
SECRET_KEY = "benchmark"
SESSION_COOKIE_SECURE = False
SUPPORTED_LANGUAGES = ["fr"]
BABEL_DEFAULT_LOCALE = "fr"
ACTIVATE_DEMO_PROJECT = False
MAIL_SUPPRESS_SEND = True
RATELIMIT_ENABLED = False
PASSWORD_HASH_METHOD = "pbkdf2:sha256:1000"
"""
_PAYERS = ("Amélie", "Benoît", "Chloé", "Jean", "Jean-Luc", "Noémie")
_GUESTS = ("Gaëlle", "Théo", "Zoé")
"""These have no part in any bill."""
_BILLS = (
    *("Loyer de mars", "Loyer d'avril", "Électricité", "Internet", "Courses", "Courses du marché", "Pizzas", "Lessive"),
    *("Assurance habitation", "Ampoules", "Café", "Plombier", "Cinéma", "Pot de crémaillère", "Gaz", "Aspirateur"),
)


def _prepare(site: Site) -> None:
    settings = _SETTINGS.format(database=f"sqlite:///{site.data / 'budget.db'}")
    (site.data / "settings.cfg").write_text(settings, encoding="utf-8")


def _populate(site: Site) -> None:
    project = {"id": PROJECT, "name": "Coloc des Lilas", "password": PASSWORD, "contact_email": "coloc@example.org"}
    site.call("/api/projects", project)
    call = partial(site.call, authorization=f"Basic {b64encode(f'{PROJECT}:{PASSWORD}'.encode()).decode()}")
    members = [call(f"/api/projects/{PROJECT}/members", {"name": name}) for name in (*_PAYERS, *_GUESTS)]
    payers = members[: len(_PAYERS)]
    for place, what in enumerate(_BILLS):
        bill = {"what": what, "date": f"2026-04-{place + 1:02}", "amount": str(18 + place * 29 % 97)}
        call(f"/api/projects/{PROJECT}/bills", {**bill, "payer": payers[place % len(payers)], "payed_for": payers})


SERVER = Server(
    Packages("pypi", ["ihatemoney==7.2.1"]),
    _PORT,
    ["flask", "--app=ihatemoney.wsgi", "run", f"--host={HOST}", f"--port={_PORT}"],
    Storage(
        "budget.db",
        ignored=["*_version.*", "transaction.*", "bill.id", "person.id", "bill.creation_date", "bill.converted_amount"],
        references={
            "*.bill_id": "SELECT id, what FROM bill",
            **dict.fromkeys(["*.payer_id", "*.person_id"], "SELECT id, name FROM person"),
        },
    ),
    variables={"IHATEMONEY_SETTINGS_FILE_PATH": "{data}/settings.cfg"},
    prepare=_prepare,
    populate=_populate,
)

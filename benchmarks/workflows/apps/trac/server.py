"""Installing and seeding Trac."""

from __future__ import annotations

import sqlite3
from contextlib import closing
from itertools import product

from benchmarks.workflows.hosting import HOST, Server, Site
from benchmarks.workflows.installing import Packages
from benchmarks.workflows.judging import Storage

_PORT = 18707
_DATABASE = "projekt/db/trac.db"
_SETTINGS = """
[trac]
default_language = de
[notification]
smtp_enabled = false
"""
_CREATED = 1_775_000_000_000_000
"""Trac counts microseconds since 1970."""
_PEOPLE = ("anke", "bernd", "claudia", "dirk", "elif", "florian", "gesine")
_COMPONENTS = ("Buchhaltung", "Kasse", "Lager", "Onlineshop", "Versand")
_UNUSED_COMPONENTS = ("Altsystem", "Fax", "Faxarchiv", "Gästebuch")
_MILESTONES = ("Frühjahrsupdate", "Inventur", "Sommerrelease", "Weihnachtsgeschäft")
_VERSIONS = ("3.0", "3.1")
_TYPES = ("Fehler", "Aufgabe", "Verbesserung")
_PRIORITIES = ("blockierend", "kritisch", "hoch", "normal", "niedrig")
_RESOLUTIONS = ("behoben", "ungültig", "abgelehnt", "Duplikat", "nicht reproduzierbar")
_PARTS = ("Rechnungsdruck", "Artikelsuche", "Kundenimport", "Tagesabschluss", "Etikettendruck", "Bestandsliste")
_FAULTS = ("ist zu langsam", "bricht ab", "zeigt Umlaute falsch an", "ignoriert den Filter")
_TICKETS_PER_MILESTONE = (9, 3, 7, 5)


def _insert(database: sqlite3.Connection, table: str, **row: object) -> None:
    database.execute(f"INSERT INTO {table} ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})", [*row.values()])


def _replace_choices(database: sqlite3.Connection) -> None:
    """Put German choices in place of the English ones with which a project begins."""
    for table in ("component", "milestone", "version", "enum"):
        database.execute(f"DELETE FROM {table}")
    for name in (*_COMPONENTS, *_UNUSED_COMPONENTS):
        _insert(database, "component", name=name)
    for name in _MILESTONES:
        _insert(database, "milestone", name=name, due=0, completed=0)
    for name in _VERSIONS:
        _insert(database, "version", name=name, time=0)
    for kind, names in (("ticket_type", _TYPES), ("priority", _PRIORITIES), ("resolution", _RESOLUTIONS)):
        for rank, name in enumerate(names, start=1):
            _insert(database, "enum", type=kind, name=name, value=rank)


def _add_tickets(database: sqlite3.Connection) -> None:
    milestones = [name for name, count in zip(_MILESTONES, _TICKETS_PER_MILESTONE, strict=True) for _ in range(count)]
    for place, (part, fault) in enumerate(product(_PARTS, _FAULTS)):
        _insert(
            database,
            "ticket",
            summary=f"{part} {fault}",
            type=_TYPES[0],
            status="assigned",
            component=_COMPONENTS[place % len(_COMPONENTS)],
            priority=_PRIORITIES[2 + place % 3],
            milestone=milestones[place],
            owner=_PEOPLE[place % len(_PEOPLE)],
            reporter=_PEOPLE[(place + 3) % len(_PEOPLE)],
            time=_CREATED,
            changetime=_CREATED,
            **dict.fromkeys(["cc", "description", "keywords", "version"], ""),
        )


def _prepare(site: Site) -> None:
    (site.data / "settings.ini").write_text(_SETTINGS, encoding="utf-8")
    site.run("trac-admin", "projekt", "initenv", "Warenwirtschaft", "sqlite:db/trac.db", "--config=settings.ini")
    # Trac leaves the login to the web server, so it has no form for it.
    site.run("trac-admin", "projekt", "permission", "add", "anonymous", "TRAC_ADMIN")
    for name, value in (("type", _TYPES[0]), ("priority", "normal"), ("resolution", _RESOLUTIONS[0])):
        site.run("trac-admin", "projekt", "config", "set", "ticket", f"default_{name}", value)
    with closing(sqlite3.connect(site.data / _DATABASE)) as database, database:
        _replace_choices(database)
        _add_tickets(database)


SERVER = Server(
    # Trac imports `pkg_resources`, which later releases of setuptools lack.
    Packages("pypi", ["trac==1.6", "babel==2.18.0", "setuptools==80.9.0"]),
    _PORT,
    ["tracd", "--single-env", f"--hostname={HOST}", f"--port={_PORT}", "projekt"],
    Storage(
        _DATABASE,
        ignored=["session*", "cache.*", "auth_cookie.*", "ticket*.time", "*.changetime", "version.time"],
        references={
            # Neither the number that a new ticket gets nor the hour at which a milestone is due is judged.
            "ticket.id": f"SELECT id, NULL FROM ticket WHERE id > {sum(_TICKETS_PER_MILESTONE)}",
            "milestone.due": "SELECT due, strftime('%d.%m.%Y', due / 1000000, 'unixepoch') FROM milestone WHERE due",
        },
    ),
    prepare=_prepare,
)

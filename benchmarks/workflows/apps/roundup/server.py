"""Installing and seeding Roundup."""

from __future__ import annotations

import shlex
from collections.abc import Iterator
from itertools import product

from benchmarks.workflows.hosting import HOST, PASSWORD, Server, Site
from benchmarks.workflows.installing import Packages
from benchmarks.workflows.judging import Storage

_PORT = 18706
_ADMIN = ("roundup-admin", "-i", "tracker")
_SETTINGS = (
    f"tracker_web=http://{HOST}:{_PORT}/",
    "tracker_name=Facilities",
    "mail_domain=example.org",
    f"mail_host={HOST}",
    "mail_debug=mail.log",  # Mail is written there, and not sent.
    "web_login_attempts_min=0",
    "password_pbkdf2_default_rounds=1000",
)
_PEOPLE = (
    *("Alma Reyes", "Bruno Keller", "Cora Lind", "Dan Moss", "Dana Moss", "Edith Park", "Felix Adler", "Gwen Shah"),
    *("Henrik Dahl", "Iris Cole", "Jonas Weber", "Kira Sato"),
)
_ASSIGNEES = 5
_KEYWORDS = ("contractor", "electrical", "noise", "recurring", "safety", "warranty")
_THINGS = ("Heating", "Projector", "Door lock", "Ceiling light", "Air vent")
_PLACES = ("room 12", "room 120", "the lobby", "the canteen")
_PRIORITIES = ("bug", "feature", "wish")

ISSUES = len(_THINGS) * len(_PLACES)


def _commands() -> Iterator[list[str]]:
    """Yield the commands of `roundup-admin` that make the seed."""
    logins = [name.split()[0].lower() for name in _PEOPLE]
    for place, (login, name) in enumerate(zip(logins, _PEOPLE, strict=True)):
        contact = [f"address={login}@example.org", f"phone=555-01{17 + place * 7}"]
        yield ["create", "user", f"username={login}", f"realname={name}", "roles=User", *contact]
    for name in _KEYWORDS:
        yield ["create", "keyword", f"name={name}"]
    for place, (thing, where) in enumerate(product(_THINGS, _PLACES)):
        state = [f"priority={_PRIORITIES[place % len(_PRIORITIES)]}", f"assignedto={logins[place % _ASSIGNEES]}"]
        yield ["create", "issue", f"title={thing} in {where}", *state]
    yield ["commit"]


def _prepare(site: Site) -> None:
    site.run(*_ADMIN, "install", "classic", "sqlite", ",".join(_SETTINGS))
    site.run(*_ADMIN, "initialise", PASSWORD)
    (site.data / "seed.txt").write_text("\n".join(map(shlex.join, _commands())) + "\n", encoding="utf-8")
    site.run("sh", "-c", f"{shlex.join(_ADMIN)} < seed.txt")
    (site.data / "tracker/db/files").mkdir(exist_ok=True)


SERVER = Server(
    Packages("pypi", ["roundup==2.6.0", "gunicorn==23.0.0"]),
    _PORT,
    ["gunicorn", f"--bind={HOST}:{_PORT}", "--threads=4", "roundup.cgi.wsgi_handler:RequestDispatcher('tracker')"],
    Storage(
        "tracker/db/db",
        ignored=[
            "*__journal.*",
            "ids.*",
            "msg_recipients.*",  # This logs who was mailed.
            "__*",
            "_user.id",
            "_msg.id",
            "*._activity",
            "*._actor",
            "*._creat*",
            "_msg._date",
            "_msg._messageid",
        ],
        references={
            **dict.fromkeys(["*._assignedto", "*._author", "issue_nosy.linkid"], "SELECT id, _username FROM _user"),
            "*._priority": "SELECT id, _name FROM _priority",
            "*._status": "SELECT id, _name FROM _status",
            "issue_keyword.linkid": "SELECT id, _name FROM _keyword",
            "issue_*.nodeid": "SELECT id, _title FROM _issue",
            "_user.__retired__": "SELECT id, 'yes' FROM _user",
        },
        files="tracker/db/files",
    ),
    prepare=_prepare,
)

"""Options that several commands share."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from dualvcr_replay.errors import UserError

if TYPE_CHECKING:
    from dualvcr_db.store import Store

Db = Annotated[
    str | None,
    Option("--db", metavar="PATH|URL", help="An SQLite file or SQLAlchemy URL. [default: in your data folder]"),
]
ModelName = Annotated[
    str, Option("--model", metavar="NAME", help="lite, lexical, mindact, a checkpoint folder or a Hub id.")
]
Device = Annotated[str | None, Option("--device", metavar="NAME", help="cpu, cuda, cuda:1… [default: a GPU if any]")]
Changes = Annotated[
    list[str] | None, Option("--set", metavar="NAME=VALUE", help="Change a setting, or name a variant. Repeatable.")
]
Seed = Annotated[int, Option(min=0, max=2**32 - 1, help="Seeds all that is drawn at random.")]
Screenshots = Annotated[Path | None, Option(metavar="DIR", help="Mind2Web's raw dump, to take screenshots from.")]
Json = Annotated[bool, Option("--json", help="Print one JSON value and nothing else.")]


def _described(task: str) -> str:
    if not task.strip():
        raise UserError("--task is empty; say what is to be done")
    return task.encode(errors="replace").decode()


TaskText = Annotated[str, Option("--task", metavar="TEXT", callback=_described, help="What is to be done.")]


def open_store(db: str | None, *, create: bool) -> Store:
    from dualvcr.locations import default_database
    from dualvcr_db.store import Store

    return Store(db or default_database(), create=create)

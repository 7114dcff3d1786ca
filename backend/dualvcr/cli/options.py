"""Options that several commands share."""

from __future__ import annotations

import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from dualvcr_replay.errors import UserError
from dualvcr_replay.text.formatting import well_formed

if TYPE_CHECKING:
    from dualvcr_db.sessions.listing import Selection
    from dualvcr_db.store import Store

Db = Annotated[
    str | None,
    Option(
        "--db",
        metavar="PATH|URL",
        envvar="DUALVCR_DB",
        help="An SQLite file or SQLAlchemy URL. [default: in your data folder]",
    ),
]
ModelName = Annotated[
    str,
    Option("--model", metavar="NAME", help="lite, lexical, mindact, alltogether, vlm, a checkpoint, or file.py:Name."),
]
Device = Annotated[str | None, Option("--device", metavar="NAME", help="cpu, cuda, cuda:1… [default: a GPU if any]")]
Changes = Annotated[
    list[str] | None, Option("--set", metavar="NAME=VALUE", help="Change a setting, or name a variant. Repeatable.")
]
Memory = Annotated[
    list[str] | None,
    Option("--memory", metavar="SOURCE", help="Draw on the episodes of a store or a file. Repeatable."),
]
Seed = Annotated[int, Option(min=0, max=2**32 - 1, help="Seeds all that is drawn at random.")]
Screenshots = Annotated[Path | None, Option(metavar="DIR", help="Mind2Web's raw dump, to take screenshots from.")]
Json = Annotated[bool, Option("--json", help="Print one JSON value and nothing else.")]
Headless = Annotated[bool, Option("--headless", help="Show no window.")]
KeepArchive = Annotated[bool, Option("--archive", help="Also keep the site's responses, for `evaluate`.")]
Profile = Annotated[
    Path | None, Option(metavar="DIR", file_okay=False, help="Keep logins and settings in this folder.")
]
UploadFolder = Annotated[
    Path | None,
    Option(
        "--files",
        metavar="DIR",
        envvar="DUALVCR_FILES",
        exists=True,
        file_okay=False,
        help="Where uploads get their files.",
    ),
]
AllowedSites = Annotated[
    list[str] | None, Option("--allow-site", metavar="HOST", help="It may go there too; * for any. Repeatable.")
]
Files = Annotated[list[Path] | None, Argument(metavar="[FILE]...", help="With none, the stored sessions.")]

SessionList = Annotated[
    Path | None,
    Option(
        "--sessions", metavar="FILE", exists=True, dir_okay=False, help="Only the sessions of this JSON list of ids."
    ),
]
Approved = Annotated[bool, Option("--approved", help="Only sessions that a reviewer approved.")]
BlindOnly = Annotated[bool, Option("--blind", help="Only sessions recorded without seeing suggestions.")]
Unfinished = Annotated[bool, Option("--unfinished", help="Also recordings that are still under way.")]
Websites = Annotated[list[str] | None, Option("--website", metavar="NAME", help="Only this website's. Repeatable.")]
Annotators = Annotated[list[str] | None, Option("--annotator", metavar="NAME", help="Only theirs. Repeatable.")]


def _sets(variable: str) -> Callable[[str | None], str | None]:
    """Return a callback that copies a flag into the environment, where neither settings nor reports can pick it up."""

    def copy(value: str | None) -> str | None:
        os.environ.update({variable: value} if value else {})
        return value

    return copy


BaseUrl = Annotated[
    str | None, Option("--base-url", metavar="URL", callback=_sets("OPENAI_BASE_URL"), help="Sets OPENAI_BASE_URL.")
]
ApiKey = Annotated[
    str | None, Option("--api-key", metavar="KEY", callback=_sets("OPENAI_API_KEY"), help="Sets OPENAI_API_KEY.")
]
ChatModel = Annotated[
    str | None, Option("--chat-model", metavar="NAME", callback=_sets("OPENAI_MODEL"), help="Sets OPENAI_MODEL.")
]


def as_text(argument: str | None) -> str | None:
    """Return an argument as well-formed text, since a shell can pass bytes that are not."""
    return argument and well_formed(argument)


def checked_task(task: str | None) -> str | None:
    """Return the text of `--task`. Raise UserError if it is blank."""
    if task is not None and not task.strip():
        raise UserError("--task is empty; say what is to be done")
    return as_text(task)


StartUrl = Annotated[
    str | None, Option("--url", metavar="URL", callback=as_text, help="Start here, as on another host.")
]
StepTimeout = Annotated[
    float, Option("--timeout", min=0.1, max=3600, metavar="SECONDS", help="For each step's element.")
]
TaskText = Annotated[str, Option("--task", metavar="TEXT", callback=checked_task, help="What is to be done.")]


def open_store(db: str | None, *, create: bool) -> Store:
    """Open the store that `--db` names, or else the user's default one."""
    from dualvcr.locations import default_database
    from dualvcr_db.store import Store

    return Store(db or default_database(), create=create)


def selection_of(
    approved: bool, blind: bool, websites: list[str] | None, annotators: list[str] | None, unfinished: bool = False
) -> Selection:
    """Build a selection of sessions from the filters that several commands share."""
    from dualvcr_db.sessions.listing import Selection

    return Selection(
        "approved" if approved else "",
        blind,
        websites=websites or (),
        annotators=annotators or (),
        unfinished=unfinished,
    )


def ids_in(path: Path) -> frozenset[str]:
    """Read the file of `--sessions`."""
    from dualvcr_replay.formats.json_stream import read_records

    try:
        with path.open("rb") as file:
            return frozenset(map(str, read_records(file)))
    except UserError as error:
        raise UserError(f"{path}: {error}") from error

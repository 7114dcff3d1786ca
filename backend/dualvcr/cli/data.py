"""Commands that move sessions into and out of the store."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument

from dualvcr.cli.options import Db, Screenshots, open_store
from dualvcr_replay.errors import UserError

_EVENT_NOUNS = {
    "scroll": "scroll",
    "back_forward": "Back or Forward jump",
    "address": "typed URL",
    "reload": "reload",
    "drag": "drag",
    "file": "file choice",
    "background_click": "background click",
}


def export(out: Annotated[Path, Argument(metavar="OUT", help="A .json or .parquet file.")], db: Db = None) -> None:
    """Write every session that is not rejected as Mind2Web data."""
    from dualvcr.cli.output import count, say
    from dualvcr_replay.mind2web.files import write_tasks

    if out.suffix.lower() not in (".json", ".parquet"):
        raise UserError(f"{out}: the name must end in .json or .parquet")
    with open_store(db, create=False) as store:
        if out.exists() and next(store.tasks(), None) is None:
            raise UserError(f"{store.name} has nothing to export, so {out} was left as it is; check --db")
        written = write_tasks(store.tasks(), out)
        say(f"Wrote {count(written.tasks, 'task')} with {count(written.steps, 'step')} to {out}.")
        if events := store.event_counts():
            left_out = ", ".join(count(number, _EVENT_NOUNS[kind]) for kind, number in events.most_common())
            say(f"Left out, as Mind2Web has no operation for them: {left_out}.")
        if skipped := sum(not session.is_exported for session in store.sessions()):
            say(f"Left out {count(skipped, 'rejected or empty session')}.")
    if written.without_picture:
        say(f"No fresh screenshot for {count(written.without_picture, 'step')}.")
    if written.without_target:
        say(f"No target among the candidates for {count(written.without_target, 'step')}, which replay will fail.")


def import_(
    files: Annotated[list[Path], Argument(metavar="FILE...")], db: Db = None, screenshots: Screenshots = None
) -> None:
    """Store the tasks of Mind2Web JSON or Parquet files: all of them, or none."""
    from dualvcr.cli.output import count, progress_bar, say, watched
    from dualvcr_replay.mind2web.files import read_tasks

    with open_store(db, create=True) as store, progress_bar() as bar:
        added, known = store.import_tasks(read_tasks(files, screenshots=screenshots, watch=partial(watched, bar)))
    say(
        f"Imported {count(added, 'task')} into {store.name}." + (f" Skipped {known:,} stored already." if known else "")
    )


def sessions(db: Db = None) -> None:
    """List the stored sessions."""
    from dualvcr.cli.output import print_table

    with open_store(db, create=False) as store:
        rows = [(each.id, each.status, str(each.steps), each.website, each.task) for each in store.sessions()]
    print_table(["id", "status", "steps", "website", "task"], rows)


def delete(ids: Annotated[list[str], Argument(metavar="ID...")], db: Db = None) -> None:
    """Erase sessions from the store for good."""
    from dualvcr.cli.output import count, say

    with open_store(db, create=False) as store:
        store.delete(dict.fromkeys(ids))
    say(f"Deleted {count(len(set(ids)), 'session')}.")

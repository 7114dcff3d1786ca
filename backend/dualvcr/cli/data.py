"""Commands that move sessions into and out of the store."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from dualvcr.cli import options
from dualvcr.cli.options import Db, Screenshots, open_store, selection_of
from dualvcr_replay.errors import UserError
from dualvcr_replay.formats.table import DEFAULT_FORMAT, FORMATS, format_named, writer_for

_SUFFIXES = " or ".join(each.suffix for each in FORMATS.values())
_EVENT_NOUNS = {
    "scroll": "scroll",
    "back_forward": "Back or Forward jump",
    "address": "typed URL",
    "reload": "reload",
    "drag": "drag",
    "file": "file choice",
    "background_click": "background click",
}


def export(
    out: Annotated[Path, Argument(metavar="OUT", help=f"A {_SUFFIXES} file.")],
    db: Db = None,
    approved: options.Approved = False,
    blind: options.BlindOnly = False,
    websites: options.Websites = None,
    annotators: options.Annotators = None,
) -> None:
    """Write every session that is not rejected as Mind2Web data."""
    from dualvcr.cli.output import count, say
    from dualvcr_replay.formats.files import write_episodes

    writer_for(out)
    selection = selection_of(approved, blind, websites, annotators)
    with open_store(db, create=False) as store:
        if out.exists() and next(store.episodes(selection), None) is None:
            raise UserError(
                f"{store.name} has nothing to export, so {out} was left as it is; check --db and the filters"
            )
        written = write_episodes(store.episodes(selection), out)
        say(f"Wrote {count(written.episodes, 'task')} with {count(written.steps, 'step')} to {out}.")
        left_out = [count(number, f"{op} step") for op, number in written.left_out.most_common()]
        left_out += [count(number, _EVENT_NOUNS[kind]) for kind, number in store.event_counts(selection).most_common()]
        if left_out:
            say(f"Left out, as Mind2Web has no operation for them: {', '.join(left_out)}.")
        if skipped := sum(not session.is_exported for session in store.sessions(selection)):
            say(f"Left out {count(skipped, 'rejected or empty session')}.")
    if written.without_picture:
        say(f"No fresh screenshot for {count(written.without_picture, 'step')}.")
    if written.without_target:
        say(f"No target among the candidates for {count(written.without_target, 'step')}, which replay will fail.")


def dataset(
    out: Annotated[Path, Argument(metavar="DIR", help="A new folder.")],
    files: options.Files = None,
    db: Db = None,
    test_share: Annotated[float, Option(min=0, max=0.3, help="Of the tasks, for each of the three test splits.")] = 0.1,
    seed: options.Seed = 0,
    format_: Annotated[str, Option("--format", metavar="|".join(FORMATS))] = DEFAULT_FORMAT,
    approved: options.Approved = False,
    blind: options.BlindOnly = False,
    websites: options.Websites = None,
    annotators: options.Annotators = None,
    screenshots: Screenshots = None,
) -> None:
    """Write a train split and cross-task, cross-website and cross-domain test splits, with a card."""
    from dualvcr.cli.output import print_table, say
    from dualvcr.cli.source import opened_source
    from dualvcr_replay.datasets.card import Recipe
    from dualvcr_replay.datasets.folder import write_dataset

    suffix = format_named(format_).suffix
    with opened_source(files, screenshots, db, selection_of(approved, blind, websites, annotators)) as source:
        origin = ", ".join(file.name for file in files) if files else str(source)
        card = write_dataset(source.episodes, Recipe(origin, suffix, test_share, seed), out)
    rows = ([name, *map(str, (each.tasks, each.steps, len(each.websites)))] for name, each in card.splits.items())
    print_table(["split", "tasks", "steps", "websites"], rows)
    for remark in card.remarks():
        say(remark)
    say(f"Wrote {out}, and found no leak. Content hash: {card.content_hash}")


def import_(
    files: Annotated[list[Path], Argument(metavar="FILE...")], db: Db = None, screenshots: Screenshots = None
) -> None:
    """Store the tasks of Mind2Web JSON or Parquet files: all of them, or none."""
    from dualvcr.cli.output import count, progress_bar, say, watched
    from dualvcr_replay.formats.files import read_episodes

    with open_store(db, create=True) as store, progress_bar() as bar:
        added, known = store.import_episodes(read_episodes(files, screenshots=screenshots, watch=partial(watched, bar)))
    say(
        f"Imported {count(added, 'task')} into {store.name}." + (f" Skipped {known:,} stored already." if known else "")
    )


def sessions(db: Db = None) -> None:
    """List the stored sessions."""
    from dualvcr.cli.output import print_table

    with open_store(db, create=False) as store:
        rows = [
            (each.id, each.status, str(each.steps), each.annotator, each.website, each.task)
            for each in store.sessions()
        ]
    print_table(["id", "status", "steps", "annotator", "website", "task"], rows)


def delete(ids: Annotated[list[str], Argument(metavar="ID...")], db: Db = None) -> None:
    """Erase sessions from the store for good."""
    from dualvcr.cli.output import count, say

    with open_store(db, create=False) as store:
        store.delete(dict.fromkeys(ids))
    say(f"Deleted {count(len(set(ids)), 'session')}.")

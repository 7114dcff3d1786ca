"""Commands that move sessions into and out of the store."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from dualvcr.cli import options
from dualvcr.cli.options import Db, Screenshots, open_store, selection_of
from dualvcr_replay.errors import UserError
from dualvcr_replay.formats.table import DEFAULT_FORMAT, Observation, format_named, writer_for, written_formats

if TYPE_CHECKING:
    from dualvcr_replay.episode.episode import Episode

_FORMAT_NAMES = "|".join(written_formats())

ObservationOption = Annotated[
    Observation | None, Option(help="How chat and atif show the page. [default: html for chat, axtree for atif]")
]


def export(
    out: Annotated[Path, Argument(metavar="OUT", help="A .jsonl file, or .json or .parquet for Mind2Web.")],
    db: Db = None,
    format_: Annotated[
        str | None, Option("--format", metavar=_FORMAT_NAMES, help="[default: by the name, and episodes for .jsonl]")
    ] = None,
    observation: ObservationOption = None,
    approved: options.Approved = False,
    blind: options.BlindOnly = False,
    websites: options.Websites = None,
    annotators: options.Annotators = None,
    unfinished: options.Unfinished = False,
) -> None:
    """Write the finished sessions: whole, for fine-tuning, as trajectories, or as Mind2Web data."""
    from dualvcr.cli.output import count, say, say_left_out
    from dualvcr.cli.source import Source
    from dualvcr_replay.formats.files import write_episodes

    file_format = writer_for(out, format_, observation)
    with open_store(db, create=False) as store:
        source = Source.of_store(store, selection_of(approved, blind, websites, annotators, unfinished))
        if not (chosen := len(source.selection.ids or ())) and out.exists():
            say_left_out(source.left_out)
            raise UserError(
                f"{store.name} has nothing to export, so {out} was left as it is; check --db and the filters"
            )
        written = write_episodes(source.episodes(), out, file_format.name, observation)
        archived = store.archived_ids().intersection(source.selection.ids or ())
    say(f"Wrote {count(written.episodes, 'task')} with {count(written.steps, 'step')} to {out}.")
    if archived and file_format.name == "episodes":
        say(f"It holds {count(len(archived), 'archive')}, with all the data that their pages loaded.")
    if left_out := ", ".join(count(number, f"{op} step") for op, number in written.left_out.most_common()):
        if file_format.has_all_actions:
            say(f"Left out, as the observation is missing or does not show their element: {left_out}.")
        else:
            say(f"Left out, as Mind2Web has no place for them: {left_out}. A .jsonl file keeps every step.")
    if emptied := chosen - written.episodes:
        say(f"Left out {count(emptied, 'task')} with no step that this format can hold.")
    say_left_out(source.left_out)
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
    format_: Annotated[str, Option("--format", metavar=_FORMAT_NAMES)] = DEFAULT_FORMAT,
    observation: ObservationOption = None,
    approved: options.Approved = False,
    blind: options.BlindOnly = False,
    websites: options.Websites = None,
    annotators: options.Annotators = None,
    unfinished: options.Unfinished = False,
    screenshots: Screenshots = None,
) -> None:
    """Write a train split and cross-task, cross-website and cross-domain test splits, with a card."""
    from dualvcr.cli.output import print_table, say, say_left_out
    from dualvcr.cli.source import opened_source
    from dualvcr_replay.datasets.card import Recipe
    from dualvcr_replay.datasets.folder import write_dataset

    format_named(format_, observation)
    selection = selection_of(approved, blind, websites, annotators, unfinished and not files)
    with opened_source(files, screenshots, db, selection) as source:
        origin = ", ".join(file.name for file in files) if files else str(source)
        card = write_dataset(
            source.episodes, Recipe(origin, format_, test_share, seed, observation), out, source.left_out
        )
    rows = (
        [name, *map(str, (contents.tasks, contents.steps, len(contents.websites)))]
        for name, contents in card.splits.items()
    )
    print_table(["split", "tasks", "steps", "websites"], rows)
    for remark in card.remarks():
        say(remark)
    say_left_out(card.left_out_sessions)
    say(f"Wrote {out}, and found no leak. Content hash: {card.content_hash}")


def import_(
    files: Annotated[list[Path], Argument(metavar="FILE...")],
    db: Db = None,
    screenshots: Screenshots = None,
    labelled_by: Annotated[
        Literal["person", "model"] | None,
        Option(help="Who chose the actions. [default: as the file or its format says]"),
    ] = None,
) -> None:
    """Store the tasks of episode files, Mind2Web files or BrowserGym runs: all of them, or none."""
    from dualvcr.cli.output import count, progress_bar, say, with_read_progress
    from dualvcr_replay.formats.browsergym.runs import left_out_of
    from dualvcr_replay.formats.files import read_episodes

    labellers, left_out, unfinished = Counter[str](), Counter[str](), list[str]()

    def counted(episodes: Iterator[Episode]) -> Iterator[Episode]:
        for episode in episodes:
            episode = episode.relabelled_by(labelled_by) if labelled_by else episode
            labellers[episode.labelled_by] += 1
            if episode.is_unfinished:
                unfinished.append(episode.id)
            left_out.update(left_out_of(episode))
            yield episode

    with open_store(db, create=True) as store, progress_bar() as bar:
        episodes = read_episodes(files, screenshots=screenshots, watch=partial(with_read_progress, bar))
        added, known = store.import_episodes(counted(episodes))
    say(
        f"Imported {count(added, 'task')} into {store.name}." + (f" Skipped {known:,} stored already." if known else "")
    )
    if unfinished:
        say(f"Marked as unfinished, and left out until approved in review: {count(len(unfinished), 'task')}.")
    if labellers["model"]:
        say(f"Model-labelled: {count(labellers['model'], 'task')}.")
    if left_out:
        actions = ", ".join(f"{name} {number:,}" for name, number in left_out.most_common())
        say(f"Actions that do nothing to the page or cannot be read, and so are no steps: {actions}.")


def sessions(db: Db = None) -> None:
    """List the stored sessions."""
    from dualvcr.cli.output import print_table

    with open_store(db, create=False) as store:
        rows = [
            (session.id, session.status, str(session.steps), session.author, session.website, session.task)
            for session in store.sessions()
        ]
    print_table(["id", "status", "steps", "annotator", "website", "task"], rows)


def delete(ids: Annotated[list[str], Argument(metavar="ID...")], db: Db = None) -> None:
    """Erase sessions from the store for good."""
    from dualvcr.cli.output import count, say
    from dualvcr.server.replays import Replays

    with open_store(db, create=False) as store:
        store.delete(dict.fromkeys(ids))
        Replays(store).withdraw_outdated()
    say(f"Deleted {count(len(set(ids)), 'session')}.")

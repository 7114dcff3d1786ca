"""`dualvcr team`: members, and their task list."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option, Typer

from dualvcr.cli.options import Db, open_store
from dualvcr_replay.errors import UserError

app = Typer(rich_markup_mode=None, invoke_without_command=True)

Name = Annotated[str, Argument(metavar="NAME")]


@app.callback()
def progress(context: Context, db: Db = None) -> None:
    """Show a team's progress, invite and revoke members, and add tasks."""
    if context.invoked_subcommand:
        context.default_map = {context.invoked_subcommand: {"db": db}}
        return
    from dualvcr.cli.output import count, print_table, say

    with open_store(db, create=False) as store:
        team = store.progress()
    rows = (
        [
            name,
            "revoked" if person.is_revoked else person.role,
            *map(str, (person.sessions.total(), person.sessions["approved"], person.feedback.total(), person.skips)),
            "" if person.acceptance is None else f"{person.acceptance:.0%}",
            "" if person.seconds_per_step is None else f"{person.seconds_per_step:.1f} s",
        ]
        for name, person in team.people.items()
    )
    print_table(["name", "role", "sessions", "approved", "steps", "skips", "acceptance", "per step"], rows)
    say(f"{count(team.tasks, 'task')} listed. {team.done:,} of {count(team.wanted, 'demonstration')} done.")
    if team.agreement is not None:
        say(f"On {count(len(team.agreements), 'task')} done twice, {team.agreement:.0%} of the steps agree.")


@app.command()
def invite(
    name: Name,
    reviewer: Annotated[bool, Option("--reviewer", help="They may read, edit and approve every session.")] = False,
    address: Annotated[str, Option(metavar="URL", help="Where they reach the server.")] = "http://127.0.0.1:8765",
    db: Db = None,
) -> None:
    """Print a new member's pairing link. It cannot be shown again."""
    from dualvcr.cli.output import say
    from dualvcr.server.hosting import pairing_link

    with open_store(db, create=True) as store:
        say(pairing_link(address.rstrip("/"), store.members.invite(name, "reviewer" if reviewer else "annotator")))


@app.command()
def revoke(name: Name, db: Db = None) -> None:
    """End a member's access. Their sessions stay."""
    from dualvcr.cli.output import say

    with open_store(db, create=False) as store:
        store.members.revoke(name)
    say(f"Revoked the token of {name}.")


@app.command("add-tasks")
def add_tasks(
    file: Annotated[Path, Argument(metavar="FILE")],
    people: Annotated[int, Option(min=1, max=2, help="How many do each task, where the file does not say.")] = 1,
    columns: Annotated[
        list[str] | None, Option("--column", metavar="FIELD=HEADING", help="Which column holds a field. Repeatable.")
    ] = None,
    encoding: Annotated[str, Option(metavar="NAME", help="Of text that is not Unicode, such as cp1252.")] = "",
    sheet: Annotated[str, Option(metavar="NAME", help="Read only this sheet of a workbook.")] = "",
    db: Db = None,
) -> None:
    """Add a CSV, .xlsx or JSON file to the task list: all of it, or nothing."""
    from dualvcr.cli.output import count, say
    from dualvcr_replay.formats.task_lists.tasks import read_task_list

    headings = dict(column.partition("=")[::2] for column in columns or ())
    try:
        with file.open("rb") as opened:
            tasks = read_task_list(opened, str(file), headings, encoding=encoding, sheet=sheet)
    except OSError as error:
        raise UserError(f"{file}: cannot be read ({error.strerror})") from error
    with open_store(db, create=True) as store:
        added = store.assignments.add(tasks, people)
    say(f"Added {count(added, 'task')}." + f" Skipped {len(tasks) - added:,} listed already." * (added < len(tasks)))

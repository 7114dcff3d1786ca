"""The command that performs stored episodes again."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from dualvcr.cli.options import (
    AllowedSites,
    ApiKey,
    BaseUrl,
    ChatModel,
    Db,
    Headless,
    Json,
    KeepArchive,
    Profile,
    StartUrl,
    StepTimeout,
    UploadFolder,
    as_text,
    checked_task,
    open_store,
)
from dualvcr.cli.workflows import finished_episodes
from dualvcr_replay.errors import UserError

if TYPE_CHECKING:
    from dualvcr_db.store import Store
    from dualvcr_replay.workflow.readings import Binding

_EPISODES_NAMED = 3


def rerun(
    ids: Annotated[list[str] | None, Argument(metavar="[ID]...", help="With none, every finished episode.")] = None,
    every: Annotated[bool, Option("--all", help="Perform every finished episode without asking.")] = False,
    db: Db = None,
    url: StartUrl = None,
    task: Annotated[
        str | None, Option(metavar="TEXT", callback=checked_task, help="The same kind of task, with other values.")
    ] = None,
    inputs: Annotated[
        list[str] | None, Option("--input", metavar="NAME=VALUE", help="Another value for an input. Repeatable.")
    ] = None,
    rows: Annotated[
        Path | None, Option(metavar="FILE", help="Once for each row of CSV, Excel or JSON Lines, headed by inputs.")
    ] = None,
    sheet: Annotated[str, Option(metavar="NAME", help="The sheet of a workbook that holds the rows.")] = "",
    encoding: Annotated[str, Option(metavar="NAME", help="Of rows that are not Unicode, such as cp1252.")] = "",
    record: Annotated[bool, Option("--record", help="Store each run that passes as a generated episode.")] = False,
    archive: KeepArchive = False,
    crawl: Annotated[
        int, Option(min=0, max=500, metavar="PAGES", help="With --archive, also keep so many pages off the path.")
    ] = 0,
    offline: Annotated[bool, Option("--offline", help="Use the episode's archive in the place of its site.")] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Print the plan, and do nothing.")] = False,
    chat_model: ChatModel = None,
    base_url: BaseUrl = None,
    api_key: ApiKey = None,
    sites: AllowedSites = None,
    headless: Headless = False,
    out: Annotated[
        Path | None,
        Option(metavar="DIR", file_okay=False, help="Write a report with pictures, or the results of --rows."),
    ] = None,
    pictures: Annotated[bool, Option("--pictures", help="Keep a report with pictures for review.")] = False,
    profile: Profile = None,
    files: UploadFolder = None,
    timeout: StepTimeout = 10,
    as_json: Json = False,
) -> None:
    """Perform stored episodes again in a browser, and check how they end."""
    from dualvcr.browser.guard.sites import parse_sites
    from dualvcr.browser.navigation import address_of
    from dualvcr.browser.rerun.performing import Conditions
    from dualvcr.cli.questions import task_secrets
    from dualvcr.cli.rerun_command import RerunCommand
    from dualvcr.cli.rerun_site import RerunSite

    if task is not None and (inputs or rows):
        raise UserError(f"give either --task or {'--rows' if rows else '--input'}")
    if (sheet or encoding) and not rows:
        raise UserError("--sheet and --encoding say how to read --rows; give that too")
    site = RerunSite(url and address_of(url), profile, headless, archive, crawl, offline)
    site.check(has_rows=bool(rows), has_other_values=task is not None or bool(inputs), records=record)
    named = _named_values(inputs or ())
    conditions = Conditions(
        task_secrets(task or ""), timeout, files, takes_pictures=pictures, allowed_sites=parse_sites(sites or ())
    )
    with open_store(db, create=False) as store:
        chosen = list(dict.fromkeys(ids or ())) or finished_episodes(store)
        if len(chosen) > 1 and (inputs or rows):
            flag = "--rows" if rows else "--input"
            raise UserError(f"{flag} needs the id of one episode; `dualvcr sessions` lists them")
        command = RerunCommand(store, conditions, site, out, record, dry_run, as_json)
        if rows:
            raise Exit(command.for_rows(chosen[0], rows, named, sheet=sheet, encoding=encoding))
        if task is not None or inputs:
            raise Exit(command.for_binding(_binding(store, chosen, task, named, asks_chat_model=bool(chat_model))))
        if len(chosen) > 1 and not (ids or every or dry_run or offline):
            _confirm(store, chosen, site.address)
        raise Exit(command.for_episodes(chosen))


def _named_values(inputs: Sequence[str]) -> list[tuple[str, str]]:
    """Split each `--input` into its name and its value."""
    if malformed := next((given for given in inputs if "=" not in given), None):
        raise UserError(f"--input {malformed} lacks its value; write NAME=VALUE")
    return [(name, as_text(value) or "") for name, _, value in (given.partition("=") for given in inputs)]


def _binding(
    store: Store, ids: Sequence[str], task: str | None, inputs: Sequence[tuple[str, str]], *, asks_chat_model: bool
) -> Binding:
    """Bind a task, or inputs by their names, to one of these episodes."""
    from dualvcr.cli.binding import confirmed_binding, stored_workflows, workflow_of
    from dualvcr_replay.workflow.binding import bind_inputs

    if task is not None:
        return confirmed_binding(stored_workflows(store, ids, task), task, asks_chat_model=asks_chat_model)
    return bind_inputs(workflow_of(store, ids[0]), inputs)


def _confirm(store: Store, ids: Sequence[str], address: str | None) -> None:
    """Ask before performing episodes that nobody has named. They may hold a payment or a deletion."""
    from dualvcr.cli.output import warn
    from dualvcr.cli.questions import ask, can_ask

    wanted = set(ids)
    sessions = [session for session in store.sessions() if session.id in wanted]
    if not can_ask():
        tasks = ", ".join(f'"{session.task[:60]}"' for session in sessions[:_EPISODES_NAMED])
        more = f" and {len(ids) - _EPISODES_NAMED:,} more" if len(ids) > _EPISODES_NAMED else ""
        raise UserError(f"this would really perform {len(ids):,} episodes: {tasks}{more}; give their ids, or --all")
    for session in sessions:
        warn(f"  {session.id}  {address or session.website}  {session.task[:200]}")
    if ask(f"Really perform these {len(ids):,} episodes, and send what they sent? [y/N]") not in ("y", "yes"):
        raise UserError("nothing was done; give the ids of the episodes to perform")

"""The command that performs stored episodes again."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import closing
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
    Profile,
    UploadFolder,
    as_text,
    checked_task,
    open_store,
)
from dualvcr.cli.workflows import finished_episodes
from dualvcr_replay.errors import UserError

if TYPE_CHECKING:
    from dualvcr.browser.rerun.results import EpisodeResult
    from dualvcr_db.store import Store
    from dualvcr_replay.workflow.readings import Binding

_EPISODES_NAMED = 3
_INTERRUPTED = 130


def rerun(
    ids: Annotated[list[str] | None, Argument(metavar="[ID]...", help="With none, every finished episode.")] = None,
    every: Annotated[bool, Option("--all", help="Perform every finished episode without asking.")] = False,
    db: Db = None,
    url: Annotated[str | None, Option(metavar="URL", callback=as_text, help="Start here, as on another host.")] = None,
    task: Annotated[
        str | None, Option(metavar="TEXT", callback=checked_task, help="The same kind of task, with other values.")
    ] = None,
    inputs: Annotated[
        list[str] | None, Option("--input", metavar="NAME=VALUE", help="Another value for an input. Repeatable.")
    ] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Print the plan, and do nothing.")] = False,
    chat_model: ChatModel = None,
    base_url: BaseUrl = None,
    api_key: ApiKey = None,
    sites: AllowedSites = None,
    headless: Headless = False,
    out: Annotated[Path | None, Option(metavar="DIR", file_okay=False, help="Write a report with pictures.")] = None,
    pictures: Annotated[bool, Option("--pictures", help="Keep a report with pictures for review.")] = False,
    profile: Profile = None,
    files: UploadFolder = None,
    timeout: Annotated[float, Option(min=0.1, max=3600, metavar="SECONDS", help="For each step's element.")] = 10,
    as_json: Json = False,
) -> None:
    """Perform stored episodes again in a browser, and check how they end."""

    from dualvcr.browser.guard.sites import parse_sites
    from dualvcr.browser.navigation import address_of
    from dualvcr.browser.rerun.batch import rerun_each
    from dualvcr.browser.rerun.performing import Conditions
    from dualvcr.browser.rerun.report import ReportFile
    from dualvcr.cli.questions import task_secrets
    from dualvcr.cli.rerun_progress import RerunProgress, print_plans

    address, allowed = url and address_of(url), parse_sites(sites or ())
    with open_store(db, create=False) as store:
        chosen = list(dict.fromkeys(ids or ())) or finished_episodes(store)
        binding = (
            _binding(store, chosen, task, inputs or (), asks_chat_model=bool(chat_model))
            if task is not None or inputs
            else None
        )
        versions = store.reruns.versions([binding.workflow.episode.id] if binding else chosen)
        runs = [binding] if binding else map(store.episode, versions)
        if dry_run:
            return print_plans(runs, as_json=as_json)
        if len(versions) > 1 and not (ids or every):
            _confirm(store, list(versions), address)
        progress = RerunProgress(ReportFile(out, len(versions)) if out else None, as_json=as_json)
        conditions = Conditions(
            task_secrets(task or ""),
            timeout,
            files,
            downloads=out and out / "downloads",
            takes_pictures=pictures or out is not None,
            allowed_sites=allowed,
            on_progress=progress.show_steps,
        )
        results = rerun_each(runs, conditions, address=address, profile=profile, headless=headless)
        try:
            with closing(results):
                for result in results:
                    progress.add(result)
                    if not binding:
                        _keep(store, result, versions[result.id], with_report=conditions.takes_pictures)
        except KeyboardInterrupt:
            progress.summarize(len(versions))
            raise Exit(_INTERRUPTED) from None
    progress.summarize(len(versions))
    raise Exit(0 if all(result.passed for result in progress.results) else 1)


def _binding(
    store: Store, ids: Sequence[str], task: str | None, inputs: Sequence[str], *, asks_chat_model: bool
) -> Binding:
    """Bind a task, or inputs by their names, to one of these episodes."""
    from dualvcr.cli.binding import confirmed_binding, stored_workflows, workflow_of
    from dualvcr_replay.workflow.binding import bind_inputs

    if malformed := next((given for given in inputs if "=" not in given), None):
        raise UserError(f"--input {malformed} lacks its value; write NAME=VALUE")
    if task is not None and inputs:
        raise UserError("give either --task or --input")
    if task is not None:
        return confirmed_binding(stored_workflows(store, ids, task), task, asks_chat_model=asks_chat_model)
    if len(ids) > 1:
        raise UserError("--input needs the id of one episode; `dualvcr sessions` lists them")
    pairs = (given.partition("=") for given in inputs)
    return bind_inputs(workflow_of(store, ids[0]), ((name, as_text(value) or "") for name, _, value in pairs))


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


def _keep(store: Store, result: EpisodeResult, version: int, *, with_report: bool) -> None:
    from dualvcr.browser.rerun.report import report_page
    from dualvcr_db.sessions.reruns import Rerun

    report = report_page([result]) if with_report and result.was_started else None
    store.reruns.keep(
        result.id, version, Rerun(result.state, result.counts["healed"], result.reason, result.address), report
    )

"""Commands that perform a stored episode again, or write a program that does."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from dualvcr.cli.options import (
    AllowedSites,
    Db,
    Headless,
    Json,
    Profile,
    UploadFolder,
    as_text,
    checked_task,
    open_store,
)
from dualvcr_replay.errors import UserError

if TYPE_CHECKING:
    from dualvcr.browser.rerun.results import EpisodeResult
    from dualvcr_db.store import Store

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
    from getpass import getpass

    from dualvcr.browser.guard.sites import parse_sites
    from dualvcr.browser.navigation import address_of
    from dualvcr.browser.rerun.batch import rerun_each
    from dualvcr.browser.rerun.performing import Conditions
    from dualvcr.browser.rerun.report import ReportFile
    from dualvcr.browser.rerun.secrets import Secrets
    from dualvcr.cli.questions import can_ask
    from dualvcr.cli.rerun_progress import RerunProgress

    address, allowed = url and address_of(url), parse_sites(sites or ())
    secrets = Secrets((lambda variable: getpass(f"{variable} is not set. Its value: ")) if can_ask() else None)
    with open_store(db, create=False) as store:
        versions = store.reruns.versions(_chosen(store, ids or [], task))
        if len(versions) > 1 and not (ids or every):
            _confirm(store, list(versions), address)
        progress = RerunProgress(ReportFile(out, len(versions)) if out else None, as_json=as_json)
        conditions = Conditions(
            secrets,
            timeout,
            files,
            takes_pictures=pictures or out is not None,
            allowed_sites=allowed,
            on_progress=progress.show_steps,
        )
        episodes = map(store.episode, versions)
        results = rerun_each(episodes, conditions, address=address, task=task, profile=profile, headless=headless)
        try:
            with closing(results):
                for result in results:
                    progress.add(result)
                    if task is None:
                        _keep(store, result, versions[result.id], with_report=conditions.takes_pictures)
        except KeyboardInterrupt:
            progress.summarize(len(versions))
            raise Exit(_INTERRUPTED) from None
    progress.summarize(len(versions))
    raise Exit(0 if all(each.passed for each in progress.results) else 1)


def script(
    episode_id: Annotated[str | None, Argument(metavar="[ID]", help="With none, the newest episode.")] = None,
    db: Db = None,
) -> None:
    """Print an episode as a Playwright program."""
    from dualvcr.browser.rerun.plan import plan_of
    from dualvcr.browser.script.program import program

    with open_store(db, create=False) as store:
        episode = store.episode(episode_id or _finished(store)[-1])
        try:
            sys.stdout.buffer.write(program(plan_of(episode)).encode())
        except UserError as error:
            raise UserError(f"no script can be made of {episode.id}: {error}") from error


def _finished(store: Store) -> list[str]:
    if ids := [session.id for session in store.sessions() if session.is_exported]:
        return ids
    raise UserError(f"{store.name} has no finished episode; record one, or check --db")


def _chosen(store: Store, ids: Sequence[str], task: str | None) -> list[str]:
    """Another task is done once, by way of the episode that is most like it."""
    chosen = list(dict.fromkeys(ids)) or _finished(store)
    if task is None:
        return chosen
    from dualvcr.browser.rerun.retargeting import nearest_of_its_kind

    return [nearest_of_its_kind(task, store.outlines.read(list(store.reruns.versions(chosen))))]


def _confirm(store: Store, ids: Sequence[str], address: str | None) -> None:
    """Episodes that nobody has named may hold a payment or a deletion that nobody had in mind."""
    from dualvcr.cli.output import warn
    from dualvcr.cli.questions import ask, can_ask

    wanted = set(ids)
    sessions = [each for each in store.sessions() if each.id in wanted]
    if not can_ask():
        tasks = ", ".join(f'"{each.task[:60]}"' for each in sessions[:_EPISODES_NAMED])
        more = f" and {len(ids) - _EPISODES_NAMED:,} more" if len(ids) > _EPISODES_NAMED else ""
        raise UserError(f"this would really perform {len(ids):,} episodes: {tasks}{more}; give their ids, or --all")
    for each in sessions:
        warn(f"  {each.id}  {address or each.website}  {each.task[:200]}")
    if ask(f"Really perform these {len(ids):,} episodes, and send what they sent? [y/N]") not in ("y", "yes"):
        raise UserError("nothing was done; give the ids of the episodes to perform")


def _keep(store: Store, result: EpisodeResult, version: int, *, with_report: bool) -> None:
    from dualvcr.browser.rerun.report import report_page
    from dualvcr_db.sessions.reruns import Rerun

    report = report_page([result]) if with_report and result.was_started else None
    store.reruns.keep(
        result.id, version, Rerun(result.state, result.counts["healed"], result.reason, result.address), report
    )

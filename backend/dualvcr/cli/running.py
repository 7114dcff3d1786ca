"""Commands that perform a stored episode again, or write a program that does."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from dualvcr.cli.options import Db, Headless, Json, Profile, UploadFolder, as_text, checked_task, open_store
from dualvcr_replay.errors import UserError

if TYPE_CHECKING:
    from dualvcr.browser.rerun.results import EpisodeResult
    from dualvcr_db.store import Store

REPORT_FILE = "report.html"


def rerun(
    ids: Annotated[list[str] | None, Argument(metavar="[ID]...", help="With none, every finished episode.")] = None,
    db: Db = None,
    url: Annotated[str | None, Option(metavar="URL", callback=as_text, help="Start here, as on another host.")] = None,
    task: Annotated[
        str | None, Option(metavar="TEXT", callback=checked_task, help="The same kind of task, with other values.")
    ] = None,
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

    from dualvcr.browser.navigation import address_of
    from dualvcr.browser.rerun.batch import rerun_each
    from dualvcr.browser.rerun.performing import Conditions
    from dualvcr.browser.rerun.secrets import Secrets
    from dualvcr.cli.output import print_json, say

    address, results = url and address_of(url), []
    ask = (lambda variable: getpass(f"{variable} is not set. Its value: ")) if sys.stdin.isatty() else None
    conditions = Conditions(Secrets(ask), timeout, files, takes_pictures=pictures or out is not None)
    with open_store(db, create=False) as store:
        versions = store.reruns.versions(_chosen(store, ids or [], task))
        if out:
            _write_report(out, [])  # A folder that cannot be written is better found now.
        episodes = map(store.episode, versions)
        for result in rerun_each(episodes, conditions, address=address, task=task, profile=profile, headless=headless):
            results.append(result)
            if task is None:
                _keep(store, result, versions[result.id], with_report=conditions.takes_pictures)
            if not as_json:
                _print(result)
        if out:
            _write_report(out, results)
    if as_json:
        print_json({"episodes": [each.as_json() for each in results]})
    else:
        report = f" The report is {out / REPORT_FILE}." if out else ""
        say(f"{sum(each.passed for each in results)} of {len(results)} passed.{report}")
    raise Exit(0 if all(each.passed for each in results) else 1)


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
    if ids := [each.id for each in store.sessions() if each.is_exported and each.status != "recording"]:
        return ids
    raise UserError(f"{store.name} has no finished episode; record one, or check --db")


def _chosen(store: Store, ids: Sequence[str], task: str | None) -> list[str]:
    """Another task is done once, by way of the episode that is most like it."""
    chosen = list(dict.fromkeys(ids)) or _finished(store)
    if task is None:
        return chosen
    from dualvcr.browser.rerun.retargeting import nearest_of_its_kind

    return [nearest_of_its_kind(task, store.outlines.read(list(store.reruns.versions(chosen))))]


def _keep(store: Store, result: EpisodeResult, version: int, *, with_report: bool) -> None:
    from dualvcr.browser.rerun.report import report_page
    from dualvcr_db.reruns import Rerun

    report = report_page([result]) if with_report and result.was_started else None
    store.reruns.keep(
        result.id, version, Rerun(result.state, result.counts["healed"], result.reason, result.address), report
    )


def _write_report(folder: Path, results: Sequence[EpisodeResult]) -> None:
    from dualvcr.browser.rerun.report import report_page
    from dualvcr_replay.atomic import write_atomically

    try:
        folder.mkdir(parents=True, exist_ok=True)
        write_atomically(folder / REPORT_FILE, report_page(results))
    except OSError as error:
        raise UserError(f"{folder}: cannot be written ({error.strerror}); choose another --out") from error


def _print(result: EpisodeResult) -> None:
    from dualvcr.cli.output import say

    say(f"{'Passed' if result.passed else 'FAILED'}: {result.task} ({result.id})")
    for number, step in enumerate(result.steps if result.was_started else (), start=1):
        say(f"  {number:>2} {step.status:<7} {step.action[:100]}" + (f"  ({step.note})" if step.note else ""))
    for line in (*([] if result.was_started else [f"It was not started: {result.reason}."]), *result.notes):
        say(f"  {line}")

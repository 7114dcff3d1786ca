"""`python -m benchmarks.workflows.offline`: real apps' archives, and the judge of `evaluate` beside their databases."""

from __future__ import annotations

import json
import os
import sys
import time
import zlib
from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from statistics import median
from typing import Any

from playwright.sync_api import Response, sync_playwright

from benchmarks.workflows.app import App
from benchmarks.workflows.hosting import PASSWORD, Site
from benchmarks.workflows.installing import SetupError
from benchmarks.workflows.judging import Judge
from benchmarks.workflows.options import add_task_options, apps_named, parse_options
from benchmarks.workflows.product import Product, command
from benchmarks.workflows.recording import Recordings
from benchmarks.workflows.routes import Route, routes_of
from dualvcr.browser.archive.proxy import serving_proxy
from dualvcr.browser.chromium import PlainBrowser
from dualvcr.browser.evaluate.trial import Trial
from dualvcr.cli.output import print_table, say, warn
from dualvcr_db.store import Store

_PARTS = ("archives", "judge", "models")
_CRAWLED_PAGES = 12
_TIMEOUT_MS = 6000

Line = dict[str, Any]


def measure(app: App, options: Namespace) -> Iterator[Line]:
    """Archive an app's demonstrations and take each route on it. Then stop it, and yield what happens offline."""
    site = Site(app.server, options.cache.resolve() / app.name)
    app = replace(app, tasks=[task for task in app.tasks if options.task in task.name])
    with site.running() as judge:
        recordings, others = Recordings(app, site, judge), Recordings(app, site, judge, "others")
        for task in app.tasks:
            if task.name not in recordings.episode_ids:
                recordings.record(task)
            if "models" in options.only and task.name not in others.episode_ids:
                others.record(replace(task, values=task.other_values))
        ids = {task.name: recordings.episode_ids[task.name] for task in app.tasks}
        Product(recordings.store, site.folder, "").provide_password(next(iter(ids.values())))
        for id_ in ids.values() if "archives" in options.only else ():
            site.restore()
            flags = f"--db={recordings.store}", "--archive", f"--crawl={_CRAWLED_PAGES}", "--headless"
            if (output := command("rerun", id_, *flags)).status:
                warn(f"No new archive: {output.stdout[-600:]}")
        routes = list(_routes_with_truth(app, site, judge)) if "judge" in options.only else []
    for name in [name for name, value in os.environ.items() if value == PASSWORD]:
        del os.environ[name]
    if "archives" in options.only:
        yield from _offline_reruns(recordings.store, ids)
    yield from _verdicts(recordings.store, ids, routes)
    if "models" in options.only:
        yield from _model_runs(recordings.store, others.store)


def _routes_with_truth(app: App, site: Site, judge: Judge) -> Iterator[tuple[str, Route, bool]]:
    with sync_playwright() as playwright, PlainBrowser(playwright, None, headless=True) as browser:
        for task in app.tasks:
            for route in routes_of(app, task):
                site.restore()
                with browser.page() as page:
                    page.set_default_timeout(_TIMEOUT_MS)
                    page.goto(site.start_url, timeout=30_000)
                    answer = route.take(page)
                    page.wait_for_timeout(200)
                yield task.name, route, not judge.verdict(task.expect(**task.values), answer).problems


def _offline_reruns(path: Path, ids: dict[str, str]) -> Iterator[Line]:
    for name, id_ in ids.items():
        (result,) = command("rerun", id_, f"--db={path}", "--offline", "--headless", "--json").as_json()["episodes"]
        with Store(path) as store:
            read_archive = store.episode(id_).read_archive
            bodies = {exchange.body for exchange in read_archive().exchanges} if read_archive else set()
        size = sum(len(zlib.compress(body, 3)) for body in bodies)
        yield {"part": "archives", "task": name, "bytes": size} | {
            key: result[key] for key in ("passed", "reason", "notes")
        }


def _verdicts(path: Path, ids: dict[str, str], routes: Sequence[tuple[str, Route, bool]]) -> Iterator[Line]:
    with (
        Store(path) as store,
        serving_proxy() as proxy,
        sync_playwright() as playwright,
        PlainBrowser(playwright, None, headless=True, flags=proxy.chromium_flags) as browser,
    ):
        for name, route, is_right in (line for line in routes if ids[line[0]] in store.archived_ids()):
            trial = Trial(store.episode(ids[name]))
            proxy.site = trial.site
            with browser.page() as page, ExitStack() as cleanup:
                trial.open(page, cleanup)
                page.set_default_timeout(_TIMEOUT_MS)
                page.on("response", _close_if_missing)
                answer = route.take(page)
                trial.linger()
                verdict = trial.verdict(answer)
            yield {"part": "judge", "task": name, "route": route.kind, "is_right": is_right, **verdict._asdict()}


def _close_if_missing(response: Response) -> None:
    """No route goes on from a page that the archive lacks, so there is no need to wait for its time-out."""
    if response.status == 404 and response.request.is_navigation_request() and not response.frame.parent_frame:
        response.frame.page.close()


def _model_runs(store: Path, memory: Path) -> Iterator[Line]:
    for model in ("lexical", "lite"):
        for flags in ((), (f"--memory={memory}",)):
            started = time.perf_counter()
            output = command(
                "evaluate",
                f"--db={store}",
                f"--model={model}",
                *flags,
                "--signed-in",
                "--max-steps=12",
                "--headless",
                "--json",
            )
            if not (result := output.as_json()):
                raise SetupError(output.stderr)
            seconds = (time.perf_counter() - started) / len(result["episodes"])
            agent = f"{model}{', with another demonstration' * bool(flags)}"
            yield from (
                {"part": "models", "agent": agent, **episode, "seconds": seconds} for episode in result["episodes"]
            )


def print_results(lines: Sequence[Line]) -> None:
    """Print a figure or a table for each part that has been measured."""
    reruns, verdicts, runs = ([line for line in lines if line["part"] == part] for part in _PARTS)
    if reruns:
        sizes = [line["bytes"] / 1e6 for line in reruns if line["bytes"]] or [0]
        say(f"{sum(line['passed'] for line in reruns)} of {len(reruns)} demonstrations rerun from their archives.")
        say(f"An archive takes {median(sizes):.1f} MB at the median, and from {min(sizes):.1f} to {max(sizes):.1f}.")
    groups = Counter((line["route"], line["is_right"], line["success"]) for line in verdicts)
    rows = (
        [
            route,
            "right" if is_right else "wrong",
            *(str(groups[route, is_right, success]) for success in (True, False, None)),
        ]
        for route, is_right in dict.fromkeys(key[:2] for key in groups)
    )
    if verdicts:
        print_table(["route", "by the database", "passed", "failed", "not judged"], rows)
    for agent in dict.fromkeys(line["agent"] for line in runs):
        own = [line for line in runs if line["agent"] == agent]
        counts, hourly = (
            Counter(line["success"] for line in own),
            3600 * len(own) / sum(line["seconds"] for line in own),
        )
        say(f"{agent}: {counts[True]} passed, {counts[False]} failed, {counts[None]} not judged; {hourly:.0f} an hour")


def main() -> None:
    parser = ArgumentParser(prog="python -m benchmarks.workflows.offline", description=__doc__)
    add_task_options(parser, out="build/offline.jsonl")
    parser.add_argument("--only", nargs="+", choices=_PARTS, default=_PARTS, help="the later ones need the archives")
    options, lines = parse_options(parser), []
    options.out.parent.mkdir(parents=True, exist_ok=True)
    try:
        with options.out.open("w", encoding="utf-8") as out:
            for app in apps_named(options.apps):
                warn(f"Measuring {app.name}")
                for line in measure(app, options):
                    lines.append({"app": app.name, **line})
                    print(json.dumps(lines[-1], ensure_ascii=False), file=out, flush=True)
    except SetupError as error:
        sys.exit(str(error))
    finally:
        print_results(lines)


if __name__ == "__main__":
    main()

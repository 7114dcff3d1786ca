"""`python -m benchmarks.workflows`: tasks that were demonstrated once on real apps, judged by the apps' databases."""

from __future__ import annotations

import json
import signal
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

from platformdirs import user_cache_path

from benchmarks.workflows.app import App
from benchmarks.workflows.apps import GROUPS
from benchmarks.workflows.hosting import Site
from benchmarks.workflows.installing import SetupError
from benchmarks.workflows.results import WAYS, Outcome, Result, print_results
from benchmarks.workflows.ways import Trials
from dualvcr.cli.output import warn

_APPS = {app.name: app for group in GROUPS.values() for app in group}
_WAYS_HELP = """plain: each task's own Playwright function, which checks the judges and gives the time to compare with;
recorded, other, reworded: `rerun` as recorded, with other values, and in other words; script, run: `script` and
`run --memory` with other values; near: `rerun` with tasks that it must refuse"""


def parse_options() -> Namespace:
    parser = ArgumentParser(prog="python -m benchmarks.workflows", description=__doc__)
    parser.add_argument("--apps", nargs="+", choices=[*GROUPS, *_APPS], default=["development"])
    parser.add_argument("--only", nargs="+", choices=WAYS, default=WAYS, help=_WAYS_HELP)
    parser.add_argument("--task", default="", metavar="SUBSTRING", help="of a task's name or wording")
    parser.add_argument("--record", action="store_true", help="demonstrate the chosen tasks anew")
    parser.add_argument("--out", type=Path, default="build/workflows.jsonl", help="gets a JSON line for each run")
    cache = user_cache_path("dualvcr", appauthor=False) / "workflows"
    parser.add_argument("--cache", type=Path, default=cache, help="keeps the apps and the recordings")
    return parser.parse_args()


def results_of(app: App, options: Namespace) -> Iterator[Result]:
    """Serve an app, and yield the results of its chosen tasks."""
    wanted = options.task.casefold()
    if tasks := [task for task in app.tasks if wanted in f"{task.name} {task.demonstration.text}".casefold()]:
        site = Site(app.server, options.cache.resolve() / app.name)
        with site.running() as judge:
            yield from Trials(app, site, judge).run(tasks, options.only, record_anew=options.record)


def main() -> None:
    options = parse_options()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # The app that is being served must be stopped.
    apps = {app.name: app for name in options.apps for app in GROUPS.get(name) or [_APPS[name]]}
    results: list[Result] = []
    options.out.parent.mkdir(parents=True, exist_ok=True)
    try:
        with options.out.open("w", encoding="utf-8") as out:
            for app in apps.values():
                for result in results_of(app, options):
                    results.append(result)
                    print(json.dumps(asdict(result), ensure_ascii=False), file=out, flush=True)
                    why = "" if result.outcome is Outcome.RIGHT else f": {result.reason or result.problems}"[:200]
                    warn(f"{app.name} {result.way} {result.task}: {result.outcome}{why}")
    except SetupError as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
    finally:
        for name in dict.fromkeys(result.app for result in results):
            print_results(name, [result for result in results if result.app == name])
        if len({result.app for result in results}) > 1:
            print_results("total", results)


if __name__ == "__main__":
    main()

"""`python -m benchmarks.workflows`: tasks that were demonstrated once on real apps, judged by the apps' databases."""

from __future__ import annotations

import json
import signal
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from dataclasses import asdict

from benchmarks.workflows.app import App
from benchmarks.workflows.hosting import Site
from benchmarks.workflows.installing import SetupError
from benchmarks.workflows.options import add_task_options, apps_named, parse_options
from benchmarks.workflows.results import WAYS, Outcome, Result, print_results
from benchmarks.workflows.ways import Trials
from dualvcr.cli.output import warn

_WAYS_HELP = """plain: each task's own Playwright function, which checks the judges and gives the time to compare with;
recorded, other, reworded: `rerun` as recorded, with other values, and in other words; script, run: `script` and
`run --memory` with other values; near: `rerun` with tasks that it must refuse"""


def results_of(app: App, options: Namespace) -> Iterator[Result]:
    """Serve an app, and yield the results of its chosen tasks."""
    if tasks := [task for task in app.tasks if options.task in task.name]:
        site = Site(app.server, options.cache.resolve() / app.name)
        with site.running() as judge:
            yield from Trials(app, site, judge).run(tasks, options.only, record_anew=options.record)


def main() -> None:
    parser = ArgumentParser(prog="python -m benchmarks.workflows", description=__doc__)
    add_task_options(parser, out="build/workflows.jsonl")
    parser.add_argument("--only", nargs="+", choices=WAYS, default=WAYS, help=_WAYS_HELP)
    parser.add_argument("--record", action="store_true", help="demonstrate the chosen tasks anew")
    options = parse_options(parser)
    results: list[Result] = []
    options.out.parent.mkdir(parents=True, exist_ok=True)
    try:
        with options.out.open("w", encoding="utf-8") as out:
            for app in apps_named(options.apps):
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

"""`python -m benchmarks.workflows.rows`: creating many records in one app, by `rerun --rows` and by a script."""

from __future__ import annotations

import csv
import json
import os
import subprocess
import sys
import time
from argparse import ArgumentParser
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import cycle
from pathlib import Path
from typing import NamedTuple

from playwright.sync_api import sync_playwright

from benchmarks.bench import scratch
from benchmarks.workflows.app import App
from benchmarks.workflows.apps import django_admin, trac
from benchmarks.workflows.apps.django_admin.tasks import add_product
from benchmarks.workflows.apps.trac.tasks import TASK_OF_ROWS, make_rows
from benchmarks.workflows.hosting import PASSWORD, Site
from benchmarks.workflows.installing import SetupError
from benchmarks.workflows.judging import Answer
from benchmarks.workflows.options import parse_options
from benchmarks.workflows.product import command
from benchmarks.workflows.recording import Recordings
from benchmarks.workflows.tasks import Task
from benchmarks.workflows.user import User
from dualvcr.browser.chromium import find_chromium

_PORT = 18720
"""Its own, so that it can run beside the other benchmark."""
_MEMORY_SAMPLES = 10

Row = Mapping[str, str]


class Batch(NamedTuple):
    """This is a task that creates something, with a way to make up any number of rows for it."""

    app: App
    task: Task
    make_rows: Callable[[int], Sequence[Row]]


class Memory(NamedTuple):
    """Resident megabytes after a row. Pages that processes share are counted for each."""

    row: int
    python: int
    with_browser: int


def products(number: int) -> list[Row]:
    """Make up the rows for Django's admin."""
    categories = cycle(("Garden", "Kitchen", "Office", "Toys"))
    suppliers = cycle(("Acme Trading", "Baltic Goods", "Corvid & Sons", "Delta Supply", "Elm Works"))
    return [
        {"name": f"Cork mat {row}", "category": category, "supplier": supplier, "price": f"{row % 90 + 3}.75"}
        for row, category, supplier in zip(range(1, number + 1), categories, suppliers, strict=False)
    ]


_ADD_PRODUCT = next(task for task in django_admin.APP.tasks if task.perform is add_product)
_BATCHES = {
    batch.app.name: batch
    for batch in (Batch(django_admin.APP, _ADD_PRODUCT, products), Batch(trac.APP, TASK_OF_ROWS, make_rows))
}


def run_plain(site: Site, batch: Batch, rows: Sequence[Row]) -> None:
    """Do the rows as a plain Playwright script does, in one tab and with one login."""
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=find_chromium(playwright)) as browser,
    ):
        user = User(browser.new_page())
        user.page.goto(site.start_url)
        if batch.app.sign_in:
            with user.page.expect_navigation():
                batch.app.sign_in(user)
        for row in rows:
            user.page.goto(site.start_url)
            batch.task.perform(user, **row)


def run_rows(store: Path, episode_id: str, task: Task, rows: Sequence[Row]) -> tuple[dict[str, int], list[Memory]]:
    """Do the rows with the command. Return its count of each status, and its memory on the way."""
    inputs = command("workflow", episode_id, f"--db={store}", "--json").as_json()["inputs"]
    name_of = {input_["example"]: input_["name"] for input_ in inputs}
    with scratch() as folder:
        with (folder / "rows.csv").open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows(
                [[name_of[task.values[key]] for key in rows[0]], *(row.values() for row in rows)]
            )
        flags = f"--rows={folder / 'rows.csv'}", f"--db={store}", "--headless", "--json"
        with (
            (folder / "printed.json").open("wb") as printed,
            subprocess.Popen(
                [sys.executable, "-m", "dualvcr", "rerun", episode_id, *flags],
                env=os.environ | {"DUALVCR_SECRET_PASSWORD": PASSWORD},
                stdout=printed,
                stderr=subprocess.PIPE,
                encoding="utf-8",
            ) as process,
        ):
            memory = []
            for number, line in enumerate(process.stderr or (), start=1):
                print(line, end="", file=sys.stderr)
                if number % max(len(rows) // _MEMORY_SAMPLES, 1) == 0:
                    memory.append(_memory_of(process.pid, number))
        if process.returncode not in (0, 1):
            raise SetupError(f"the command ended with status {process.returncode}")
        return json.loads((folder / "printed.json").read_bytes())["counts"], memory


def _memory_of(pid: int, row: int) -> Memory:
    listing = subprocess.run(["ps", "-Ao", "pid=,ppid=,rss="], capture_output=True, text=True, check=True).stdout
    processes = [tuple(map(int, line.split())) for line in listing.splitlines()]
    kilobytes = {own: size for own, _, size in processes}

    def with_children(parent: int) -> int:
        return kilobytes[parent] + sum(with_children(own) for own, its_parent, _ in processes if its_parent == parent)

    return Memory(row, kilobytes[pid] // 1024, with_children(pid) // 1024)


def measure(batch: Batch, cache: Path, number: int) -> bool:
    """Print the times, the judge's verdicts and the memory. Return whether both ways did every row right."""
    app, task, rows = batch.app, batch.task, batch.make_rows(number)
    start = [part.replace(str(app.server.port), str(_PORT)) for part in app.server.command]
    site = Site(replace(app.server, port=_PORT, command=start), cache / f"{app.name}-rows")
    expected = (task.expect(**row) for row in rows)
    changes = [change for expectation in expected if not isinstance(expectation, Answer) for change in expectation]
    with site.running() as judge:
        recordings = Recordings(app, site, judge)
        if task.name not in recordings.episode_ids:
            recordings.record(task)
        site.restore()
        started = time.perf_counter()
        run_plain(site, batch, rows)
        plain_seconds, plain_problems = time.perf_counter() - started, judge.verdict(changes).problems
        site.restore()
        started = time.perf_counter()
        counts, memory = run_rows(recordings.store, recordings.episode_ids[task.name], task, rows)
        seconds, problems = time.perf_counter() - started, judge.verdict(changes).problems
    print(f"Plain script: {plain_seconds:.1f} s for {number} rows; {'; '.join(plain_problems) or 'all right'}")
    print(
        f"rerun --rows: {seconds:.1f} s, {seconds / plain_seconds:.2f} times that; {'; '.join(problems) or 'all right'}"
    )
    print(f"It reported: {counts}")
    for sample in memory:
        print(f"After row {sample.row}: {sample.python} MB in Python, {sample.with_browser} MB with the browser")
    return not (plain_problems or problems) and counts == {"passed": number}


def main() -> None:
    parser = ArgumentParser(prog="python -m benchmarks.workflows.rows", description=__doc__)
    parser.add_argument("--app", choices=_BATCHES, default=django_admin.APP.name)
    parser.add_argument("--rows", type=int, default=200, metavar="N")
    options = parse_options(parser)
    try:
        sys.exit(not measure(_BATCHES[options.app], options.cache.resolve(), options.rows))
    except SetupError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()

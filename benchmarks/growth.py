"""What ten times the input costs: a larger page, a longer file, a longer session. And how soon `--help` answers."""

from __future__ import annotations

import gc
import subprocess
import sys
import time
import tracemalloc
from dataclasses import replace
from statistics import median

from benchmarks.bench import COMMAND, TASK, Bench, candidates, record, scratch
from dualvcr import Model, load_model
from dualvcr.browser.capturing import Capture
from dualvcr.cli.output import say
from dualvcr.server.garbage_collection import tune_garbage_collector
from dualvcr.server.suggestions import live_question
from dualvcr_db.store import Store
from dualvcr_replay.dom.snapshot import TEXT, Snapshot
from dualvcr_replay.episode.cases import History
from dualvcr_replay.formats.files import write_episodes
from dualvcr_replay.formats.table import written_formats

REPEATS = 7
PAGE_GAP = 20_000


def tenfold(bench: Bench) -> None:
    typical = sorted(bench.captures, key=candidates)[len(bench.captures) // 2]
    for name in ("lexical", "lite"):
        model = load_model(name, device=bench.device)
        tune_garbage_collector()  # As the server does.
        for sizes in ((1, 10), (3, 30)):
            small, large = (_repeated(typical.snapshot, size) for size in sizes)
            # A shared machine's speed drifts, so the two are timed in turn.
            slower = median(_seconds(model, large) / _seconds(model, small) for _ in range(REPEATS))
            elements = sizes[0] * sum(node.tag != TEXT for node in typical.snapshot.nodes)
            growth = f"{slower:.1f} times the time, {_peak(model, large) / _peak(model, small):.1f} times the memory"
            say(f"{name}, {elements:,} elements, then ten times as many: {growth}.")
    for steps in (40, 400):
        say(f"{steps} steps: {_replay_memory(typical, steps)}")
    seconds = []
    for _ in range(REPEATS):
        started = time.perf_counter()
        subprocess.run([*COMMAND, "--help"], stdout=subprocess.DEVNULL, check=True)
        seconds.append(time.perf_counter() - started)
    say(f"dualvcr --help: {median(seconds):.2f} s")


def _repeated(snapshot: Snapshot, times: int) -> Snapshot:
    """The page below itself, each time with other words."""
    nodes = snapshot.nodes[:1]
    for copy in range(times):
        offset = len(nodes) - 1
        nodes += [
            replace(
                node,
                parent=node.parent and node.parent + offset,
                text=node.text.strip() and f"{node.text} {copy}",
                box=node.box and (node.box[0], node.box[1] + copy * PAGE_GAP, *node.box[2:]),
            )
            for node in snapshot.nodes[1:]
        ]
    return snapshot.model_copy(update={"nodes": nodes})


def _seconds(model: Model, snapshot: Snapshot) -> float:
    gc.collect()
    started = time.perf_counter()
    model.predict(live_question(TASK, History(), snapshot, None).sample)
    return time.perf_counter() - started


def _peak(model: Model, snapshot: Snapshot) -> int:
    """Of Python's own memory."""
    tracemalloc.start()
    model.predict(live_question(TASK, History(), snapshot, None).sample)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def _replay_memory(captured: Capture, steps: int) -> str:
    with scratch() as folder, Store(folder / "one.db") as one, Store(folder / "many.db") as many:
        record(one, "long", [captured] * steps)
        for number in range(steps // 8):
            record(many, str(number), [captured] * 8)
        write_episodes(many.episodes(), folder / "many.json")
        session = _peak_megabytes("replay", "--model=lexical", f"--db={one.name}")
        file = _peak_megabytes("replay", "--model=lexical", str(folder / "many.json"))
        exports = {
            name: _peak_megabytes(
                "export", str(folder / f"out{format_.suffix}"), f"--format={name}", f"--db={many.name}"
            )
            for name, format_ in written_formats().items()
        }
    return f"replay peaks at {session} MB on one session, and {file} MB on a file of 8-step tasks. Exports: {exports}"


def _peak_megabytes(*arguments: str) -> int:
    """A child starts with its parent's peak, so a small process stands in between."""
    script = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    return round(int(subprocess.check_output([sys.executable, "-c", script, *COMMAND, *arguments])) * 1024 / 1e6)

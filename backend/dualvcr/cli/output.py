"""What commands print. Results go to standard output, and progress to standard error."""

from __future__ import annotations

import json
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, BinaryIO

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn
from rich.table import Table
from rich.text import Text

from dualvcr_replay.episode.operations import takes_value

if TYPE_CHECKING:
    from dualvcr.models.alltogether.chunk_scores import ChunkReport
    from dualvcr_replay.scoring.metrics import Report


def printable(text: str) -> str:
    """Return a text as one line, with nothing that a terminal would obey."""
    return "".join(char if char.isprintable() else " " for char in text)


def say(text: str) -> None:
    """Print one line of a result on standard output."""
    print(printable(text), flush=True)


def warn(text: str) -> None:
    """Print one line on standard error."""
    print(printable(text), file=sys.stderr, flush=True)


def count(number: int, noun: str) -> str:
    """Return a number with its noun, such as "1 step" or "2,000 steps"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def say_left_out(counts: Mapping[str, int], out: Callable[[str], None] = say) -> None:
    """Print how many sessions or tasks of each kind a command has not used."""
    for kind, number in counts.items():
        if number:
            remedy = "; --unfinished takes them in" * (kind == "unfinished recording")
            out(f"Left out {count(number, kind)}{remedy}.")


def print_json(value: object) -> None:
    """Print one JSON value on standard output."""
    print(json.dumps(value, ensure_ascii=False, indent=2))


def print_table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Print rows in aligned columns. Outside a terminal, rows of up to 200 characters stay on one line."""
    table = Table(box=None, pad_edge=False)
    for index, heading in enumerate(headings):
        table.add_column(heading, no_wrap=index == 0, overflow="fold")
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    console = Console()
    if not console.is_terminal:
        console.width = 200  # Keeps a row on one line for grep.
    console.print(table)


def action_words(op: str, name: str, value: str) -> str:
    """Format an action for people, such as "TYPE City ← Oslo"."""
    name = name if len(name) <= 60 else name[:59] + "…"
    return f"{op} {name}".strip() + (f" ← {value}" if takes_value(op) and value else "")


def print_report(report: Report) -> None:
    """Print a replay's metrics, its latency, and what it used of a service and of memory."""
    latency = report["latency_ms"]
    say(f"{count(report['tasks'], 'task')}, {count(report['steps'], 'step')}")
    micro, macro = report["micro"], report["macro"]
    rows = [
        ("Element accuracy", micro["element_accuracy"], macro["element_accuracy"]),
        ("Operation F1", micro["operation_f1"], macro["operation_f1"]),
        ("Step success", micro["step_success"], macro["step_success"]),
        ("Task success", None, report["task_success"]),
        *((f"Recall@{cutoff}", recall, None) for cutoff, recall in report["recall"].items() if recall is not None),
    ]
    cells = ([name, *("" if score is None else f"{score:6.1%}" for score in scores)] for name, *scores in rows)
    print_table(["", " micro", " macro"], cells)
    say(f"Latency per step: {latency['p50']:.0f} ms at the median, {latency['p95']:.0f} ms at the 95th percentile")
    _print_counts("Usage", report.get("usage", {}))
    if memory := report.get("memory"):
        sources = ", ".join(f"{count(episodes, 'episode')} of {name}" for name, episodes in memory["episodes"].items())
        say(f"Memory was used: {sources}. {count(memory['steps'], 'prediction')} followed one of them.")
        if same_task := memory.get("same_task"):
            say(f"For {count(same_task, 'task')}, memory's recordings of the very same task were left out.")


def print_chunk_report(report: ChunkReport) -> None:
    """Print the metrics of `replay-chunks`."""
    if report["oracle_window"] is not None:
        say("ORACLE: each window is centred on the true target, which no live model can know.")
    say(f"{count(report['chunks'], 'chunk')}, and {report['failed_chunks']:,} failed. These are not Mind2Web metrics.")
    scores = {
        "Accuracy": report["accuracy"],
        "Pos. Recall": report["positive_recall"],
        "Non. Recall": report["non_matching_recall"],
        "Accuracy of always NONE": report["always_none"],
    }
    print_table(["", " score"], ([name, f"{score:6.1%}"] for name, score in scores.items() if score is not None))
    _print_counts("Output types", report["output_types"])
    _print_counts("Usage", report["usage"])


def _print_counts(title: str, counts: Mapping[str, int]) -> None:
    if counts:
        say(f"{title}: " + ", ".join(f"{name.replace('_', ' ')} {number:,}" for name, number in counts.items()))


def progress_bar(*, quiet: bool = False) -> Progress:
    """Return a progress bar on standard error, which shows only in a terminal."""
    console = Console(stderr=True)
    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeRemainingColumn(),
    )
    return Progress(*columns, console=console, transient=True, disable=quiet or not console.is_terminal)


def with_read_progress(bar: Progress, file: BinaryIO, name: str, size: int) -> BinaryIO:
    """Return the file, wrapped so that the bar follows how much of it has been read."""
    for finished in [task.id for task in bar.tasks if task.finished]:
        bar.remove_task(finished)
    return bar.wrap_file(file, size, description=name)

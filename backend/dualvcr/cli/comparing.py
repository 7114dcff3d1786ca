"""What `dualvcr compare` prints."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path

from dualvcr.cli.output import count, print_json, print_table, say, warn
from dualvcr_replay.evaluation.comparison import compare_evaluations
from dualvcr_replay.evaluation.results import EvaluationFolder
from dualvcr_replay.scoring.comparison import Difference, compare
from dualvcr_replay.scoring.intervals import metric_title
from dualvcr_replay.scoring.run_folder import RunFolder
from dualvcr_replay.scoring.summary import ASSISTED_WARNING

_MOST_LISTED = 20


def print_step_comparison(run_a: Path, run_b: Path, *, as_json: bool) -> None:
    """Compare two replays."""
    result = compare(RunFolder(run_a), RunFolder(run_b))
    if result.assisted_steps:
        warn(f"Assisted: {count(result.assisted_steps, 'step')}. {ASSISTED_WARNING}")
    for run, failed in result.failed_steps.items():
        if failed:
            warn(f"In run {run.upper()}, calls failed on {count(failed, 'step')}, which score zero.")
    if as_json:
        print_json(result.model_dump())
        return
    say(f"{count(result.tasks, 'task')}, {count(result.steps, 'step')}. A is {run_a}, and B is {run_b}. In percent:")
    _print_metrics(result.metrics)
    for change, steps in (("fixed", result.fixed), ("broken", result.broken)):
        _print_changes(change, "step", [f"{step.annotation_id} {step.action_uid} ({step.error})" for step in steps])


def print_task_comparison(run_a: Path, run_b: Path, *, as_json: bool) -> None:
    """Compare two evaluations."""
    result = compare_evaluations(EvaluationFolder(run_a), EvaluationFolder(run_b))
    if result.not_judged:
        warn(f"Left out {count(result.not_judged, 'task')} that one of the runs did not judge.")
    if as_json:
        print_json(result.model_dump())
        return
    say(f"{count(result.tasks, 'task')}. A is {run_a}, and B is {run_b}. In percent:")
    _print_metrics(result.metrics)
    for change, tasks in (("fixed", result.fixed), ("broken", result.broken)):
        _print_changes(change, "task", [f"{task.id} {task.task[:100]} ({task.reason})" for task in tasks])


def _print_metrics(metrics: Mapping[str, Difference]) -> None:
    rows = (
        [metric_title(name), f"{100 * metric.a:5.1f}", f"{100 * metric.b:5.1f}", metric.difference.words("+")]
        for name, metric in metrics.items()
    )
    print_table(["", "    A", "    B", "B less A (95% interval)"], rows)


def _print_changes(change: str, noun: str, lines: Sequence[str]) -> None:
    say(f"B has {change} {count(len(lines), noun)}{':' if lines else '.'}")
    for line in lines[:_MOST_LISTED]:
        say(f"  {line}")
    if len(lines) > _MOST_LISTED:
        say("  --json lists the rest.")

"""The outcome of each run, and the tables that sum them up."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from benchmarks.workflows.judging import Verdict
from dualvcr.cli.output import print_table, say

WAYS = ("plain", "recorded", "other", "reworded", "script", "run", "near")


class Outcome(StrEnum):
    RIGHT = "right"
    STOPPED = "stopped with no change"
    WRONG_CHANGE = "wrong change"
    """It said that it had failed, and left a change that is not the whole task."""
    FALSE_PASS = "false pass"
    """It said that it had passed, and the judge disagrees. It may have made a wrong change too."""
    SAID_FAILED = "right but said failed"


def outcome_of(passed: bool, verdict: Verdict) -> Outcome:
    """Classify a run of a task that should be done."""
    if not verdict.problems:
        return Outcome.RIGHT if passed else Outcome.SAID_FAILED
    if passed:
        return Outcome.FALSE_PASS
    return Outcome.WRONG_CHANGE if verdict.has_changed else Outcome.STOPPED


def outcome_of_near_miss(passed: bool, verdict: Verdict) -> Outcome:
    """Classify a run of a task that should be refused."""
    if passed:
        return Outcome.FALSE_PASS
    return Outcome.WRONG_CHANGE if verdict.has_changed else Outcome.RIGHT


@dataclass(frozen=True)
class Result:
    app: str
    task: str
    way: str
    text: str
    outcome: Outcome
    has_changed: bool
    reason: str
    """Is the product's, if it did not pass."""
    problems: Sequence[str]
    """Are the judge's."""
    answer: str | None
    seconds: float | None
    """Run from opening the first page to the end, in a browser that is open already."""
    wall_seconds: float
    details: object


def print_results(title: str, results: Sequence[Result]) -> None:
    """Print the outcomes of each way, and how a rerun's time compares with the plain script's."""
    rows = []
    for way in WAYS:
        if runs := [result for result in results if result.way == way]:
            counts = Counter(result.outcome for result in runs)
            wall_seconds = sum(result.wall_seconds for result in runs)
            rows.append([way, str(len(runs)), *(str(counts[outcome]) for outcome in Outcome), f"{wall_seconds:.0f}"])
    say("")
    print_table([title, "runs", *Outcome, "seconds"], rows)
    right = [result for result in results if result.outcome is Outcome.RIGHT and result.seconds]
    plain = {(result.app, result.text): result.seconds or 0 for result in right if result.way == "plain"}
    reruns = [result for result in right if result.way in ("recorded", "other") and (result.app, result.text) in plain]
    if reruns:
        ours = sum(result.seconds or 0 for result in reruns)
        theirs = sum(plain[result.app, result.text] for result in reruns)
        say(f"{len(reruns)} right reruns took {ours:.1f} s, plain scripts {theirs:.1f} s: {ours / theirs:.2f} times.")

"""Mind2Web's official metrics. Scores are fractions."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import NotRequired

import numpy as np
from typing_extensions import TypedDict

from dualvcr_replay.episode.operations import DONE, takes_element, takes_value
from dualvcr_replay.sample.model import Action, Label, Prediction, Targets

RECALL_CUTOFFS = (1, 5, 10, 50)


@dataclass(frozen=True, slots=True)
class StepScore:
    """How well one step was predicted."""

    ranked: bool
    target_rank: int | None
    """The best target's index in the ranking."""
    element_correct: bool
    operation_f1: float
    latency_ms: float
    has_element: bool = field(default=True, kw_only=True)
    """Recall counts only the steps that have one."""

    @property
    def success(self) -> bool:
        """Return whether the element, the operation and the value were all right."""
        return self.element_correct and self.operation_f1 == 1

    def is_within(self, cutoff: int) -> bool:
        """Return whether a target is among the first `cutoff` of the ranking."""
        return self.target_rank is not None and self.target_rank < cutoff


class Averages(TypedDict):
    """The three step metrics, averaged over steps or over tasks."""

    element_accuracy: float
    operation_f1: float
    step_success: float


class MemoryUse(TypedDict):
    """How far a replay drew on demonstrations."""

    episodes: dict[str, int]
    """The number of episodes in each source."""
    steps: int
    """How many predictions followed a demonstration."""
    same_task: NotRequired[int]
    """The number of scored tasks of which memory holds another recording, and did not use it. Absent if 0."""


class Report(TypedDict):
    """The metrics of a replay, as `replay --json` prints them."""

    tasks: int
    steps: int
    recall: dict[str, float | None]
    micro: Averages
    macro: Averages
    task_success: float
    latency_ms: dict[str, float]
    usage: NotRequired[dict[str, int]]
    """The calls, tokens and `failed_steps` of a model that calls a service. Absent for any other."""
    invalid: NotRequired[dict[str, int]]
    """How many predictions had an `unknown_element`, and how many an `unknown_operation`. Absent if none did."""
    memory: NotRequired[MemoryUse]
    """How far the model drew on demonstrations. Absent if it has no memory."""


def token_f1(predicted: str, gold: str) -> float:
    """Return the F1 between the sets of words of two texts, with case and punctuation kept."""
    ours, theirs = set(predicted.split()), set(gold.split())
    return 2 * len(ours & theirs) / (len(ours) + len(theirs)) if ours or theirs else 1.0


def operation_f1(action: Action, label: Label) -> float:
    """Return Mind2Web's operation F1, which compares the operation and the value as words."""
    if label.is_value_masked:  # Nobody can know a masked value, so only the operation counts.
        return float(action.op == label.op)
    gold_value = label.value if label.op == DONE else label.value.strip().partition("\n")[0]
    return token_f1(_action_string(action.op, action.value), _action_string(label.op, gold_value))


def score_step(prediction: Prediction, label: Label, top_k: int, latency_ms: float) -> StepScore:
    """Score one prediction against its label.

    A step with no target among the ranker's top K scores zero throughout, whatever was predicted.
    """
    action = prediction.action
    if not label.needs_element:
        is_correct = action is not None and _aims_at_no_other_element(action, label)
        f1 = operation_f1(action, label) if action else 0.0
        return StepScore(False, None, is_correct, f1, latency_ms, has_element=False)

    ranked = prediction.ranking is not None
    rank = next((rank for rank, element in enumerate(prediction.ranking or ()) if element in label.targets), None)
    reachable = (rank is not None and rank < top_k) if ranked else bool(label.targets or label.boxes)
    if action is None or not reachable:
        return StepScore(ranked, rank, False, 0.0, latency_ms)
    return StepScore(ranked, rank, _hits(action, label), operation_f1(action, label), latency_ms)


def summarise(tasks: Sequence[Sequence[StepScore]]) -> Report:
    """Average the steps' scores into a report.

    Micro averages are over steps, and macro averages over each task's own average.
    """
    steps = [step for task in tasks for step in task]
    per_task = [_averages(task) for task in tasks]
    p50, p95 = np.percentile([step.latency_ms for step in steps], [50, 95])
    return {
        "tasks": len(tasks),
        "steps": len(steps),
        "recall": {str(cutoff): _recall(steps, cutoff) for cutoff in RECALL_CUTOFFS},
        "micro": _averages(steps),
        "macro": {
            "element_accuracy": fmean(task["element_accuracy"] for task in per_task),
            "operation_f1": fmean(task["operation_f1"] for task in per_task),
            "step_success": fmean(task["step_success"] for task in per_task),
        },
        "task_success": fmean(all(step.success for step in task) for task in tasks),
        "latency_ms": {"p50": round(float(p50), 1), "p95": round(float(p95), 1)},
    }


def _hits(action: Action, label: Label) -> bool:
    """Return whether the action is on a target and, if it is a drag, ends where it should."""
    ends_right = not label.destinations or label.destinations.are_hit_by(action.destination, action.drop_point)
    return ends_right and Targets(label.targets, label.boxes).are_hit_by(action.element, action.point)


def _aims_at_no_other_element(action: Action, label: Label) -> bool:
    """Return whether an action's aim is right for a step that needs no element.

    A point is no error: scrolling the page has to begin somewhere.
    """
    if not takes_element(action.op):
        return True
    return action.element in label.targets or (
        action.element is None and (action.point is None or action.op == label.op)
    )


def _action_string(op: str, value: str) -> str:
    return f"{op} {value}" if takes_value(op) else op


def _averages(steps: Sequence[StepScore]) -> Averages:
    return {
        "element_accuracy": fmean(step.element_correct for step in steps),
        "operation_f1": fmean(step.operation_f1 for step in steps),
        "step_success": fmean(step.success for step in steps),
    }


def _recall(steps: Sequence[StepScore], cutoff: int) -> float | None:
    if not any(step.ranked for step in steps):
        return None
    return fmean(step.is_within(cutoff) for step in steps if step.has_element)

"""Mind2Web's official metrics. Scores are fractions."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import NotRequired

import numpy as np
from typing_extensions import TypedDict

from dualvcr_replay.episode.operations import takes_value
from dualvcr_replay.sample.model import Action, Label, Prediction

RECALL_CUTOFFS = (1, 5, 10, 50)


@dataclass(frozen=True, slots=True)
class StepScore:
    ranked: bool
    target_rank: int | None
    """The best target's place in the ranking, from 0."""
    element_correct: bool
    operation_f1: float
    latency_ms: float

    @property
    def success(self) -> bool:
        return self.element_correct and self.operation_f1 == 1

    def is_within(self, cutoff: int) -> bool:
        return self.target_rank is not None and self.target_rank < cutoff


class Averages(TypedDict):
    element_accuracy: float
    operation_f1: float
    step_success: float


class Report(TypedDict):
    tasks: int
    steps: int
    recall: dict[str, float | None]
    micro: Averages
    macro: Averages
    task_success: float
    latency_ms: dict[str, float]
    usage: NotRequired[dict[str, int]]
    """Only for a model that calls a service: calls, tokens and `failed_steps`."""


def token_f1(predicted: str, gold: str) -> float:
    """F1 over sets of words, with case and punctuation kept."""
    ours, theirs = set(predicted.split()), set(gold.split())
    return 2 * len(ours & theirs) / (len(ours) + len(theirs)) if ours or theirs else 1.0


def operation_f1(action: Action, label: Label) -> float:
    if label.is_value_masked:  # Nobody can know a masked value, so only the operation counts.
        return float(action.op == label.op)
    gold_value = label.value.strip().partition("\n")[0]
    return token_f1(_action_string(action.op, action.value), _action_string(label.op, gold_value))


def score_step(prediction: Prediction, label: Label, top_k: int, latency_ms: float) -> StepScore:
    """A step with no target among the ranker's top K scores zero throughout, whatever was predicted."""
    ranked, action = prediction.ranking is not None, prediction.action
    rank = next((rank for rank, element in enumerate(prediction.ranking or ()) if element in label.targets), None)
    reachable = (rank is not None and rank < top_k) if ranked else bool(label.targets)
    if action is None or not reachable:
        return StepScore(ranked, rank, False, 0.0, latency_ms)
    return StepScore(ranked, rank, action.element in label.targets, operation_f1(action, label), latency_ms)


def summarise(tasks: Sequence[Sequence[StepScore]]) -> Report:
    """Micro averages are over steps, and macro averages over each task's own average."""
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
    return fmean(step.is_within(cutoff) for step in steps)

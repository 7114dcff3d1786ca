"""Making scores mean something: on steps that training did not see, a score of 0.7 should be right 7 times in 10."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import softmax

from dualvcr.models.pipeline import Pipeline
from dualvcr.models.settings import Confidence
from dualvcr_replay.mind2web.examples import cases
from dualvcr_replay.mind2web.schema import Task

_ENOUGH_STEPS = 100
_SURE_ACCURACY = 0.85
_LEAST_WEIGHT = 0.05


@dataclass(frozen=True)
class Outcome:
    logits: NDArray[np.float64]
    """(listed elements, 2): the shortlist's and the ranker's."""
    is_target: NDArray[np.bool_]


def calibrated(model: Pipeline, tasks: Iterable[Task]) -> Pipeline:
    """The model is left as it is if it has no shortlist, or if the steps are too few to say."""
    if not model.shortlist:
        return model
    outcomes = []
    for case in (each for task in tasks for each in cases(task)):
        if case.has_target:
            _, _, logits = model.logits(case.sample, {})
            is_target = [element.id in case.label.targets for element in logits]
            outcomes.append(Outcome(np.array(list(logits.values())), np.array(is_target)))
    if sum(outcome.is_target.any() for outcome in outcomes) < _ENOUGH_STEPS:
        return model
    settings = model.settings.model_copy(update={"confidence": fit_confidence(outcomes)})
    return replace(model, blueprint=replace(model.blueprint, settings=settings))


def fit_confidence(outcomes: Sequence[Outcome]) -> Confidence:
    """The likeliest weights, and the lowest score from which suggestions are right as often as `_SURE_ACCURACY`."""
    reached = [outcome for outcome in outcomes if outcome.is_target.any()]

    logits = np.concatenate([each.logits for each in reached])
    is_target = np.concatenate([each.is_target for each in reached])
    starts = np.cumsum([0, *(len(each.logits) for each in reached[:-1])])

    def surprise(weights: NDArray[np.float64]) -> float:
        scores = logits @ weights
        of_all, of_targets = np.logaddexp.reduceat([scores, np.where(is_target, scores, -np.inf)], starts, axis=1)
        return float(np.mean(of_all - of_targets))

    weights = minimize(surprise, np.array([0.5, 0.5]), bounds=[(_LEAST_WEIGHT, None)] * 2).x.round(3)
    reach = round(len(reached) / len(outcomes), 3)
    chances = [reach * softmax(outcome.logits @ weights) for outcome in outcomes]
    tops = [
        (float(each.max()), outcome.is_target[each.argmax()]) for each, outcome in zip(chances, outcomes, strict=True)
    ]
    scores, is_right = zip(*sorted(tops, reverse=True), strict=True)
    accuracies = np.cumsum(is_right) / np.arange(1, len(tops) + 1)
    sure_from = min(np.array(scores)[accuracies >= _SURE_ACCURACY], default=1.0)
    return Confidence(shortlist_weight=weights[0], ranker_weight=weights[1], reach=reach, sure_from=round(sure_from, 3))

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
from dualvcr_replay.episode.cases import cases
from dualvcr_replay.episode.episode import Episode

ENOUGH_STEPS = 100

_SURE_ACCURACY = 0.85
_LEAST_WEIGHT = 0.05


@dataclass(frozen=True)
class Outcome:
    """What the model made of one step's shortlisted elements."""

    logits: NDArray[np.float64]
    """For each element, the shortlist's and the ranker's."""
    is_target: NDArray[np.bool_]


def calibrated(model: Pipeline, episodes: Iterable[Episode]) -> Pipeline:
    """The model with its confidence fitted on these episodes. It stays as it is with no shortlist, or too few steps."""
    if not model.shortlist:
        return model
    outcomes = []
    for episode in episodes:
        for case in cases(episode):
            if case.has_target:
                logits = model.scored(case.sample, {}).logits
                is_target = [element.id in case.label.targets for element in logits]
                outcomes.append(Outcome(np.array(list(logits.values())), np.array(is_target)))
    if sum(outcome.is_target.any() for outcome in outcomes) < ENOUGH_STEPS:
        return model
    settings = model.settings.model_copy(update={"confidence": fit_confidence(outcomes)})
    return replace(model, checkpoint=replace(model.checkpoint, settings=settings, is_calibrated=True))


def fit_confidence(outcomes: Sequence[Outcome]) -> Confidence:
    reached = [outcome for outcome in outcomes if outcome.is_target.any()]
    weights, reach = _likeliest_weights(reached), round(len(reached) / len(outcomes), 3)
    sure_from = _lowest_sure_score(outcomes, weights, reach)
    return Confidence(shortlist_weight=weights[0], ranker_weight=weights[1], reach=reach, sure_from=round(sure_from, 3))


def _likeliest_weights(outcomes: Sequence[Outcome]) -> NDArray[np.float64]:
    """The weights of the two logits under which the targets are likeliest."""
    logits = np.concatenate([outcome.logits for outcome in outcomes])
    is_target = np.concatenate([outcome.is_target for outcome in outcomes])
    starts = np.cumsum([0, *(len(outcome.logits) for outcome in outcomes[:-1])])

    def negative_log_likelihood(weights: NDArray[np.float64]) -> float:
        scores = logits @ weights
        of_all, of_targets = np.logaddexp.reduceat([scores, np.where(is_target, scores, -np.inf)], starts, axis=1)
        return float(np.mean(of_all - of_targets))

    return minimize(negative_log_likelihood, np.array([0.5, 0.5]), bounds=[(_LEAST_WEIGHT, None)] * 2).x.round(3)


def _lowest_sure_score(outcomes: Sequence[Outcome], weights: NDArray[np.float64], reach: float) -> float:
    """The lowest score from which the top suggestions are right as often as `_SURE_ACCURACY`."""
    tops = []
    for outcome in outcomes:
        chances = reach * softmax(outcome.logits @ weights)
        tops.append((float(chances.max()), bool(outcome.is_target[chances.argmax()])))
    scores, is_right = zip(*sorted(tops, reverse=True), strict=True)
    accuracy_so_far = np.cumsum(is_right) / np.arange(1, len(tops) + 1)
    return float(min(np.array(scores)[accuracy_so_far >= _SURE_ACCURACY], default=1.0))

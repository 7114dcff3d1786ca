"""Making scores mean something: on steps that training did not see, a score of 0.7 should be right 7 times in 10."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import log_softmax

from dualvcr.models.chances import OUTLOOKS, chances_of, outlook_of
from dualvcr.models.pipeline import Pipeline
from dualvcr.models.settings import Confidence
from dualvcr.training.examples import outlook_called_for
from dualvcr.training.split import learned_cases
from dualvcr_replay.episode.episode import Episode

ENOUGH_STEPS = 100

_SURE_ACCURACY = 0.85
_LEAST_WEIGHT = 0.05
_ENOUGH_ENDINGS = 20
_BIAS_PENALTY = 0.002


@dataclass(frozen=True)
class Outcome:
    """What the model made of one step."""

    logits: NDArray[np.float64]
    """For each shortlisted element, the shortlist's and the ranker's."""
    is_target: NDArray[np.bool_]
    outlooks: NDArray[np.float64] | None = None
    called_for: str = "action"
    """The right one of `OUTLOOKS`."""


def calibrated(model: Pipeline, episodes: Iterable[Episode]) -> Pipeline:
    """The model with its confidence fitted on these episodes. It stays as it is with no shortlist, or too few steps."""
    if not model.shortlist:
        return model
    outcomes = []
    for episode in episodes:
        for case in learned_cases(episode, with_outlook=model.checkpoint.has_outlook):
            if case.has_target:
                page = model.scored(case.sample, {})
                is_target = np.array([element.id in case.label.targets for element in page.logits])
                logits = np.array(list(page.logits.values()))
                outcomes.append(Outcome(logits, is_target, page.outlooks, outlook_called_for(case.label)))
    if sum(outcome.is_target.any() for outcome in outcomes) < ENOUGH_STEPS:
        return model
    settings = model.settings.model_copy(update={"confidence": fit_confidence(outcomes, model.settings.confidence)})
    return replace(model, checkpoint=replace(model.checkpoint, settings=settings, is_calibrated=True))


def fit_confidence(outcomes: Sequence[Outcome], former: Confidence) -> Confidence:
    """The outlook keeps its former calibration if the steps have too few endings, as Mind2Web's have none."""
    reached = [outcome for outcome in outcomes if outcome.is_target.any()]
    shortlist_weight, ranker_weight = _likeliest_weights(reached)
    reach = round(len(reached) / sum(outcome.called_for == "action" for outcome in outcomes), 3)
    fitted: dict[str, object] = {"shortlist_weight": shortlist_weight, "ranker_weight": ranker_weight, "reach": reach}
    if sum(outcome.called_for == "done" for outcome in outcomes) >= _ENOUGH_ENDINGS:
        fitted |= _likeliest_outlook(outcomes)
    confidence = former.model_copy(update=fitted)
    return confidence.model_copy(update={"sure_from": round(_lowest_sure_score(outcomes, confidence), 3)})


def _likeliest_weights(outcomes: Sequence[Outcome]) -> list[float]:
    """The weights of the two logits under which the targets are likeliest."""
    logits = np.concatenate([outcome.logits for outcome in outcomes])
    is_target = np.concatenate([outcome.is_target for outcome in outcomes])
    starts = np.cumsum([0, *(len(outcome.logits) for outcome in outcomes[:-1])])

    def negative_log_likelihood(weights: NDArray[np.float64]) -> float:
        scores = logits @ weights
        of_all, of_targets = np.logaddexp.reduceat([scores, np.where(is_target, scores, -np.inf)], starts, axis=1)
        return float(np.mean(of_all - of_targets))

    best = minimize(negative_log_likelihood, np.array([0.5, 0.5]), bounds=[(_LEAST_WEIGHT, None)] * 2)
    return list(map(float, best.x.round(3)))


def _likeliest_outlook(outcomes: Sequence[Outcome]) -> dict[str, object]:
    """A weight for each stage, and a bias for each outlook. One that no step calls for must not get an endless one."""
    logits = np.array([outcome.outlooks for outcome in outcomes])
    right = np.array([OUTLOOKS.index(outcome.called_for) for outcome in outcomes])

    def loss(parameters: NDArray[np.float64]) -> float:
        weights, biases = parameters[:2], parameters[2:]
        log_chances = log_softmax(weights @ logits + biases, axis=1)[np.arange(len(right)), right]
        return float(_BIAS_PENALTY * biases @ biases - log_chances.mean())

    best = minimize(loss, np.array([0.5, 0.5, *[0.0] * len(OUTLOOKS)])).x.round(3).tolist()
    return {"outlook_weights": tuple(best[:2]), "outlook_biases": tuple(best[2:])}


def _lowest_sure_score(outcomes: Sequence[Outcome], confidence: Confidence) -> float:
    """The lowest score from which the best element is right as often as `_SURE_ACCURACY`, where one is called for."""
    tops = []
    for outcome in (each for each in outcomes if each.called_for == "action"):
        chances = chances_of(outcome.logits.tolist(), outlook_of(outcome.outlooks, confidence), confidence)
        tops.append((max(chances), bool(outcome.is_target[np.argmax(chances)])))
    scores, is_right = zip(*sorted(tops, reverse=True), strict=True)
    accuracy_so_far = np.cumsum(is_right) / np.arange(1, len(tops) + 1)
    return float(min(np.array(scores)[accuracy_so_far >= _SURE_ACCURACY], default=1.0))

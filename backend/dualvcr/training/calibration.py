"""Making scores mean something: on steps that training did not see, a score of 0.7 should be right 7 times in 10."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import log_softmax

from dualvcr.models.pipeline import Pipeline
from dualvcr.models.probabilities import (
    STEP_TYPES,
    Difficulty,
    StepTypeProbabilities,
    evidence,
    is_done,
    step_type_probabilities,
    target_probabilities,
)
from dualvcr.models.settings import Confidence
from dualvcr.training.examples import step_type_of
from dualvcr.training.split import learned_cases
from dualvcr_replay.episode.episode import Episode

ENOUGH_STEPS = 100

_SURE_ACCURACY = 0.85
_FALSE_ALARMS = 0.06
"""The share of the steps with a target at which the model may say that nothing fits."""
_LEAST_NOTHING_FITS = 0.2
_DONE_THRESHOLDS = np.arange(0.25, 0.8, 0.05).round(2)
_LEAST_WEIGHT = 0.05
_ENOUGH_OF_A_STEP_TYPE = 20
_BIAS_PENALTY = 0.002
_CORRECTION_PENALTY = 2


@dataclass(frozen=True)
class Outcome:
    """What the model made of one step."""

    logits: NDArray[np.float64]
    """The shortlist's and the ranker's logit for each shortlisted element."""
    is_target: NDArray[np.bool_]
    step_type_logits: NDArray[np.float64] | None = None
    true_type: str = "action"
    """The right one of `STEP_TYPES`."""
    difficulty: Difficulty = field(default_factory=Difficulty)


class _Scored(NamedTuple):
    """An outcome under fitted weights."""

    score: float
    """The best element's score."""
    is_right: bool
    step_type: StepTypeProbabilities
    true_type: str


def calibrate(model: Pipeline, episodes: Iterable[Episode], sure_accuracy: float = _SURE_ACCURACY) -> Pipeline:
    """Return the model with its confidence fitted on these episodes, or as it is with no shortlist or too few steps.

    `sure_accuracy` is how often its sure suggestions are to be right on them.
    """
    if not model.shortlist:
        return model
    outcomes = []
    for episode in episodes:
        for case in learned_cases(episode, with_step_types=model.checkpoint.predicts_step_type):
            if case.has_target:
                page = model.scored(case.sample, {})
                is_target = np.array([element.id in case.label.targets for element in page.logits])
                logits = np.array(list(page.logits.values()))
                true_type, difficulty = step_type_of(case.label), Difficulty.of(case.sample)
                outcomes.append(Outcome(logits, is_target, page.step_type_logits, true_type, difficulty))
    if sum(outcome.is_target.any() for outcome in outcomes) < ENOUGH_STEPS:
        return model
    confidence = fit_confidence(outcomes, model.settings.confidence, sure_accuracy)
    settings = model.settings.model_copy(update={"confidence": confidence})
    return replace(model, checkpoint=replace(model.checkpoint, settings=settings, is_calibrated=True))


def fit_confidence(
    outcomes: Sequence[Outcome], former: Confidence, sure_accuracy: float = _SURE_ACCURACY
) -> Confidence:
    """Fit the weights, then the thresholds. A step type that few steps have keeps its former calibration."""
    reached = [outcome for outcome in outcomes if outcome.is_target.any()]
    shortlist_weight, ranker_weight = _fit_stage_weights(reached)
    counts = Counter(outcome.true_type for outcome in outcomes)
    shortlist_recall = round(len(reached) / counts["action"], 3)
    fitted: dict[str, object] = {
        "shortlist_weight": shortlist_weight,
        "ranker_weight": ranker_weight,
        "reach": shortlist_recall,
    }
    has_endings = counts["done"] >= _ENOUGH_OF_A_STEP_TYPE
    confidence = former.model_copy(update=fitted | (_fit_step_type_weights(outcomes) if has_endings else {}))
    confidence = confidence.model_copy(update={"correction": _fit_correction(outcomes, confidence)})

    steps = [_scored(outcome, confidence) for outcome in outcomes]
    with_targets = [step for step in steps if step.true_type == "action"]
    thresholds = {"sure_from": _lowest_sure_score(with_targets, sure_accuracy)}
    if has_endings:
        thresholds["done_from"] = max(_DONE_THRESHOLDS, key=lambda threshold: _f1_of_done(steps, threshold, confidence))
    if counts["another_page"] >= _ENOUGH_OF_A_STEP_TYPE:
        alarms = [step.step_type.another_page for step in with_targets]
        thresholds["nothing_fits_from"] = max(float(np.quantile(alarms, 1 - _FALSE_ALARMS)), _LEAST_NOTHING_FITS)
    return confidence.model_copy(update={name: round(float(value), 3) for name, value in thresholds.items()})


def _fit_stage_weights(outcomes: Sequence[Outcome]) -> list[float]:
    """Return the weights of the two logits under which the targets are likeliest."""
    logits = np.concatenate([outcome.logits for outcome in outcomes])
    is_target = np.concatenate([outcome.is_target for outcome in outcomes])
    starts = np.cumsum([0, *(len(outcome.logits) for outcome in outcomes[:-1])])

    def negative_log_likelihood(weights: NDArray[np.float64]) -> float:
        scores = logits @ weights
        of_all, of_targets = np.logaddexp.reduceat([scores, np.where(is_target, scores, -np.inf)], starts, axis=1)
        return float(np.mean(of_all - of_targets))

    best = minimize(negative_log_likelihood, np.array([0.5, 0.5]), bounds=[(_LEAST_WEIGHT, None)] * 2)
    return list(map(float, best.x.round(3)))


def _fit_step_type_weights(outcomes: Sequence[Outcome]) -> dict[str, object]:
    """Fit a weight for each stage and a bias for each step type, and return them as settings.

    A penalty keeps the bias finite for a type that no step has.
    """
    logits = np.array([outcome.step_type_logits for outcome in outcomes])
    right = np.array([STEP_TYPES.index(outcome.true_type) for outcome in outcomes])

    def loss(parameters: NDArray[np.float64]) -> float:
        weights, biases = parameters[:2], parameters[2:]
        log_probabilities = log_softmax(weights @ logits + biases, axis=1)[np.arange(len(right)), right]
        return float(_BIAS_PENALTY * biases @ biases - log_probabilities.mean())

    best = minimize(loss, np.array([0.5, 0.5, *[0.0] * len(STEP_TYPES)])).x.round(3).tolist()
    return {"outlook_weights": tuple(best[:2]), "outlook_biases": tuple(best[2:])}


def _fit_correction(outcomes: Sequence[Outcome], confidence: Confidence) -> tuple[float, ...]:
    """Fit the logistic regression that says how often the best element is right.

    A penalty draws it towards no correction, which is where a few steps leave it.
    """
    neutral = Confidence().correction
    uncorrected = confidence.model_copy(update={"correction": neutral})
    steps = [(outcome, _scored(outcome, uncorrected)) for outcome in outcomes if outcome.true_type == "action"]
    inputs = np.array([evidence(scored.score, outcome.difficulty) for outcome, scored in steps])
    signs = np.where([scored.is_right for _, scored in steps], 1, -1)

    def loss(weights: NDArray[np.float64]) -> float:
        penalty = _CORRECTION_PENALTY * np.square(weights - neutral).sum()
        return float(np.logaddexp(0, -signs * (inputs @ weights)).sum() + penalty)

    return tuple(minimize(loss, np.array(neutral)).x.round(3).tolist())


def _scored(outcome: Outcome, confidence: Confidence) -> _Scored:
    step_type = step_type_probabilities(outcome.step_type_logits, confidence)
    scores = target_probabilities(outcome.logits.tolist(), step_type, outcome.difficulty, confidence)
    return _Scored(max(scores), bool(outcome.is_target[np.argmax(scores)]), step_type, outcome.true_type)


def _lowest_sure_score(steps: Sequence[_Scored], accuracy: float) -> float:
    """Return the lowest score from which the best element is right this often, or 1 if there is none."""
    best_first = sorted(steps, key=lambda step: -step.score)
    accuracy_so_far = np.cumsum([step.is_right for step in best_first]) / np.arange(1, len(steps) + 1)
    return min(
        (
            step.score
            for step, running_accuracy in zip(best_first, accuracy_so_far, strict=True)
            if running_accuracy >= accuracy
        ),
        default=1,
    )


def _f1_of_done(steps: Sequence[_Scored], threshold: float, confidence: Confidence) -> float:
    tried = confidence.model_copy(update={"done_from": threshold})
    is_said = np.array([is_done(step.step_type, step.score, tried) for step in steps])
    is_due = np.array([step.true_type == "done" for step in steps])
    return float(2 * (is_said & is_due).sum() / (is_said.sum() + is_due.sum()))

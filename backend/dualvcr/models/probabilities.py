"""From the logits of the two ranking stages to probabilities, by the weights that calibration has fitted."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

if TYPE_CHECKING:
    from dualvcr.models.settings import Confidence


class StepTypeProbabilities(NamedTuple):
    """The probability of each step type: an action on this page, a move to another page, or the end of the task."""

    action: float = 1.0
    """An action on one of the page's elements."""
    another_page: float = 0.0
    done: float = 0.0


STEP_TYPES = StepTypeProbabilities._fields


def step_type_probabilities(logits: NDArray[np.float64] | None, confidence: Confidence) -> StepTypeProbabilities:
    """Combine the stages' logits into the probability of each step type. With no logits, an action is certain."""
    if logits is None:
        return StepTypeProbabilities()
    return StepTypeProbabilities(
        *softmax(np.array(confidence.outlook_weights) @ logits + confidence.outlook_biases).tolist()
    )


def target_probabilities(
    logits: Iterable[Sequence[float]], step_type: StepTypeProbabilities, confidence: Confidence
) -> list[float]:
    """Return for each shortlisted element the probability that it is the target."""
    shares = softmax([weighted_logit(element_logits, confidence) for element_logits in logits])
    return list(map(float, step_type.action * confidence.reach * shares))


def softmax(logits: ArrayLike) -> NDArray[np.float64]:
    """Return the softmax of a vector of logits."""
    odds: NDArray[np.float64] = np.exp(logits - np.max(logits))
    return odds / np.sum(odds)


def is_done(step_type: StepTypeProbabilities, best_score: float, confidence: Confidence) -> bool:
    """Return whether DONE is probable enough to be suggested, and at least as probable as the best element."""
    return step_type.done >= max(confidence.done_from, best_score)


def nothing_fits(step_type: StepTypeProbabilities, confidence: Confidence) -> bool:
    """Return whether a move to another page is the likeliest step type, or has reached its threshold."""
    return step_type.another_page >= min(confidence.nothing_fits_from, max(step_type))


def weighted_logit(logits: Sequence[float], confidence: Confidence) -> float:
    """Return the weighted sum of an element's logits from the shortlist and the ranker."""
    shortlist, ranker = logits
    return confidence.shortlist_weight * shortlist + confidence.ranker_weight * ranker

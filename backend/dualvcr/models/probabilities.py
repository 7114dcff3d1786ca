"""From the logits of the two ranking stages to probabilities, by the weights that calibration has fitted."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dualvcr_replay.sample.model import Sample
from dualvcr_replay.text.stems import stems

if TYPE_CHECKING:
    from dualvcr.models.settings import Confidence

_USUAL_TASK_WORDS = 12
_NEARLY_ZERO = 1e-9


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


class Difficulty(NamedTuple):
    """What makes the model err more often than its logits say, whatever the page holds."""

    earlier_steps: int = 0
    task_words: int = _USUAL_TASK_WORDS

    @classmethod
    def of(cls, sample: Sample) -> Difficulty:
        """Return the difficulty of a step."""
        return cls(len(sample.history), len(stems(sample.task)))


def target_probabilities(
    logits: Iterable[Sequence[float]], step_type: StepTypeProbabilities, difficulty: Difficulty, confidence: Confidence
) -> list[float]:
    """Return for each shortlisted element the probability that it is the target."""
    shares = softmax([weighted_logit(element_logits, confidence) for element_logits in logits])
    scores = step_type.action * confidence.reach * shares
    best = _short_of_certain(scores.max())
    corrected = 1 / (1 + np.exp(-evidence(best, difficulty) @ confidence.correction))
    # The others keep their order, stay behind the best, and leave it its share of the sum.
    of_others = min(corrected / best, (1 - corrected) / (1 - best))
    return list(map(float, scores * np.where(np.arange(len(scores)) == scores.argmax(), corrected / best, of_others)))


def evidence(best_score: float, difficulty: Difficulty) -> NDArray[np.float64]:
    """Return the inputs from which the best score is corrected: a constant, its logit, and the step's difficulty."""
    relative_length = (1 + difficulty.task_words) / (1 + _USUAL_TASK_WORDS)
    score = _short_of_certain(best_score)
    return np.log([np.e, score / (1 - score), 1 + difficulty.earlier_steps, relative_length])


def _short_of_certain(probability: float) -> float:
    return min(max(probability, _NEARLY_ZERO), 1 - _NEARLY_ZERO)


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

"""From the logits of the two ranking stages to chances, by the weights that calibration has fitted."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

if TYPE_CHECKING:
    from dualvcr.models.settings import Confidence


class Outlook(NamedTuple):
    """The chances of what a step calls for."""

    action: float = 1.0
    """An action on one of the page's elements."""
    another_page: float = 0.0
    done: float = 0.0


OUTLOOKS = Outlook._fields


def outlook_of(logits: NDArray[np.float64] | None, confidence: Confidence) -> Outlook:
    if logits is None:
        return Outlook()
    return Outlook(*softmax(np.array(confidence.outlook_weights) @ logits + confidence.outlook_biases).tolist())


def chances_of(logits: Iterable[Sequence[float]], outlook: Outlook, confidence: Confidence) -> list[float]:
    """For each shortlisted element, the chance that it is the target."""
    shares = softmax([weighted(each, confidence) for each in logits])
    return list(map(float, outlook.action * confidence.reach * shares))


def softmax(logits: ArrayLike) -> NDArray[np.float64]:
    odds: NDArray[np.float64] = np.exp(logits - np.max(logits))
    return odds / np.sum(odds)


def is_done(outlook: Outlook, best_score: float, confidence: Confidence) -> bool:
    return outlook.done >= max(confidence.done_from, best_score)


def nothing_fits(outlook: Outlook, confidence: Confidence) -> bool:
    return outlook.another_page >= min(confidence.nothing_fits_from, max(outlook))


def weighted(logits: Sequence[float], confidence: Confidence) -> float:
    shortlist, ranker = logits
    return confidence.shortlist_weight * shortlist + confidence.ranker_weight * ranker

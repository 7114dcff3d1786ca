"""A built-in model: perhaps a cheap shortlist, then a ranker, then a predictor."""

from __future__ import annotations

import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from typing import Protocol

import numpy as np
from scipy.special import softmax

from dualvcr.models.elements import Element
from dualvcr.models.scene import Scene
from dualvcr.models.settings import Settings
from dualvcr_replay.sample.model import Action, Prediction, Sample

Scores = Mapping[Element, float]


class Ranker(Protocol):
    def score(self, scene: Scene, elements: Sequence[Element]) -> list[float]: ...


class Predictor(Protocol):
    def decide(self, scene: Scene, scores: Scores) -> tuple[Action | None, list[Action]]:
        """The action, if any, and the suggestions to show. `scores` holds the top K with their chances, best first."""
        ...


@dataclass(frozen=True)
class Pipeline:
    """The ranker's logit is added to the shortlist's, and whatever missed the shortlist ranks after it.

    With neither, the predictor chooses from the whole page.
    """

    shortlist: Ranker | None
    ranker: Ranker | None
    predictor: Predictor
    settings: Settings
    top_k: int

    def predict(self, sample: Sample) -> Prediction:
        ranks, confidence = bool(self.shortlist or self.ranker), self.settings.confidence
        if not sample.page.candidates:
            return Prediction(ranking=() if ranks else None, action=None)
        timings: dict[str, float] = {}
        scene, order, logits = self.logits(sample, timings)
        weights = confidence.shortlist_weight, confidence.ranker_weight
        best = _best_first({element: float(np.dot(weights, pair)) for element, pair in logits.items()})
        ranking = tuple(element.id for element in dict.fromkeys([*best, *order])) if ranks else None
        with _timed(timings, "predictor"):
            chances = confidence.reach * softmax(list(best.values()))
            scores = dict(islice(zip(best, chances.tolist(), strict=True), self.top_k if ranks else None))
            action, suggestions = self.predictor.decide(scene, scores)
        is_sure = not suggestions or suggestions[0].score >= confidence.sure_from
        return Prediction(ranking, action, tuple(suggestions), timings, is_sure)

    def logits(
        self, sample: Sample, timings: dict[str, float]
    ) -> tuple[Scene, list[Element], dict[Element, tuple[float, float]]]:
        """The scene, all its elements in the shortlist's order, and both stages' logits for those that it lists."""
        with _timed(timings, "shortlist"):
            scene = Scene(sample, isolated=self.settings.isolated)
            first = ranked_by(self.shortlist, scene) if self.shortlist else dict.fromkeys(scene.elements, 0.0)
            listed = list(islice(first, self.settings.shortlist.size if self.shortlist else None))
        with _timed(timings, "ranker"):
            second = self.ranker.score(scene, listed) if self.ranker else [0.0] * len(listed)
        return scene, list(first), {each: (first[each], logit) for each, logit in zip(listed, second, strict=True)}


def ranked_by(ranker: Ranker, scene: Scene) -> dict[Element, float]:
    return _best_first(dict(zip(scene.elements, ranker.score(scene, scene.elements), strict=True)))


def _best_first(scores: Scores) -> dict[Element, float]:
    """The sort is stable, so ties stay in document order, which knows nothing of the answer."""
    return dict(sorted(scores.items(), key=lambda item: -item[1]))


@contextmanager
def _timed(timings: dict[str, float], stage: str) -> Iterator[None]:
    started = time.perf_counter()
    yield
    timings[stage] = round((time.perf_counter() - started) * 1000, 1)

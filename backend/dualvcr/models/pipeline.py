"""A built-in model: perhaps a cheap shortlist, then a ranker, then a predictor."""

from __future__ import annotations

import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from typing import Protocol

from dualvcr.models.elements import Element
from dualvcr.models.scene import Scene
from dualvcr_replay.sample.model import Action, Prediction, Sample

Scores = Mapping[Element, float]


class Ranker(Protocol):
    def score(self, scene: Scene, elements: Sequence[Element]) -> list[float]: ...


class Predictor(Protocol):
    def decide(self, scene: Scene, scores: Scores) -> tuple[Action | None, list[Action]]:
        """The action, if any, and the suggestions to show. `scores` holds the top K, best first."""
        ...


@dataclass(frozen=True)
class Shortlist:
    ranker: Ranker
    size: int
    familiar: frozenset[str] = frozenset()

    def pick(self, scene: Scene, ranked: Scores) -> list[Element]:
        others = islice(ranked, self.size, None) if self.familiar else ()
        familiar = (element for element in others if scene.text(element) in self.familiar)
        return [*islice(ranked, self.size), *islice(familiar, self.size)]


@dataclass(frozen=True)
class Pipeline:
    """The ranker's score is added to the shortlist's, and whatever missed the shortlist ranks after it.

    With no ranker, the predictor chooses from the whole page.
    """

    shortlist: Shortlist | None
    ranker: Ranker | None
    predictor: Predictor
    top_k: int

    def predict(self, sample: Sample) -> Prediction:
        if not sample.page.candidates:
            return Prediction(ranking=() if self.ranker else None, action=None)
        timings: dict[str, float] = {}
        with _timed(timings, "shortlist"):
            scene = Scene(sample)
            scores, listed = dict.fromkeys(scene.elements, 0.0), scene.elements
            if self.shortlist:
                scores = ranked_by(self.shortlist.ranker, scene)
                listed = self.shortlist.pick(scene, scores)
        ranking = None
        if self.ranker:
            with _timed(timings, "ranker"):
                logits = zip(listed, self.ranker.score(scene, listed), strict=True)
                best = _best_first({element: scores[element] + logit for element, logit in logits})
                ranking = tuple(element.id for element in dict.fromkeys([*best, *scores]))
                scores = dict(islice(best.items(), self.top_k))
        with _timed(timings, "predictor"):
            action, suggestions = self.predictor.decide(scene, scores)
        return Prediction(ranking, action, tuple(suggestions), timings)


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

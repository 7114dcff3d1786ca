"""A built-in model: a cheap shortlist, then perhaps a ranker, then a predictor."""

from __future__ import annotations

import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from typing import Protocol

from dualvcr.models.elements import Element
from dualvcr.models.habits import Habits
from dualvcr.models.predictor import Predictor
from dualvcr.models.scene import Scene
from dualvcr_replay.sample.model import Prediction, Sample


class Ranker(Protocol):
    def score(self, scene: Scene, elements: Sequence[Element]) -> list[float]: ...


@dataclass(frozen=True)
class Pipeline:
    """The ranker's score is added to the shortlist's. Whatever missed the shortlist ranks after it."""

    shortlist: Ranker
    predictor: Predictor
    top_k: int
    ranker: Ranker | None = None
    shortlist_size: int = 0

    def predict(self, sample: Sample) -> Prediction:
        if not sample.page.candidates:
            return Prediction(ranking=(), action=None)
        timings: dict[str, float] = {}
        with _timed(timings, "shortlist"):
            scene = Scene(sample)
            habits, matches = Habits(scene), self.shortlist.score(scene, scene.elements)
            scores = {
                element: match + habits.bonus(element) for element, match in zip(scene.elements, matches, strict=True)
            }
            ranked = _best_first(scores)
        contenders = ranked
        if self.ranker:
            with _timed(timings, "ranker"):
                listed = list(islice(ranked, self.shortlist_size))
                logits = self.ranker.score(scene, listed)
                contenders = _best_first(
                    {each: scores[each] + logit for each, logit in zip(listed, logits, strict=True)}
                )
        with _timed(timings, "predictor"):
            actions = self.predictor.suggest(scene, dict(islice(contenders.items(), self.top_k)))
        ranking = tuple(element.id for element in dict.fromkeys([*contenders, *ranked]))
        return Prediction(ranking, actions[0], tuple(actions), timings)


def _best_first(scores: Mapping[Element, float]) -> dict[Element, float]:
    """The sort is stable, so ties stay in document order, which knows nothing of the answer."""
    return dict(sorted(scores.items(), key=lambda item: -item[1]))


@contextmanager
def _timed(timings: dict[str, float], stage: str) -> Iterator[None]:
    started = time.perf_counter()
    yield
    timings[stage] = round((time.perf_counter() - started) * 1000, 1)

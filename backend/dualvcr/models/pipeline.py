"""A built-in model: perhaps a cheap shortlist, then a ranker, then a predictor."""

from __future__ import annotations

import math
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple, Protocol

from scipy.special import softmax

from dualvcr.models.checkpoint import Blueprint
from dualvcr.models.elements import Element
from dualvcr.models.scene import Scene
from dualvcr.models.settings import Settings
from dualvcr_replay.sample.model import Action, Prediction, Sample

_ALWAYS_READ = 5

Scores = Mapping[Element, float]


class Question(NamedTuple):
    scene: Scene
    scores: Scores
    """The top K with their chances, best first."""
    order: Sequence[Element]
    """Every element, best first."""


@dataclass(frozen=True)
class Decision:
    action: Action | None
    suggestions: Sequence[Action] = ()
    failure: str = ""
    usage: Mapping[str, int] = field(default_factory=dict)


class Service(NamedTuple):
    """A chat model that is called over the network."""

    host: str
    model: str


class Ranker(Protocol):
    def score(self, scene: Scene, elements: Sequence[Element]) -> list[float]: ...


class Predictor(Protocol):
    def decide(self, questions: Sequence[Question]) -> list[Decision]: ...


@dataclass(frozen=True)
class Pipeline:
    """The ranker's logit is added to the shortlist's, and whatever missed the shortlist ranks after it.

    With neither, the predictor chooses from the whole page.
    """

    shortlist: Ranker | None
    ranker: Ranker | None
    predictor: Predictor
    blueprint: Blueprint
    top_k: int
    service: Service | None = None

    @property
    def settings(self) -> Settings:
        return self.blueprint.settings

    @property
    def steps_at_once(self) -> int:
        return self.settings.predictor.steps_at_once

    def predict(self, sample: Sample) -> Prediction:
        return self.predict_many([sample])[0]

    def predict_many(self, samples: Sequence[Sample]) -> list[Prediction]:
        """Each page fills the ranker's batches by itself. The predictor gets all the steps together."""
        timings: dict[str, float] = {}
        questions = [self._question(each, timings) if each.page.candidates else None for each in samples]
        with _timed(timings, "predictor"):
            decisions = iter(self.predictor.decide([each for each in questions if each]))
        return [
            self._prediction(each.order, next(decisions), timings) if each else self._prediction((), Decision(None), {})
            for each in questions
        ]

    def logits(
        self, sample: Sample, timings: dict[str, float]
    ) -> tuple[Scene, list[Element], dict[Element, tuple[float, float]]]:
        """The scene, all its elements in the shortlist's order, and both stages' logits for those that it lists."""
        with _timed(timings, "shortlist"):
            scene = Scene(sample, isolated=self.settings.isolated)
            first = ranked_by(self.shortlist, scene) if self.shortlist else dict.fromkeys(scene.elements, 0.0)
            listed = list(islice(first, self.settings.shortlist.size if self.shortlist else None))
        with _timed(timings, "ranker"):
            second = self._second_opinion(scene, {each: first[each] for each in listed})
        return scene, list(first), {each: (first[each], logit) for each, logit in zip(listed, second, strict=True)}

    def _second_opinion(self, scene: Scene, listed: Scores) -> list[float]:
        """Elements too far behind to win are not read. They get the lowest logit of those that are."""
        if not self.ranker or not listed:
            return [0.0] * len(listed)
        if not self.shortlist:
            return self.ranker.score(scene, list(listed))
        shortlist = self.settings.shortlist
        floor = max(listed.values()) - (shortlist.margin or math.inf)
        close = max(sum(logit >= floor for logit in listed.values()), _ALWAYS_READ)
        logits = self.ranker.score(scene, list(listed)[: min(close, shortlist.contenders or close)])
        return logits + [min(logits)] * (len(listed) - len(logits))

    def _question(self, sample: Sample, timings: dict[str, float]) -> Question:
        scene, order, logits = self.logits(sample, timings)
        weights = self.settings.confidence
        sums = {each: weights.shortlist_weight * a + weights.ranker_weight * b for each, (a, b) in logits.items()}
        best = _best_first(sums)
        chances = weights.reach * softmax(list(best.values()))
        scores = islice(zip(best, chances.tolist(), strict=True), self.top_k if self._ranks else None)
        return Question(scene, dict(scores), list(dict.fromkeys([*best, *order])))

    def _prediction(self, order: Sequence[Element], decision: Decision, timings: dict[str, float]) -> Prediction:
        # Scoring holds a model to the top K of its ranking, which a predictor that reads the whole page goes beyond.
        is_bound = self._ranks and self.settings.predictor.kind != "chunks"
        ranking, shown = tuple(each.id for each in order) if is_bound else None, tuple(decision.suggestions)
        is_sure = not shown or shown[0].score >= self.settings.confidence.sure_from
        return Prediction(ranking, decision.action, shown, timings, is_sure, decision.failure, decision.usage)

    @property
    def _ranks(self) -> bool:
        return bool(self.shortlist or self.ranker)


def ranked_by(ranker: Ranker, scene: Scene) -> dict[Element, float]:
    return _best_first(dict(zip(scene.elements, ranker.score(scene, scene.elements), strict=True)))


def _best_first(scores: Scores) -> dict[Element, float]:
    """The sort is stable, so ties stay in document order, which knows nothing of the answer."""
    return dict(sorted(scores.items(), key=lambda item: -item[1]))


@contextmanager
def _timed(timings: dict[str, float], stage: str) -> Iterator[None]:
    started = time.perf_counter()
    yield
    timings[stage] = round(timings.get(stage, 0) + (time.perf_counter() - started) * 1000, 1)

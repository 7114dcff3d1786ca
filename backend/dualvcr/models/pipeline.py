"""A built-in model: perhaps a cheap shortlist, then a ranker, then a predictor."""

from __future__ import annotations

import math
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from scipy.special import softmax

from dualvcr.models.checkpoint import Checkpoint
from dualvcr.models.page.elements import Element
from dualvcr.models.page.parsed_sample import ParsedSample
from dualvcr.models.settings import ChunksSettings, Settings, ShortlistSettings
from dualvcr_replay.sample.model import Action, Prediction, Sample

_ALWAYS_READ = 5
"""However far the shortlist's best leads, the ranker reads this many."""

Scores = Mapping[Element, float]


class RankedStep(NamedTuple):
    """What a predictor is given."""

    parsed: ParsedSample
    top: Scores
    """The top K, best first, each with its chance of being the target. Those that missed the shortlist have none."""
    order: Sequence[Element]
    """Every element, best first."""


@dataclass(frozen=True)
class Decision:
    """What a predictor answers."""

    action: Action | None
    suggestions: Sequence[Action] = ()
    failure: str = ""
    usage: Mapping[str, int] = field(default_factory=dict)


class Service(NamedTuple):
    """A chat model that is called over the network."""

    host: str
    model: str


class Ranker(Protocol):
    """A shortlist or a ranker."""

    def score(self, parsed: ParsedSample, elements: Sequence[Element]) -> list[float]:
        """A logit for each element."""
        ...


class Predictor(Protocol):
    def decide(self, steps: Sequence[RankedStep]) -> list[Decision]: ...


class Logits(NamedTuple):
    """What the two ranking stages make of an element."""

    shortlist: float
    ranker: float


class ScoredPage(NamedTuple):
    parsed: ParsedSample
    logits: dict[Element, Logits]
    """For the elements that the shortlist lets through, in its order."""
    others: list[Element]
    """The rest, in the same order."""


@dataclass(frozen=True)
class Pipeline:
    """Ranks a page's elements, and has the predictor choose among the best.

    An element's score is a weighted sum of the shortlist's and the ranker's logits. Whatever missed the shortlist
    ranks last. With neither stage, the predictor chooses from the whole page.
    """

    shortlist: Ranker | None
    ranker: Ranker | None
    predictor: Predictor
    checkpoint: Checkpoint
    top_k: int
    service: Service | None = None

    @property
    def settings(self) -> Settings:
        return self.checkpoint.settings

    @property
    def steps_at_once(self) -> int:
        return self.settings.predictor.steps_at_once

    def predict(self, sample: Sample) -> Prediction:
        return self.predict_many([sample])[0]

    def predict_many(self, samples: Sequence[Sample]) -> list[Prediction]:
        """Rank each page by itself, as one fills the ranker's batches. The predictor gets all the steps together."""
        timings: dict[str, float] = {}
        steps = {place: self._ranked(each, timings) for place, each in enumerate(samples) if each.page.candidates}
        with _timed(timings, "predictor"):
            decisions = dict(zip(steps, self.predictor.decide(list(steps.values())), strict=True))
        return [
            self._prediction(steps[place].order, decisions[place], timings)
            if place in steps
            else self._prediction((), Decision(None), {})
            for place in range(len(samples))
        ]

    def scored(self, sample: Sample, timings: dict[str, float]) -> ScoredPage:
        """Run the shortlist and the ranker, and add their milliseconds to `timings`."""
        settings = self.settings.shortlist
        with _timed(timings, "shortlist"):
            parsed = ParsedSample(sample, isolated=self.settings.isolated)
            first = ranked_by(self.shortlist, parsed) if self.shortlist else dict.fromkeys(parsed.elements, 0.0)
            order = list(first)
            size = settings.size if isinstance(settings, ShortlistSettings) else len(order)
            listed = {element: first[element] for element in order[:size]}
        with _timed(timings, "ranker"):
            second = self._ranker_logits(parsed, listed)
        logits = {element: Logits(listed[element], logit) for element, logit in zip(listed, second, strict=True)}
        return ScoredPage(parsed, logits, order[size:])

    def _ranker_logits(self, parsed: ParsedSample, listed: Scores) -> list[float]:
        """A logit for each listed element. Those too far behind to win are not read, and get the lowest logit."""
        if not self.ranker or not listed:
            return [0.0] * len(listed)
        logits = self.ranker.score(parsed, list(listed)[: self._number_to_read(listed)])
        return logits + [min(logits)] * (len(listed) - len(logits))

    def _number_to_read(self, listed: Scores) -> int:
        settings = self.settings.shortlist
        if not isinstance(settings, ShortlistSettings):
            return len(listed)
        floor = max(listed.values()) - (settings.margin or math.inf)
        within_margin = max(sum(logit >= floor for logit in listed.values()), _ALWAYS_READ)
        return min(within_margin, settings.contenders or within_margin)

    def _ranked(self, sample: Sample, timings: dict[str, float]) -> RankedStep:
        page, confidence = self.scored(sample, timings), self.settings.confidence
        sums = {
            element: confidence.shortlist_weight * logits.shortlist + confidence.ranker_weight * logits.ranker
            for element, logits in page.logits.items()
        }
        best = _best_first(sums)
        chances = dict(zip(best, (confidence.reach * softmax(list(best.values()))).tolist(), strict=True))
        order = [*best, *page.others]
        top = order[: self.top_k] if self._ranks else order
        return RankedStep(page.parsed, {element: chances.get(element, 0.0) for element in top}, order)

    def _prediction(self, order: Sequence[Element], decision: Decision, timings: dict[str, float]) -> Prediction:
        # Scoring holds a model to the top K of its ranking, which a predictor that reads the whole page goes beyond.
        keeps_to_top_k = self._ranks and not isinstance(self.settings.predictor, ChunksSettings)
        suggestions = tuple(decision.suggestions)
        return Prediction(
            ranking=tuple(element.id for element in order) if keeps_to_top_k else None,
            action=decision.action,
            suggestions=suggestions,
            timings_ms=timings,
            is_sure=not suggestions or suggestions[0].score >= self.settings.confidence.sure_from,
            failure=decision.failure,
            usage=decision.usage,
        )

    @property
    def _ranks(self) -> bool:
        return bool(self.shortlist or self.ranker)


def ranked_by(ranker: Ranker, parsed: ParsedSample) -> dict[Element, float]:
    """All the elements of a page with their logits, best first."""
    return _best_first(dict(zip(parsed.elements, ranker.score(parsed, parsed.elements), strict=True)))


def _best_first(scores: Scores) -> dict[Element, float]:
    """Sort by score. Ties stay in document order, which knows nothing of the answer."""
    return dict(sorted(scores.items(), key=lambda item: -item[1]))


@contextmanager
def _timed(timings: dict[str, float], stage: str) -> Iterator[None]:
    started = time.perf_counter()
    yield
    timings[stage] = round(timings.get(stage, 0) + (time.perf_counter() - started) * 1000, 1)

"""A built-in model: perhaps a cheap shortlist, then a ranker, then a predictor."""

from __future__ import annotations

import math
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dualvcr.models.checkpoint import Checkpoint
from dualvcr.models.page.elements import Element
from dualvcr.models.page.parsed_sample import ParsedSample
from dualvcr.models.page.passwords import with_task_secret
from dualvcr.models.probabilities import (
    STEP_TYPES,
    Difficulty,
    is_done,
    nothing_fits,
    step_type_probabilities,
    target_probabilities,
    weighted_logit,
)
from dualvcr.models.settings import ChunksSettings, Settings, ShortlistSettings
from dualvcr.models.stages import (
    SUGGESTIONS,
    Decision,
    Predictor,
    RankedStep,
    Ranker,
    RankerOutput,
    Scores,
    Service,
    StepTypeRanker,
    best_first,
)
from dualvcr_replay.episode.operations import DONE
from dualvcr_replay.redaction.samples import redact_sample
from dualvcr_replay.redaction.task_secrets import secrets_in
from dualvcr_replay.sample.model import Action, Prediction, Sample

_ALWAYS_READ = 5
"""However far the shortlist's best leads, the ranker reads this many."""

_SURE_ENDING = 0.9
"""Whether a task is done is judged less well on a new site than which element is next."""


class Logits(NamedTuple):
    """What the two ranking stages make of an element."""

    shortlist: float
    ranker: float


class ScoredPage(NamedTuple):
    """A page with the logits of both ranking stages, before they become probabilities."""

    parsed: ParsedSample
    logits: dict[Element, Logits]
    """The logits of the elements that the shortlist lets through, in its order."""
    others: list[Element]
    """The rest, in the same order."""
    step_type_logits: NDArray[np.float64] | None
    """Logits by (stage, step type), if either stage has any."""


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
        """Return the settings that the model was built with."""
        return self.checkpoint.settings

    @property
    def steps_at_once(self) -> int:
        """Return how many samples `predict_many` should be given together."""
        return self.settings.predictor.steps_at_once

    def predict(self, sample: Sample) -> Prediction:
        """Predict the next action for one sample."""
        return self.predict_many([sample])[0]

    def predict_many(self, samples: Sequence[Sample]) -> list[Prediction]:
        """Rank each page by itself, as one fills the ranker's batches. The predictor gets all the steps together."""
        if self.service is None:
            return self._predictions(samples)
        # A service never sees the task's secrets. They are put back into its answers.
        return list(map(_with_task_secrets, self._predictions(list(map(redact_sample, samples))), samples))

    def _predictions(self, samples: Sequence[Sample]) -> list[Prediction]:
        timings: dict[str, float] = {}
        steps = {index: self._ranked(sample, timings) for index, sample in enumerate(samples) if sample.page.candidates}
        with _timed(timings, "predictor"):
            decisions = dict(zip(steps, self.predictor.decide(list(steps.values())), strict=True))
        return [
            self._prediction(steps[index], decisions[index], timings)
            if index in steps
            else Prediction(() if self._keeps_to_top_k else None, None)
            for index in range(len(samples))
        ]

    def scored(self, sample: Sample, timings: dict[str, float]) -> ScoredPage:
        """Run the shortlist and the ranker, and add their milliseconds to `timings`."""
        settings = self.settings.shortlist
        with _timed(timings, "shortlist"):
            parsed = ParsedSample(sample, isolated=self.settings.isolated)
            first = _output_of(self.shortlist, parsed, parsed.elements)
            ranked = best_first(dict(zip(parsed.elements, first.logits, strict=True)))
            order = list(ranked)
            size = settings.size if isinstance(settings, ShortlistSettings) else len(order)
            listed = {element: ranked[element] for element in order[:size]}
        with _timed(timings, "ranker"):
            second = _output_of(self.ranker, parsed, order[: self._number_to_read(listed)] if listed else [])
        # Those too far behind to win are not read, and get the lowest logit.
        unread = [min(second.logits, default=0.0)] * (len(listed) - len(second.logits))
        logits = dict(zip(listed, map(Logits, listed.values(), second.logits + unread), strict=True))
        step_type_logits = [stage.step_type or [0.0] * len(STEP_TYPES) for stage in (first, second)]
        return ScoredPage(
            parsed, logits, order[size:], np.array(step_type_logits) if first.step_type or second.step_type else None
        )

    def _number_to_read(self, listed: Scores) -> int:
        settings = self.settings.shortlist
        if not isinstance(settings, ShortlistSettings):
            return len(listed)
        floor = max(listed.values()) - (settings.margin or math.inf)
        within_margin = max(sum(logit >= floor for logit in listed.values()), _ALWAYS_READ)
        return min(within_margin, settings.contenders or within_margin)

    def _ranked(self, sample: Sample, timings: dict[str, float]) -> RankedStep:
        page, confidence = self.scored(sample, timings), self.settings.confidence
        step_type = step_type_probabilities(page.step_type_logits, confidence)
        scores = target_probabilities(page.logits.values(), step_type, Difficulty.of(sample), confidence)
        probabilities = dict(zip(page.logits, scores, strict=True))
        order = [
            *sorted(page.logits, key=lambda candidate: -weighted_logit(page.logits[candidate], confidence)),
            *page.others,
        ]
        top = order[: self.top_k] if self._ranks else order
        return RankedStep(page.parsed, {element: probabilities.get(element, 0.0) for element in top}, order, step_type)

    def _prediction(self, step: RankedStep, decision: Decision, timings: dict[str, float]) -> Prediction:
        action, suggestions, step_type = decision.action, tuple(decision.suggestions), step.step_type
        # A chat model makes up its own mind about the end.
        may_end = step.parsed.sample.actions == "all" and not self.settings.uses_chat
        confidence = self.settings.confidence
        sure_from = confidence.sure_from
        if may_end and is_done(step_type, suggestions[0].score if suggestions else 0, confidence):
            action = Action(None, DONE, score=step_type.done)
            sure_from = max(sure_from, _SURE_ENDING)
            suggestions = (action, *suggestions[: SUGGESTIONS - 1])
        return Prediction(
            ranking=tuple(element.id for element in step.order) if self._keeps_to_top_k else None,
            action=action,
            suggestions=suggestions,
            timings_ms=timings,
            is_sure=not suggestions or suggestions[0].score >= sure_from,
            failure=decision.failure,
            usage=decision.usage,
            nothing_fits=nothing_fits(step_type, confidence) and not self.settings.uses_chat,
        )

    @property
    def _keeps_to_top_k(self) -> bool:
        """Return whether the predictor chooses only among the top K, to which scoring holds a model that ranks.

        One that reads the page in chunks goes beyond them.
        """
        return self._ranks and not isinstance(self.settings.predictor, ChunksSettings)

    @property
    def _ranks(self) -> bool:
        return bool(self.shortlist or self.ranker)


def _with_task_secrets(prediction: Prediction, sample: Sample) -> Prediction:
    if not (secrets := secrets_in(sample.task)):
        return prediction
    completed = partial(with_task_secret, parsed=ParsedSample(sample), secrets=secrets)
    action, suggestions = prediction.action, prediction.suggestions
    return replace(prediction, action=action and completed(action), suggestions=tuple(map(completed, suggestions)))


def _output_of(stage: Ranker | None, parsed: ParsedSample, elements: Sequence[Element]) -> RankerOutput:
    if stage is None or not elements:
        return RankerOutput([0.0] * len(elements))
    return (
        stage.score_with_step_type(parsed, elements)
        if isinstance(stage, StepTypeRanker)
        else RankerOutput(stage.score(parsed, elements))
    )


@contextmanager
def _timed(timings: dict[str, float], stage: str) -> Iterator[None]:
    started = time.perf_counter()
    yield
    timings[stage] = round(timings.get(stage, 0) + (time.perf_counter() - started) * 1000, 1)

"""A model with memory: the nearest demonstrations vote, and the model that it wraps has the rest of the say."""

from __future__ import annotations

import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import NamedTuple

from dualvcr.models.memory.analogy import Analogy
from dualvcr.models.memory.demonstrations import Demonstration
from dualvcr.models.memory.following import Follower, Vote
from dualvcr.models.memory.library import Library
from dualvcr.models.page.landmarks import Landmarks
from dualvcr.models.page.parsed_sample import ParsedSample
from dualvcr.models.pipeline import SUGGESTIONS, Pipeline
from dualvcr.models.suggestions import BestRankedPredictor
from dualvcr_replay.episode.history import PastAction
from dualvcr_replay.episode.operations import SELECT, TYPE
from dualvcr_replay.sample.model import Action, BatchModel, Example, Model, Prediction, Sample

_NEAREST = 16
_PAGES_READ_OF = 2
_EXAMPLES = 3
_EXAMPLE_STEPS = 30

_LEAST_LIKENESS = 0.15
_LIKENESS_OF_SAME_KIND = 0.8
_SHARPNESS = 3
_DOUBT_LEFT_BY_A_STEP = 0.8
"""Each step that was taken as in the demonstration makes it likelier that the task is of its kind."""
_WEIGHT_LEFT_BY_A_STRAY = 0.3
_FAVOUR_FOR_THE_MODELS_BEST = 2.0
_WEIGHT_OF_THE_MODEL = 0.1
"""In the votes' terms, where a demonstration of the very same kind has 1."""
_TRUST_IN_UNCALIBRATED_SCORES = 0.6
_SURE_FROM = 0.85


class _Near(NamedTuple):
    analogy: Analogy
    likeness: float


@dataclass(frozen=True)
class ModelWithMemory:
    model: Model
    library: Library
    may_read: Callable[[str], bool] = lambda _annotator: True

    @property
    def steps_at_once(self) -> int:
        return self.model.steps_at_once if isinstance(self.model, BatchModel) else 1

    def remembered(self) -> dict[str, int]:
        return {source.name: len(source.demonstrations()) for source in self.library.sources}

    def predict(self, sample: Sample) -> Prediction:
        return self.predict_many([sample])[0]

    def predict_many(self, samples: Sequence[Sample]) -> list[Prediction]:
        started = time.perf_counter()
        nearest = list(map(self._nearest, samples))
        shown = [
            replace(sample, examples=_examples(near)) if near else sample
            for sample, near in zip(samples, nearest, strict=True)
        ]
        asked, model = time.perf_counter(), self.model
        own = model.predict_many(shown) if isinstance(model, BatchModel) else list(map(model.predict, shown))
        answered = time.perf_counter()
        predictions = list(map(self._with_votes, samples, nearest, own))
        spent = round((time.perf_counter() - answered + asked - started) * 1000, 1)
        return [replace(each, timings_ms={**each.timings_ms, "memory": spent}) for each in predictions]

    def _nearest(self, sample: Sample) -> list[_Near]:
        def admits(demonstration: Demonstration) -> bool:
            return self.may_read(demonstration.outline.annotator) and not demonstration.holds(sample)

        index = self.library.index()
        analogies = (Analogy(each, sample.task) for each in islice(index.nearest(sample.task, admits), _NEAREST))
        near = (_Near(analogy, analogy.likeness(index.rarity)) for analogy in analogies)
        return sorted((each for each in near if each.likeness >= _LEAST_LIKENESS), key=lambda each: -each.likeness)

    def _with_votes(self, sample: Sample, nearest: Sequence[_Near], own: Prediction) -> Prediction:
        if not nearest or own.failure:
            return own
        parsed = ParsedSample(sample)
        by_target = defaultdict[str, list[Vote]](list)
        for vote in _votes(parsed, nearest):
            by_target[_target_of(vote.action)].append(vote)
        if not by_target:
            return own

        weights = {target: _weight_of(votes, own) for target, votes in by_target.items()}
        total = _WEIGHT_OF_THE_MODEL + sum(weights.values())
        suggested = {_target_of(each): each for each in reversed(own.suggestions or [*filter(None, [own.action])])}
        actions = {
            target: replace(each, score=self._trusted(each.score) * _WEIGHT_OF_THE_MODEL / total)
            for target, each in reversed(suggested.items())
        }
        for target, votes in by_target.items():
            score = weights[target] / total + (actions[target].score if target in actions else 0)
            actions[target] = replace(
                self._action(parsed, max(votes, key=lambda vote: vote.weight), suggested.get(target)), score=score
            )

        best = sorted(actions.values(), key=lambda action: -action.score)
        first = [action.element for action in best if action.element is not None]
        is_own_choice = own.action is not None and _target_of(best[0]) == _target_of(own.action)
        return replace(
            own,
            ranking=None if own.ranking is None else tuple(dict.fromkeys((*first, *own.ranking))),
            action=best[0],
            suggestions=tuple(best[:SUGGESTIONS]),
            is_sure=best[0].score >= _SURE_FROM or (is_own_choice and own.is_sure),
            nothing_fits=own.nothing_fits and is_own_choice and best[0].origin is None,
        )

    def _trusted(self, score: float) -> float:
        is_calibrated = isinstance(self.model, Pipeline) and self.model.checkpoint.is_calibrated
        return score if is_calibrated else score * _TRUST_IN_UNCALIBRATED_SCORES

    def _action(self, parsed: ParsedSample, vote: Vote, own: Action | None) -> Action:
        """The model knows better what to type where the demonstration's value has nothing to do with this task."""
        action = vote.action
        if action.op not in (TYPE, SELECT) or (vote.is_value_given and (action.value or action.op == TYPE)):
            return action
        if own is None:
            predictor = self.model.predictor if isinstance(self.model, Pipeline) else None
            reader = predictor if isinstance(predictor, BestRankedPredictor) else BestRankedPredictor()
            own = reader.action_on(parsed, parsed.by_id[str(action.element)])
        return replace(action, value=own.value if own.op == action.op else "")


def without_memory(model: Model) -> Model:
    return model.model if isinstance(model, ModelWithMemory) else model


def _votes(parsed: ParsedSample, nearest: Sequence[_Near]) -> Iterator[Vote]:
    sample, page = parsed.sample, Landmarks(parsed)
    lines = (sample.full_history or sample.history) if sample.actions == "all" else sample.history
    past = list(filter(None, map(PastAction.parse, lines)))
    for rank, (analogy, likeness) in enumerate(nearest):
        if voted := Follower(analogy, page, past, reads_pages=rank < _PAGES_READ_OF).vote():
            vote, progress = voted
            kinship = 1 - (1 - likeness) * _DOUBT_LEFT_BY_A_STEP ** len(progress.taken)
            agreement = _WEIGHT_LEFT_BY_A_STRAY ** (progress.strays / (len(progress.taken) + 1))
            is_given = vote.is_value_given or likeness >= _LIKENESS_OF_SAME_KIND
            yield Vote(vote.action, vote.weight * kinship**_SHARPNESS * agreement, is_given)


def _weight_of(votes: Sequence[Vote], own: Prediction) -> float:
    """Of the votes for one target. Each further one says less that is new, and the model's agreement says more."""
    ranking, element = own.ranking or (), votes[0].action.element
    favour = 1 + _FAVOUR_FOR_THE_MODELS_BEST / (1 + ranking.index(element)) if element in ranking else 1
    strongest_first = sorted((vote.weight for vote in votes), reverse=True)
    return favour * sum(weight / place for place, weight in enumerate(strongest_first, start=1))


def _target_of(action: Action) -> str:
    """Votes for one element count together, whatever they would do with it."""
    return f"element {action.element}" if action.element is not None else f"{action.op} {action.point}"


def _examples(nearest: Sequence[_Near]) -> tuple[Example, ...]:
    """The nearest demonstration of each of the nearest tasks."""
    examples: dict[str, Example] = {}
    for outline in (each.analogy.demonstration.outline for each in nearest):
        actions = tuple(str(step.action) for step in outline.steps[:_EXAMPLE_STEPS])
        examples.setdefault(outline.task, Example(outline.task, actions))
    return tuple(examples.values())[:_EXAMPLES]

"""A model with memory: the nearest demonstrations vote, and the model that it wraps has the rest of the say."""

from __future__ import annotations

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import NamedTuple

from dualvcr.models.memory.demonstrations import Demonstration
from dualvcr.models.memory.following import Vote
from dualvcr.models.memory.library import Library
from dualvcr.models.memory.voting import Near, tally, target_of
from dualvcr.models.page.parsed_sample import ParsedSample
from dualvcr.models.pipeline import Pipeline
from dualvcr.models.stages import SUGGESTIONS
from dualvcr.models.suggestions import BestRankedPredictor
from dualvcr_replay.episode.episode import task_wording
from dualvcr_replay.episode.operations import SELECT, TYPE
from dualvcr_replay.sample.model import Action, BatchModel, Example, Model, Prediction, Sample
from dualvcr_replay.workflow.model import Workflow

_NEAREST = 16
_LEAST_SIMILARITY = 0.15
_WORKFLOWS_TRIED = 3
_EXAMPLES = 3
_EXAMPLE_STEPS = 30


class _Trust(NamedTuple):
    """A loosely related demonstration knows better than word overlap does, but not better than a trained model."""

    weight: float
    """Of a score of 1, in the votes' terms."""
    sharpness: int
    doubt: float
    """The weight of neither being right. A calibrated model's scores leave room for that already."""


_IN_A_CALIBRATED_MODEL, _IN_ANY_OTHER = _Trust(0.5, 6, 0), _Trust(0.06, 3, 0.07)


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

    def has_other_recording(self, episode_id: str, task: str) -> bool:
        wording = task_wording(task)
        return any(
            shown.wording == wording and shown.outline.id != episode_id for shown in self.library.index().demonstrations
        )

    def predict(self, sample: Sample) -> Prediction:
        return self.predict_many([sample])[0]

    def predict_many(self, samples: Sequence[Sample]) -> list[Prediction]:
        started, model = time.perf_counter(), self.model
        nearest = list(map(self._nearest, samples))
        shown = list(map(_with_examples, samples, nearest))
        asked = time.perf_counter()
        own = model.predict_many(shown) if isinstance(model, BatchModel) else list(map(model.predict, shown))
        answered = time.perf_counter()
        predictions = list(map(self._with_votes, samples, nearest, own))
        spent = round((asked - started + time.perf_counter() - answered) * 1000, 1)
        return [
            replace(prediction, timings_ms={**prediction.timings_ms, "memory": spent}) for prediction in predictions
        ]

    @property
    def _trust(self) -> _Trust:
        is_calibrated = isinstance(self.model, Pipeline) and self.model.checkpoint.is_calibrated
        return _IN_A_CALIBRATED_MODEL if is_calibrated else _IN_ANY_OTHER

    def workflows_near(self, task: str, key: str = "") -> list[Workflow]:
        """Compile the demonstrations whose tasks are most like this one, the nearest last. `key` is a sample's."""
        analogies = self._analogies(task, key)
        return list(filter(None, (near.route.demonstration.workflow() for near in reversed(analogies))))

    def _nearest(self, sample: Sample) -> list[Near]:
        """Return the routes of the nearest demonstrations. That of a workflow to which the task binds comes first."""
        index, loose = self.library.index(), self._analogies(sample.task, sample.key)
        routes = (index.bound_route(near.route.demonstration, sample.task) for near in loose[:_WORKFLOWS_TRIED])
        if bound := next(filter(None, routes), None):
            return [Near(bound, 1), *(near for near in loose if near.route.demonstration is not bound.demonstration)]
        return [near for near in loose if near.similarity >= _LEAST_SIMILARITY]

    def _analogies(self, task: str, key: str) -> list[Near]:
        def admits(demonstration: Demonstration) -> bool:
            return self.may_read(demonstration.outline.annotator) and not demonstration.gives_away(task, key)

        index = self.library.index()
        analogies = (
            index.analogy(demonstration, task) for demonstration in islice(index.nearest(task, admits), _NEAREST)
        )
        return sorted(
            (Near(analogy.route, analogy.similarity(index.idf)) for analogy in analogies),
            key=lambda near: -near.similarity,
        )

    def _with_votes(self, sample: Sample, nearest: Sequence[Near], own: Prediction) -> Prediction:
        if not nearest or own.failure:
            return own
        parsed = ParsedSample(sample)
        if not (votes := tally(parsed, nearest, own.ranking or (), self._trust.sharpness)):
            return own
        best = sorted(self._scored_actions(parsed, votes, own), key=lambda action: -action.score)
        elements = [action.element for action in best if action.element is not None]
        is_certain = (vote := votes.get(target_of(best[0]))) is not None and vote.is_certain
        is_own_choice = own.action is not None and target_of(best[0]) == target_of(own.action)
        return replace(
            own,
            ranking=None if own.ranking is None else tuple(dict.fromkeys((*elements, *own.ranking))),
            action=best[0],
            suggestions=tuple(best[:SUGGESTIONS]),
            is_sure=is_certain or (is_own_choice and own.is_sure),
            nothing_fits=own.nothing_fits and best[0].origin is None,
        )

    def _scored_actions(self, parsed: ParsedSample, votes: Mapping[str, Vote], own: Prediction) -> list[Action]:
        """Give each target its share of all the weight: that of the votes, and of the model's own suggestions."""
        trust = self._trust.weight
        suggestions = own.suggestions or list(filter(None, [own.action]))
        # The model's whole weight counts, or what it gave to no suggestion would inflate those that it made.
        of_model = trust * max(sum(action.score for action in suggestions), 1)
        total = self._trust.doubt + of_model + sum(vote.weight for vote in votes.values())
        actions: dict[str, Action] = {}
        for action in suggestions:
            actions.setdefault(target_of(action), replace(action, score=trust * action.score / total))
        for target, vote in votes.items():
            suggested = actions.get(target)
            score = vote.weight / total + (suggested.score if suggested else 0)
            actions[target] = replace(self._action(parsed, vote, suggested), score=score)
        return list(actions.values())

    def _action(self, parsed: ParsedSample, vote: Vote, own: Action | None) -> Action:
        """Return a vote's action, with the model's value where the demonstration's has nothing to do with this task."""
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


def _with_examples(sample: Sample, nearest: Sequence[Near]) -> Sample:
    """Add examples to a sample: the nearest demonstration of each of the nearest tasks."""
    examples: dict[str, Example] = {}
    for outline in (near.route.demonstration.outline for near in nearest):
        actions = tuple(step.action.line for step in outline.steps[:_EXAMPLE_STEPS])
        examples.setdefault(outline.task, Example(outline.task, actions))
    return replace(sample, examples=tuple(examples.values())[:_EXAMPLES])

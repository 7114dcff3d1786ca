"""What the accuracy benchmarks share: a model's answers to some tasks, and the figures that follow from them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from random import Random
from typing import NamedTuple

from dualvcr.models.memory.library import Library
from dualvcr.models.memory.model import ModelWithMemory
from dualvcr.models.memory.sources import GivenDemonstrations, Source
from dualvcr.models.pipeline import Pipeline, ScoredPage
from dualvcr_replay.episode.cases import Case, cases
from dualvcr_replay.episode.episode import Episode
from dualvcr_replay.episode.operations import DONE
from dualvcr_replay.sample.model import Actions, Model, Prediction, Sample
from dualvcr_replay.scoring.intervals import Series
from dualvcr_replay.scoring.records import StepRecord, record_of

TOP_K = 50


class Answer(NamedTuple):
    task: str
    prediction: Prediction
    record: StepRecord


@dataclass(frozen=True)
class RanksOnce(Pipeline):
    """Ranks each step only once, however often it is asked. Neither memory nor the operations in play change that."""

    pages: dict[tuple[str, str], ScoredPage] = field(default_factory=dict)

    @classmethod
    def of(cls, model: Model) -> RanksOnce:
        return cls(**vars(model))

    def scored(self, sample: Sample, timings: dict[str, float]) -> ScoredPage:
        if (key := (sample.key, sample.task)) not in self.pages:
            self.pages[key] = super().scored(sample, timings)
        page = self.pages[key]
        page.parsed.sample = sample
        return page


def remembering(model: Model, *sources: Source | Iterable[Episode]) -> Model:
    given = (GivenDemonstrations("shown", source) if isinstance(source, Iterable) else source for source in sources)
    return ModelWithMemory(model, Library(list(given)))


def one_run_each(runs: Iterable[Episode], tasks: int) -> list[Episode]:
    """Of so many tasks, drawn at random."""
    shuffled = list(runs)
    Random(0).shuffle(shuffled)
    return list(islice({run.task: run for run in shuffled}.values(), tasks))


def scored_cases(episode: Episode, actions: Actions) -> Iterator[Case]:
    """Agents also named elements that were not there. Such a step has no right answer.

    They often said several times that they were done, and only the first of those counts.
    """
    for case in cases(episode, actions):
        if case.has_target:
            yield case
        if case.label.op == DONE:
            return


def answers(model: Model, episodes: Iterable[Episode], actions: Actions = "mind2web") -> list[Answer]:
    asked = ((case, model.predict(case.sample)) for episode in episodes for case in scored_cases(episode, actions))
    return [Answer(case.sample.task, answer, record_of(case, (0, 0), answer, TOP_K, 0)) for case, answer in asked]


def series(
    given: Iterable[Answer], figure: Callable[[Answer], float] = lambda answer: answer.record.element_correct
) -> Series:
    """Tasks with the same words are resampled as one."""
    by_task = defaultdict(list)
    for answer in given:
        by_task[answer.task].append(figure(answer))
    return Series.of(by_task.values())


def f1_of_ending(given: Sequence[Answer]) -> Series:
    said, due = (
        series(given, lambda answer: answer.record.op == DONE),
        series(given, lambda answer: answer.record.true_op == DONE),
    )
    both = series(given, lambda answer: answer.record.op == answer.record.true_op == DONE)
    return Series(2 * both.sums, said.sums + due.sums)

"""What each stage learns from a step: the examples that it draws, and its loss."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from random import Random
from typing import Any, Protocol

import torch
from torch import Tensor, nn
from torch.nn import functional

from dualvcr.models.chat.answers import written
from dualvcr.models.chat.mix import labelled_chunks
from dualvcr.models.chat.prompts import all_together
from dualvcr.models.chat.snippets import snippet
from dualvcr.models.chooser import Chooser
from dualvcr.models.dual_vcr import DualVcrRanker
from dualvcr.models.elements import Element
from dualvcr.models.mindact.tournament import GROUP_SIZE
from dualvcr.models.pipeline import Scores
from dualvcr.models.prompted import Row
from dualvcr.models.settings import Confidence, Settings
from dualvcr.training.corpus import Lesson
from dualvcr_replay.sample.model import MASK

_NEGATIVES = 5
_RIVALS = 4
_CHOICES_PER_STEP = 10
_SHARE_WITH_TARGET = 0.8


@dataclass(frozen=True)
class Example:
    rows: list[Row]
    answer: str = ""
    numbers: Sequence[float] = ()


@dataclass(frozen=True)
class Draw:
    """One example to be made from a lesson."""

    lesson: Lesson
    number: int
    chance: Random
    rivals: Sequence[Element]
    hard_share: float

    def positive(self) -> Element:
        return self.chance.choice(self.lesson.positives)

    def negatives(self, count: int) -> list[Element]:
        """Without repeats. Of the rivals, the better ranked are the likelier."""
        hard = min(sum(self.chance.random() < self.hard_share for _ in range(count)), len(self.rivals))
        weighted = {rival: self.chance.random() ** (rank + 1) for rank, rival in enumerate(self.rivals)}
        picked = sorted(weighted, key=lambda rival: -weighted[rival])[:hard]
        rest = [element for element in self.lesson.negatives if element not in picked]
        return picked + self.chance.sample(rest, min(count - hard, len(rest)))


class Objective(Protocol):
    def draws(self, lesson: Lesson) -> int:
        """How many examples the lesson gives in each epoch."""
        ...

    def example(self, draw: Draw) -> Any: ...

    def loss(self, network: nn.Module, examples: Sequence[Any]) -> Tensor: ...


@dataclass(frozen=True)
class Pointwise:
    """MindAct's ranker: one positive and five negatives from each step, each judged alone."""

    ranker: DualVcrRanker

    def draws(self, lesson: Lesson) -> int:
        return 1 + _NEGATIVES

    def example(self, draw: Draw) -> Example:
        lesson = draw.lesson
        elements = (draw.negatives(1) if draw.number else []) or [draw.positive()]
        rows = self.ranker.rows(lesson.scene, lesson.features.get("ranker"), elements)
        return Example(rows, numbers=[float(elements[0].id in lesson.label.targets)])

    def loss(self, network: nn.Module, examples: Sequence[Example]) -> Tensor:
        logits = network([example.rows[0] for example in examples])
        return functional.binary_cross_entropy_with_logits(
            logits, logits.new_tensor([each.numbers[0] for each in examples])
        )


@dataclass(frozen=True)
class Listwise:
    """Behind a shortlist: the target against its rivals, on the sum of both scores, as at inference.

    Only differences count, so a pretrained cross-encoder has no new scale to learn.
    """

    ranker: DualVcrRanker
    shortlist: Callable[[Lesson], Scores]
    confidence: Confidence

    def draws(self, lesson: Lesson) -> int:
        return 1

    def example(self, draw: Draw) -> Example:
        scene, prior = draw.lesson.scene, self.shortlist(draw.lesson)
        # The target that the shortlist likes best is the one that the ranker will be asked about.
        elements = [max(draw.lesson.positives, key=prior.__getitem__), *draw.negatives(_RIVALS)]
        return Example(
            self.ranker.rows(scene, draw.lesson.features.get("ranker"), elements),
            numbers=[self.confidence.shortlist_weight * prior[each] for each in elements],
        )

    def loss(self, network: nn.Module, examples: Sequence[Example]) -> Tensor:
        logits = network([row for example in examples for row in example.rows])
        priors = logits.new_tensor([number for example in examples for number in example.numbers])
        scores = priors + self.confidence.ranker_weight * logits
        groups = scores.split([len(example.rows) for example in examples])
        return -torch.stack([group.log_softmax(dim=0)[0] for group in groups]).mean()


@dataclass(frozen=True)
class MultipleChoice:
    """MindAct's predictor: five options, of which one is the target four times in five."""

    chooser: Chooser

    def draws(self, lesson: Lesson) -> int:
        return _CHOICES_PER_STEP

    def example(self, draw: Draw) -> Example:
        lesson, negatives = draw.lesson, draw.negatives(GROUP_SIZE)
        target = draw.positive() if draw.chance.random() < _SHARE_WITH_TARGET or not negatives else None
        draw.chance.shuffle(negatives)
        group = [element.id for element in ([target, *negatives[: GROUP_SIZE - 1]] if target else negatives)]
        asked, row = self.chooser.question(lesson.scene, lesson.features.get("predictor"), group)
        value = "" if MASK in lesson.label.value else lesson.label.value
        return Example([row], asked.target(target.id if target else None, lesson.label.op, value))

    def loss(self, network: nn.Module, examples: Sequence[Example]) -> Tensor:
        loss: Tensor = network([example.rows[0] for example in examples], [example.answer for example in examples])
        return loss


@dataclass(frozen=True)
class Instructions:
    """AllTogether's fine-tuning: the action for the chunk that holds the target, and NONE for others."""

    settings: Settings

    def draws(self, lesson: Lesson) -> int:
        return len(labelled_chunks(lesson.scene, lesson.label, self.settings.chat, lesson.number))

    def example(self, draw: Draw) -> tuple[str, str]:
        scene, label = draw.lesson.scene, draw.lesson.label
        label = replace(label, value="") if MASK in label.value else label
        chunk, action = labelled_chunks(scene, label, self.settings.chat, draw.lesson.number)[draw.number]
        return all_together(scene.sample, snippet(chunk), self.settings.predictor), written(action)

    def loss(self, network: nn.Module, examples: Sequence[tuple[str, str]]) -> Tensor:
        loss: Tensor = network(examples)
        return loss

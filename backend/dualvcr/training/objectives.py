"""What the rankers and language models learn from an example: the inputs that are drawn from it, and their loss."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

import torch
from torch import Tensor, nn
from torch.nn import functional

from dualvcr.models.backbones.completion import Completion
from dualvcr.models.backbones.soft_prompts import InputSequence
from dualvcr.models.dual_vcr.listwise_input import ListwiseInputs, StepSequence
from dualvcr.models.dual_vcr.predictor_input import PredictorInputs
from dualvcr.models.dual_vcr.ranker_sequences import RankerInputs
from dualvcr.models.mindact.tournament import GROUP_SIZE
from dualvcr.models.page.elements import Element
from dualvcr.training.examples import TrainingExample

if TYPE_CHECKING:
    from dualvcr.models.settings import Confidence

_POINTWISE_NEGATIVES = 5
_LISTWISE_NEGATIVES = 4
_CANDIDATES_IN_ONE_PASS = 8
_QUESTIONS_PER_STEP = 10
_SHARE_WITH_TARGET = 0.8


@dataclass(frozen=True)
class Draw:
    """One of the inputs that an example gives in an epoch, before its random choices are made."""

    example: TrainingExample
    number: int
    generator: Random
    hard_negatives: Sequence[Element]
    hard_share: float

    def positive(self) -> Element:
        return self.generator.choice(self.example.positives)

    def negatives(self, count: int) -> list[Element]:
        """Draw wrong elements without repeats. Of the hard ones, the better ranked are the likelier."""
        generator = self.generator
        hard_count = sum(generator.random() < self.hard_share for _ in range(count))
        keys = {element: generator.random() ** (rank + 1) for rank, element in enumerate(self.hard_negatives)}
        hard = sorted(keys, key=lambda element: -keys[element])[:hard_count]
        others = [element for element in self.example.negatives if element not in hard]
        return hard + generator.sample(others, min(count - len(hard), len(others)))


class Objective(Protocol):
    """It and its inputs travel between processes, so neither may hold a network or a parsed page."""

    def draws(self, example: TrainingExample) -> int:
        """How many inputs the example gives in each epoch."""
        ...

    def input_for(self, draw: Draw) -> Any: ...

    def loss(self, network: nn.Module, batch: Sequence[Any]) -> Tensor:
        """The mean loss of some of its inputs."""
        ...


class _JudgedCandidate(NamedTuple):
    sequence: InputSequence
    is_target: bool


@dataclass(frozen=True)
class PointwiseRanking:
    """MindAct's ranker loss: one positive and five negatives from each step, each judged alone."""

    inputs: RankerInputs

    def draws(self, example: TrainingExample) -> int:
        return 1 + _POINTWISE_NEGATIVES

    def input_for(self, draw: Draw) -> _JudgedCandidate:
        example = draw.example
        negatives = draw.negatives(1) if draw.number else []
        elements = negatives or [draw.positive()]
        (sequence,) = self.inputs.sequences(example.parsed, example.precomputed.get("ranker"), elements)
        return _JudgedCandidate(sequence, is_target=not negatives)

    def loss(self, network: nn.Module, batch: Sequence[_JudgedCandidate]) -> Tensor:
        logits = network([each.sequence for each in batch])
        return functional.binary_cross_entropy_with_logits(
            logits, logits.new_tensor([each.is_target for each in batch])
        )


class _CandidateList(NamedTuple):
    """The target, then its negatives."""

    sequences: list[InputSequence]
    shortlist_logits: list[float]


@dataclass(frozen=True)
class ListwiseRanking:
    """The loss of a ranker behind a shortlist: the target against its negatives, on the sum of both stages' scores.

    Only differences count, so a pretrained cross-encoder has no new scale to learn.
    """

    inputs: RankerInputs
    confidence: Confidence

    def draws(self, example: TrainingExample) -> int:
        return 1

    def input_for(self, draw: Draw) -> _CandidateList:
        example, logits = draw.example, draw.example.first_ranking()
        # The target that the shortlist likes best is the one that the ranker will be asked about.
        elements = [max(example.positives, key=logits.__getitem__), *draw.negatives(_LISTWISE_NEGATIVES)]
        sequences = self.inputs.sequences(example.parsed, example.precomputed.get("ranker"), elements)
        return _CandidateList(sequences, [logits[element] for element in elements])

    def loss(self, network: nn.Module, batch: Sequence[_CandidateList]) -> Tensor:
        ranker_logits = network([sequence for each in batch for sequence in each.sequences])
        shortlist_logits = ranker_logits.new_tensor([logit for each in batch for logit in each.shortlist_logits])
        scores = self.confidence.shortlist_weight * shortlist_logits + self.confidence.ranker_weight * ranker_logits
        lists = scores.split([len(each.sequences) for each in batch])
        return -torch.stack([each.log_softmax(dim=0)[0] for each in lists]).mean()


class _Contest(NamedTuple):
    """The shortlist's best elements for one step."""

    sequence: StepSequence
    shortlist_logits: list[float]
    targets: list[int]
    outlook: int


@dataclass(frozen=True)
class OnePassRanking:
    """The listwise ranker's loss: the step's outlook, and its targets against the rest of the shortlist's best.

    A target that missed the shortlist is not added. The ranker would learn to pick whatever looks out of place.
    """

    inputs: ListwiseInputs
    confidence: Confidence

    def draws(self, example: TrainingExample) -> int:
        return 1

    def input_for(self, draw: Draw) -> _Contest:
        example, logits = draw.example, draw.example.first_ranking()
        elements = sorted(logits, key=lambda element: -logits[element])[:_CANDIDATES_IN_ONE_PASS]
        sequence = self.inputs.sequence(example.parsed, example.precomputed.get("ranker"), elements)
        targets = [place for place, element in enumerate(elements) if element.id in example.label.targets]
        return _Contest(sequence, [logits[element] for element in elements], targets, example.outlook)

    def loss(self, network: nn.Module, batch: Sequence[_Contest]) -> Tensor:
        logits, outlooks = network([contest.sequence for contest in batch])
        first, is_target = torch.zeros(logits.shape), torch.zeros(logits.shape, dtype=torch.bool)
        for row, contest in enumerate(batch):
            first[row, : len(contest.shortlist_logits)] = torch.tensor(contest.shortlist_logits)
            # Where every candidate counts as right, the loss is zero.
            is_target[row, contest.targets or slice(None)] = True
        scores = self.confidence.shortlist_weight * first.to(logits) + self.confidence.ranker_weight * logits
        of_targets = scores.masked_fill(~is_target.to(logits.device), -torch.inf).logsumexp(dim=1)
        called_for = torch.tensor([contest.outlook for contest in batch], device=logits.device)
        loss: Tensor = (scores.logsumexp(dim=1) - of_targets).mean() + functional.cross_entropy(outlooks, called_for)
        return loss


class _AnsweredQuestion(NamedTuple):
    sequence: InputSequence
    answer: Completion


@dataclass(frozen=True)
class MultipleChoiceAnswering:
    """MindAct's predictor loss: five options, of which one is the target four times in five."""

    inputs: PredictorInputs

    def draws(self, example: TrainingExample) -> int:
        return _QUESTIONS_PER_STEP

    def input_for(self, draw: Draw) -> _AnsweredQuestion:
        example, label, negatives = draw.example, draw.example.label, draw.negatives(GROUP_SIZE)
        target = draw.positive() if draw.generator.random() < _SHARE_WITH_TARGET or not negatives else None
        draw.generator.shuffle(negatives)
        group = [target, *negatives[: GROUP_SIZE - 1]] if target else negatives
        choice, sequence = self.inputs.question(
            example.parsed, example.precomputed.get("predictor"), [element.id for element in group]
        )
        if target and label.is_value_masked:
            return _AnsweredQuestion(sequence, Completion(choice.answer_opening(target.id, label.op), is_whole=False))
        return _AnsweredQuestion(
            sequence, Completion(choice.answer(target.id if target else None, label.op, label.value))
        )

    def loss(self, network: nn.Module, batch: Sequence[_AnsweredQuestion]) -> Tensor:
        loss: Tensor = network([each.sequence for each in batch], [each.answer for each in batch])
        return loss

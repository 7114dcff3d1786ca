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
    rng: Random
    hard_negatives: Sequence[Element]
    hard_share: float

    def positive(self) -> Element:
        """Draw one of the example's targets."""
        return self.rng.choice(self.example.positives)

    def negatives(self, count: int) -> list[Element]:
        """Draw wrong elements without repeats. Of the hard ones, the better ranked are the likelier."""
        rng = self.rng
        hard_count = sum(rng.random() < self.hard_share for _ in range(count))
        keys = {element: rng.random() ** (rank + 1) for rank, element in enumerate(self.hard_negatives)}
        hard = sorted(keys, key=lambda element: -keys[element])[:hard_count]
        others = [element for element in self.example.negatives if element not in hard]
        return hard + rng.sample(others, min(count - len(hard), len(others)))


class Objective(Protocol):
    """What a stage learns: the inputs that it draws from an example, and their loss.

    It and its inputs travel between processes, so neither may hold a network or a parsed page.
    """

    def draws(self, example: TrainingExample) -> int:
        """Return how many inputs the example gives in each epoch."""
        ...

    def input_for(self, draw: Draw) -> Any:
        """Build the input for one draw."""

    def loss(self, network: nn.Module, batch: Sequence[Any]) -> Tensor:
        """Return the mean loss of a batch of inputs."""
        ...


class _LabelledCandidate(NamedTuple):
    sequence: InputSequence
    is_target: bool


@dataclass(frozen=True)
class PointwiseRanking:
    """MindAct's ranker loss: one positive and five negatives from each step, each judged alone."""

    inputs: RankerInputs

    def draws(self, example: TrainingExample) -> int:
        """Return 6: one positive and five negatives."""
        return 1 + _POINTWISE_NEGATIVES

    def input_for(self, draw: Draw) -> _LabelledCandidate:
        """Build the input for a target in the first draw, and for a negative in the others."""
        example = draw.example
        negatives = draw.negatives(1) if draw.number else []
        elements = negatives or [draw.positive()]
        (sequence,) = self.inputs.sequences(example.parsed, example.precomputed.get("ranker"), elements)
        return _LabelledCandidate(sequence, is_target=not negatives)

    def loss(self, network: nn.Module, batch: Sequence[_LabelledCandidate]) -> Tensor:
        """Return the mean binary cross-entropy."""
        logits = network([candidate.sequence for candidate in batch])
        return functional.binary_cross_entropy_with_logits(
            logits, logits.new_tensor([candidate.is_target for candidate in batch])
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
        """Return 1, as a step gives one list."""
        return 1

    def input_for(self, draw: Draw) -> _CandidateList:
        """Build the inputs for the shortlist's best target and a few negatives."""
        example, logits = draw.example, draw.example.first_ranking()
        # The target that the shortlist likes best is the one that the ranker will be asked about.
        elements = [max(example.positives, key=logits.__getitem__), *draw.negatives(_LISTWISE_NEGATIVES)]
        sequences = self.inputs.sequences(example.parsed, example.precomputed.get("ranker"), elements)
        return _CandidateList(sequences, [logits[element] for element in elements])

    def loss(self, network: nn.Module, batch: Sequence[_CandidateList]) -> Tensor:
        """Return the mean cross-entropy of each list's target."""
        ranker_logits = network([sequence for candidates in batch for sequence in candidates.sequences])
        shortlist_logits = ranker_logits.new_tensor(
            [logit for candidates in batch for logit in candidates.shortlist_logits]
        )
        scores = self.confidence.shortlist_weight * shortlist_logits + self.confidence.ranker_weight * ranker_logits
        lists = scores.split([len(candidates.sequences) for candidates in batch])
        return -torch.stack([list_scores.log_softmax(dim=0)[0] for list_scores in lists]).mean()


class _ShortlistedStep(NamedTuple):
    """The shortlist's best elements for one step."""

    sequence: StepSequence
    shortlist_logits: list[float]
    targets: list[int]
    step_type: int


@dataclass(frozen=True)
class OnePassRanking:
    """The listwise ranker's loss: the step type, and its targets against the rest of the shortlist's best.

    A target that missed the shortlist is not added. The ranker would learn to pick whatever looks out of place.
    """

    inputs: ListwiseInputs
    confidence: Confidence

    def draws(self, example: TrainingExample) -> int:
        """Return 1, as a step is read in one pass."""
        return 1

    def input_for(self, draw: Draw) -> _ShortlistedStep:
        """Build the input for the shortlist's best elements, and note which of them are targets."""
        example, logits = draw.example, draw.example.first_ranking()
        elements = sorted(logits, key=lambda element: -logits[element])[:_CANDIDATES_IN_ONE_PASS]
        sequence = self.inputs.sequence(example.parsed, example.precomputed.get("ranker"), elements)
        targets = [index for index, element in enumerate(elements) if element.id in example.label.targets]
        return _ShortlistedStep(sequence, [logits[element] for element in elements], targets, example.step_type)

    def loss(self, network: nn.Module, batch: Sequence[_ShortlistedStep]) -> Tensor:
        """Return the mean cross-entropy of the targets, plus that of the step type."""
        logits, step_type_logits = network([step.sequence for step in batch])
        first, is_target = torch.zeros(logits.shape), torch.zeros(logits.shape, dtype=torch.bool)
        for row, step in enumerate(batch):
            first[row, : len(step.shortlist_logits)] = torch.tensor(step.shortlist_logits)
            # Where every candidate counts as right, the loss is zero.
            is_target[row, step.targets or slice(None)] = True
        scores = self.confidence.shortlist_weight * first.to(logits) + self.confidence.ranker_weight * logits
        of_targets = scores.masked_fill(~is_target.to(logits.device), -torch.inf).logsumexp(dim=1)
        true_type = torch.tensor([step.step_type for step in batch], device=logits.device)
        loss: Tensor = (scores.logsumexp(dim=1) - of_targets).mean() + functional.cross_entropy(
            step_type_logits, true_type
        )
        return loss


class _AnsweredQuestion(NamedTuple):
    sequence: InputSequence
    answer: Completion


@dataclass(frozen=True)
class MultipleChoiceAnswering:
    """MindAct's predictor loss: five options, of which one is the target four times in five."""

    inputs: PredictorInputs

    def draws(self, example: TrainingExample) -> int:
        """Return the number of questions that each step gives in an epoch."""
        return _QUESTIONS_PER_STEP

    def input_for(self, draw: Draw) -> _AnsweredQuestion:
        """Build a question about five random options, and its answer."""
        example, label, negatives = draw.example, draw.example.label, draw.negatives(GROUP_SIZE)
        target = draw.positive() if draw.rng.random() < _SHARE_WITH_TARGET or not negatives else None
        draw.rng.shuffle(negatives)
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
        """Return the mean language-modelling loss of the answers."""
        loss: Tensor = network([question.sequence for question in batch], [question.answer for question in batch])
        return loss

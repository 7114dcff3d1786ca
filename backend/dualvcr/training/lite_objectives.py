"""What the learned shortlist and the value reader learn from an example. Neither needs its page again."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from dualvcr.models.lite.features.extractor import FeatureExtractor
from dualvcr.models.lite.features.task import TaskWords
from dualvcr.models.lite.features.tensors import StepFeatures
from dualvcr.models.lite.value_reader import OPERATIONS, ReaderLogits
from dualvcr.models.page.parsed_sample import ParsedSample
from dualvcr.models.probabilities import STEP_TYPES
from dualvcr.training.examples import TrainingExample
from dualvcr.training.objectives import Draw
from dualvcr_replay.episode.operations import takes_value
from dualvcr_replay.sample.model import Label
from dualvcr_replay.text.stems import stems
from dualvcr_replay.text.values import with_digits, written_as

_LEAST_SIMILARITY = 0.8
_MOST_REWRITTEN_WORDS = 8
_DRAWS_OF_A_FIELD = 4


@dataclass(frozen=True)
class FeaturePrecomputation:
    """Computes a step's features, and its label in their terms."""

    extractor: FeatureExtractor

    def __call__(self, parsed: ParsedSample, label: Label) -> dict[str, Tensor]:
        step = self.extractor.extract(parsed)
        targets = sorted(
            (element for element in step.rows if element.id in label.targets), key=lambda element: not element.is_field
        )
        is_field = any(target.is_field for target in targets)
        has_value = is_field and takes_value(label.op) and not label.is_value_masked
        format_ = targets[0].value_format(parsed.texts.name(targets[0])) if has_value else ""
        spans = _spans_that_give(label.value, format_, step.task) if has_value else []
        is_unsaid = has_value and not spans and set(stems(label.value)).isdisjoint(step.task.stems)
        return {
            **{name: tensor.half().contiguous() for name, tensor in step.features._asdict().items()},
            "element_indices": torch.tensor([parsed.indices[element] for element in step.rows]),
            "target_rows": torch.tensor([step.rows[target] for target in targets], dtype=torch.long),
            "is_field": torch.tensor(is_field),
            "operation": torch.tensor(OPERATIONS.index(label.original_op) if label.original_op in OPERATIONS else -1),
            "value_spans": torch.tensor(spans, dtype=torch.long).reshape(-1, 2),
            "is_unsaid": torch.tensor(is_unsaid),
        }


def features_of(example: TrainingExample) -> StepFeatures:
    """Return the features that were stored with an example."""
    return StepFeatures(*(example.precomputed[name] for name in StepFeatures._fields))


class _LabelledPage(NamedTuple):
    features: StepFeatures
    step_type: int
    target_rows: Tensor


class PageRanking:
    """The shortlist's loss, for each member by itself: the step type, and its targets against all the rest."""

    def draws(self, example: TrainingExample) -> int:
        """Return 1, or 0 if the step has targets and none of them got features."""
        return int(len(example.precomputed["target_rows"]) > 0 or not example.has_target)

    def input_for(self, draw: Draw) -> _LabelledPage:
        """Return the example's features, its step type and the rows of its targets."""
        example = draw.example
        return _LabelledPage(features_of(example), example.step_type, example.precomputed["target_rows"])

    def loss(self, network: nn.Module, batch: Sequence[_LabelledPage]) -> Tensor:
        """Return the mean cross-entropy of the step type, plus that of the targets for steps that have any."""
        losses = []
        for (elements, step_type), page in zip(network([labelled.features for labelled in batch]), batch, strict=True):
            losses.append(0 * elements.sum() - step_type.log_softmax(dim=1)[:, page.step_type].mean())
            if STEP_TYPES[page.step_type] == "action":
                losses.append(-elements.log_softmax(dim=1)[:, page.target_rows].logsumexp(dim=1).mean())
        return torch.stack(losses).sum() / len(batch)


class _LabelledTarget(NamedTuple):
    features: StepFeatures
    operation: Tensor
    """The true operation's index among `OPERATIONS`, or -1 if it is none of them."""
    value_spans: Tensor
    """The first and last word of each span that is right."""
    is_unsaid: Tensor
    """Whether the value has nothing to do with the task's words."""


class ValueReading:
    """The value reader's loss: what was done with the target, and which span of the task it was given."""

    def draws(self, example: TrainingExample) -> int:
        """Count the example's inputs. A field gets several, as most steps are clicks, which teach little."""
        tensors = example.precomputed
        return _DRAWS_OF_A_FIELD if tensors["is_field"] else int(len(tensors["target_rows"]) > 0)

    def input_for(self, draw: Draw) -> _LabelledTarget:
        """Return the features of the example's target, with its operation and the spans that give its value."""
        tensors = draw.example.precomputed
        features = features_of(draw.example).of_element(int(tensors["target_rows"][0]))
        return _LabelledTarget(features, tensors["operation"], tensors["value_spans"], tensors["is_unsaid"])

    def loss(self, network: nn.Module, batch: Sequence[_LabelledTarget]) -> Tensor:
        """Return the mean cross-entropy of the operation, plus that of the span for targets that were given a value."""
        return torch.stack(list(map(_reading_loss, network([labelled.features for labelled in batch]), batch))).mean()


def _reading_loss(logits: ReaderLogits, target: _LabelledTarget) -> Tensor:
    operations, spans, no_value = logits
    loss = 0 * (operations[0] + spans[0, 0])  # Distributed training expects every gradient.
    if target.operation >= 0:
        loss = loss + functional.cross_entropy(operations, target.operation.to(operations.device))
    if len(target.value_spans) or target.is_unsaid:
        right = no_value if target.is_unsaid else spans[*target.value_spans.T].logsumexp(dim=0)
        loss = loss + torch.logaddexp(spans.logsumexp(dim=(0, 1)), no_value) - right
    return loss


def _spans_that_give(value: str, format_: str, task: TaskWords) -> list[tuple[int, int]]:
    """Return the runs of the task's words that give the value best, if any nearly does.

    People abbreviate and mistype.
    """
    wanted = value.strip().casefold()
    texts = {
        (first, last): task.task[start:end].casefold()
        for first, (start, _) in enumerate(task.spans)
        for last, (_, end) in enumerate(task.spans[first:], start=first)
    }
    similarities = {
        span: SequenceMatcher(None, wanted, text).ratio()
        for span, text in texts.items()
        if _LEAST_SIMILARITY * len(wanted) <= len(text) <= len(wanted) / _LEAST_SIMILARITY + 1
    }
    best = max([_LEAST_SIMILARITY, *similarities.values()])
    if best < 1 and (format_ or wanted.isdigit()) and (rewritten := _shortest_rewritten(texts, format_, wanted)):
        return rewritten
    return [span for span, similarity in similarities.items() if similarity == best]


def _shortest_rewritten(texts: dict[tuple[int, int], str], format_: str, wanted: str) -> list[tuple[int, int]]:
    """Return the spans of the fewest words that become the value when they are written as the field wants."""

    def written(text: str) -> str:
        return (written_as(format_, text) or "" if format_ else with_digits(text)).casefold()

    for extent in range(_MOST_REWRITTEN_WORDS):
        if spans := [span for span, text in texts.items() if span[1] - span[0] == extent and written(text) == wanted]:
            return spans
    return []

"""What the learned shortlist and the value reader learn from an example. Neither needs its page again."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from dualvcr.models.legacy.lite.features.extractor import FeatureExtractor
from dualvcr.models.legacy.lite.features.task_progress import TaskProgress
from dualvcr.models.legacy.lite.value_reader import GESTURES
from dualvcr.models.lite.features.tensors import StepFeatures
from dualvcr.models.page.parsed_sample import ParsedSample
from dualvcr.training.examples import TrainingExample
from dualvcr.training.lite_objectives import features_of
from dualvcr.training.objectives import Draw
from dualvcr_replay.episode.operations import takes_value
from dualvcr_replay.sample.model import Label

_LEAST_SIMILARITY = 0.8


@dataclass(frozen=True)
class FeaturePrecomputation:
    """Computes a step's features, and its label in their terms."""

    extractor: FeatureExtractor

    def __call__(self, parsed: ParsedSample, label: Label) -> dict[str, Tensor]:
        step = self.extractor.extract(parsed)
        target_rows = {element: row for element, row in step.rows.items() if element.id in label.targets}
        field_rows = [row for element, row in target_rows.items() if element.is_field]
        has_value = takes_value(label.op) and not label.is_value_masked
        value_spans = _spans_that_spell(label.value, step.progress) if has_value else []
        return {
            **{name: tensor.half().contiguous() for name, tensor in step.features._asdict().items()},
            "places": torch.tensor([parsed.places[element] for element in step.rows]),
            "target_rows": torch.tensor(list(target_rows.values()), dtype=torch.long),
            "field_rows": torch.tensor(field_rows, dtype=torch.long),
            "value_spans": torch.tensor(value_spans, dtype=torch.long).reshape(-1, 2),
            "is_click": torch.tensor(not takes_value(label.op)),
            "gesture": torch.tensor(GESTURES.index(label.original_op) if label.original_op in GESTURES else -1),
        }


class _LabelledPage(NamedTuple):
    features: StepFeatures
    target_rows: Tensor


class PageRanking:
    """The shortlist's loss: the targets against all the rest of the page, for each member by itself."""

    def draws(self, example: TrainingExample) -> int:
        return int(len(example.precomputed["target_rows"]) > 0)

    def input_for(self, draw: Draw) -> _LabelledPage:
        return _LabelledPage(features_of(draw.example), draw.example.precomputed["target_rows"])

    def loss(self, network: nn.Module, batch: Sequence[_LabelledPage]) -> Tensor:
        log_chances = [
            logits.log_softmax(dim=1)[:, page.target_rows].logsumexp(dim=1)
            for logits, page in zip(network([page.features for page in batch]), batch, strict=True)
        ]
        return -torch.stack(log_chances).mean()


class _LabelledTarget(NamedTuple):
    features: StepFeatures
    is_field: bool
    is_click: Tensor
    value_spans: Tensor
    """The first and last word of each span that is right."""
    gesture: Tensor
    """Its place among `GESTURES`, or -1 if the step gave a value."""


class ValueReading:
    """The value reader's loss: which gesture was made on the target, or else which span of the task it was given."""

    def draws(self, example: TrainingExample) -> int:
        return int(len(example.precomputed["target_rows"]) > 0)

    def input_for(self, draw: Draw) -> _LabelledTarget:
        tensors = draw.example.precomputed
        is_field = len(tensors["field_rows"]) > 0
        features = features_of(draw.example).of_element(int(tensors["field_rows" if is_field else "target_rows"][0]))
        return _LabelledTarget(features, is_field, tensors["is_click"], tensors["value_spans"], tensors["gesture"])

    def loss(self, network: nn.Module, batch: Sequence[_LabelledTarget]) -> Tensor:
        losses = []
        for (click, spans, gestures), target in zip(network([each.features for each in batch]), batch, strict=True):
            losses.append(0 * (click + spans[0, 0] + gestures[0]))  # Distributed training expects every gradient.
            if target.gesture >= 0:
                losses.append(functional.cross_entropy(gestures, target.gesture.to(gestures.device)))
            if target.is_field:
                losses.append(functional.binary_cross_entropy_with_logits(click, target.is_click.to(click)))
            if target.is_field and len(target.value_spans):
                first_words, last_words = target.value_spans.T
                losses.append(spans.logsumexp(dim=(0, 1)) - spans[first_words, last_words].logsumexp(dim=0))
        return torch.stack(losses).sum() / len(batch)


def _spans_that_spell(value: str, progress: TaskProgress) -> list[tuple[int, int]]:
    """The runs of the task's words that spell the value best, if any nearly does. People abbreviate and mistype."""
    wanted = value.strip().casefold()
    similarities = {}
    for first, (start, _) in enumerate(progress.spans):
        for last, (_, end) in enumerate(progress.spans[first:], start=first):
            if _LEAST_SIMILARITY * len(wanted) <= end - start <= len(wanted) / _LEAST_SIMILARITY + 1:
                similarities[first, last] = SequenceMatcher(None, wanted, progress.task[start:end].casefold()).ratio()
    best = max([_LEAST_SIMILARITY, *similarities.values()])
    return [span for span, similarity in similarities.items() if similarity == best]

"""The learned shortlist. It scores a whole page for less than the ranker spends on a dozen elements."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from dualvcr.models.backbones.stage_network import StageNetwork
from dualvcr.models.checkpoint import FeatureNames
from dualvcr.models.lite.features.extractor import FeatureExtractor
from dualvcr.models.lite.features.tensors import VECTOR_SCALE, FeatureBatch, StepFeatures
from dualvcr.models.page.elements import Element
from dualvcr.models.page.parsed_sample import ParsedSample
from dualvcr.models.probabilities import STEP_TYPES
from dualvcr.models.stages import RankerOutput
from dualvcr_replay.text.stems import has_phrase, stems

_MEANING = 32
_WORD = 48
_MATCH = 24
_AFFINITY = 16
_WIDTH = 96
_MEMBERS = 3
_MEANING_DROPOUT = 0.3
_PAIRS_ON_CPU = 6000
"""A larger batch no longer fits the processor's cache."""
_PAIRS_ON_GPU = 2_000_000

_WITHOUT_FEATURES = -1000.0
# Training has too few pages that repeat the task to learn this from.
_TEXT_THAT_QUOTES_TASK = -20.0
_QUOTED_WORDS = 8
_AROUND_ITS_CONTROL = -5.0


class PageLogits(NamedTuple):
    """The shortlist's output for one step."""

    elements: Tensor
    """Logits by (ensemble member, element)."""
    step_type: Tensor
    """Logits by (ensemble member, step type)."""


class ShortlistNetwork(StageNetwork):
    """An ensemble whose members start from different weights. On a new site, their mean errs less than any one."""

    def __init__(self, names: FeatureNames, vector_width: int) -> None:
        super().__init__()
        self.members = nn.ModuleList(_Member(names, vector_width) for _ in range(_MEMBERS))

    def forward(self, steps: Sequence[StepFeatures]) -> list[PageLogits]:
        """Score the steps in padded batches of like size. On a small page, a call costs more than its arithmetic."""
        weights, logits = next(self.parameters()), {}
        for indices in _batches(steps, _PAIRS_ON_CPU if weights.is_cpu else _PAIRS_ON_GPU):
            batch = FeatureBatch.of([steps[index] for index in indices], weights)
            by_member = zip(*(member(batch) for member in self.members), strict=True)
            elements, step_type_logits = (torch.stack(outputs, dim=1).float() for outputs in by_member)
            for index, of_elements, step_type in zip(indices, elements, step_type_logits, strict=True):
                logits[index] = PageLogits(of_elements[:, : len(steps[index].elements)], step_type)
        return [logits[index] for index in range(len(steps))]

    def logits(self, features: StepFeatures) -> Tensor:
        """Return the ensemble's logit for each element."""
        return self.forward([features])[0].elements.mean(dim=0)


def _batches(steps: Sequence[StepFeatures], most_pairs: int) -> Iterator[list[int]]:
    """Group the steps' indices by size, so that each padded batch has at most so many (element, word) pairs."""
    batch: list[int] = []
    for index in sorted(range(len(steps)), key=lambda index: len(steps[index].elements)):
        words = max(len(steps[other].words) for other in (*batch, index))
        if batch and (len(batch) + 1) * len(steps[index].elements) * words > most_pairs:
            yield batch
            batch = []
        batch.append(index)
    yield batch


class _Member(nn.Module):
    """Scores elements by weighing each match by what its word is, and by how far the task has come."""

    def __init__(self, names: FeatureNames, vector_width: int) -> None:
        super().__init__()
        self.word_meaning = meaning_layer(vector_width, _MEANING)
        self.step_meaning = meaning_layer(3 * vector_width, _MEANING)
        self.element_meaning = nn.Linear(vector_width, _MEANING)
        self.words = nn.Linear(3 * (len(names.words) + _MEANING), _WORD)
        self.gates = nn.Linear(2 * _WORD, _MATCH + _AFFINITY)
        self.keys = nn.Linear(len(names.elements) + _MEANING, _AFFINITY)
        self.match = nn.Linear(len(names.matches) + 1, _MATCH)
        self.encoder = nn.Linear(len(names.elements) + 2 * _MATCH + 2 * _MEANING, _WIDTH)
        self.page = nn.Linear(_WIDTH + _WORD, _WIDTH // 2)
        self.element = nn.Linear(_WIDTH, _WIDTH // 2)
        self.output = nn.Linear(_WIDTH // 2, 1, bias=False)
        # The name of this head is a key of the stored weights. It predicts the step type.
        self.outlook = nn.Sequential(
            nn.Linear(2 * _WIDTH + 2 * _WORD, _WIDTH // 2), nn.ReLU(), nn.Linear(_WIDTH // 2, len(STEP_TYPES))
        )
        self.dropout = nn.Dropout(_MEANING_DROPOUT)

    def forward(self, batch: FeatureBatch) -> tuple[Tensor, Tensor]:
        """Return logits by (step, element) and by (step, step type). Padding is zero wherever a maximum is taken."""
        features, is_word, is_element = batch
        words = torch.cat([features.words, self.word_meaning(VECTOR_SCALE * features.word_vectors)], dim=2)
        words = self.words(with_adjacent(words * is_word)).relu() * is_word
        task = words.amax(dim=1, keepdim=True)
        gates, queries = self.gates(torch.cat([words, task.expand_as(words)], dim=2)).split([_MATCH, _AFFINITY], dim=2)

        # One mask for the whole page: drawing one for each element would take longer than all the rest.
        kept = self.dropout(torch.full_like(features.step_vectors[:, :1], VECTOR_SCALE))
        meaning = self.element_meaning(kept * features.element_vectors)
        own = torch.cat([features.elements, meaning], dim=2)
        # A learned match, as between "second" and a place, or "button" and a role.
        affinity = self.keys(own) @ queries.mT / _AFFINITY**0.5
        matches = self.match(torch.cat([features.matches, affinity[..., None]], dim=3)).relu()
        matches = matches * (gates.sigmoid() * is_word)[:, None]
        fit = meaning * self.step_meaning(VECTOR_SCALE * features.step_vectors.flatten(1))[:, None]
        pooled = matches.sum(dim=2).log1p(), matches.max(dim=2).values
        states = self.encoder(torch.cat([own, *pooled, fit], dim=2)).relu() * is_element

        # Each element also sees the whole page: a form's button is next only if nothing else is left to do.
        page = torch.cat([states.max(dim=1, keepdim=True).values, task], dim=2)
        logits = self.output((self.element(states) + self.page(page)).relu()).masked_fill(~is_element, -torch.inf)
        favourite = logits.detach().softmax(dim=1).mT @ states
        mean_word = words.sum(dim=1, keepdim=True) / is_word.sum(dim=1, keepdim=True)
        return logits[..., 0], self.outlook(torch.cat([page, favourite, mean_word], dim=2))[:, 0]


def meaning_layer(vector_width: int, width: int) -> nn.Module:
    """Build a layer that narrows a sentence vector. Heavy dropout keeps it from memorising the training sites."""
    return nn.Sequential(nn.Dropout(_MEANING_DROPOUT), nn.Linear(vector_width, width))


def with_adjacent(rows: Tensor) -> Tensor:
    """Put each row of each step beside the one before it and the one after it."""
    padded = nn.functional.pad(rows, (0, 0, 1, 1))
    return torch.cat([padded[:, :-2], rows, padded[:, 2:]], dim=2)


@dataclass(frozen=True)
class LearnedShortlist:
    """`lite`'s first stage: its network and its features."""

    network: ShortlistNetwork
    extractor: FeatureExtractor

    def score(self, parsed: ParsedSample, elements: Sequence[Element]) -> list[float]:
        """Return a logit for each element."""
        return self.score_with_step_type(parsed, elements).logits

    @torch.no_grad()
    def score_with_step_type(self, parsed: ParsedSample, elements: Sequence[Element]) -> RankerOutput:
        """Return a logit for each element, and for each step type. Elements that got no features come last."""
        step = self.extractor.extract(parsed)
        logits, step_type = (output.mean(dim=0).tolist() for output in self.network([step.features])[0])
        by_element = {
            element: logits[row] + _TEXT_THAT_QUOTES_TASK * _quotes_task(element, parsed.sample.task)
            for element, row in step.rows.items()
        }
        _pass_inwards(by_element)
        return RankerOutput([by_element.get(element, _WITHOUT_FEATURES) for element in elements], step_type)


def _pass_inwards(logits: dict[Element, float]) -> None:
    """Give an element's probability to the control inside it that has all its words.

    A press on that reaches both, and Mind2Web accepts it for either. Apart, the two would split it.
    """
    by_node = {element.node: element for element in logits}
    for inner in (element for element in logits if element.is_control and element.is_named):
        outer = next(filter(None, map(by_node.get, inner.node.iterancestors())), None)
        if outer and (outer.label, outer.op) == (inner.label, inner.op):
            logits[inner] = float(np.logaddexp(logits[inner], logits[outer]))
            logits[outer] += _AROUND_ITS_CONTROL


def _quotes_task(element: Element, task: str) -> bool:
    """Return whether an element is text that repeats the task, as a page's own instructions do.

    Such text matches the task best of all.
    """
    opening = stems(task)[:_QUOTED_WORDS]
    return not element.is_control and len(opening) > _QUOTED_WORDS // 2 and has_phrase(stems(element.label), opening)

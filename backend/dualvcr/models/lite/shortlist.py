"""The learned shortlist. It scores a whole page for less than the ranker spends on a dozen elements."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from dualvcr.models.backbones.stage_network import StageNetwork
from dualvcr.models.chances import OUTLOOKS
from dualvcr.models.checkpoint import FeatureNames
from dualvcr.models.lite.features.extractor import FeatureExtractor
from dualvcr.models.lite.features.tensors import VECTOR_SCALE, StepFeatures
from dualvcr.models.page.elements import Element
from dualvcr.models.page.parsed_sample import ParsedSample
from dualvcr.models.page.stems import has_phrase, stems
from dualvcr.models.stages import Judgement

_MEANING = 32
_WORD = 48
_MATCH = 24
_AFFINITY = 16
_WIDTH = 96
_MEMBERS = 3
_MEANING_DROPOUT = 0.3

_WITHOUT_FEATURES = -1000.0
# Training has too few pages that repeat the task to learn this from.
_TEXT_THAT_QUOTES_TASK = -20.0
_QUOTED_WORDS = 8
_AROUND_ITS_CONTROL = -5.0


class PageLogits(NamedTuple):
    elements: Tensor
    """By (member, element)."""
    outlook: Tensor
    """By (member, outlook)."""


class ShortlistNetwork(StageNetwork):
    """An ensemble whose members start from different weights. On a new site, their mean errs less than any one."""

    def __init__(self, names: FeatureNames, vector_width: int) -> None:
        super().__init__()
        self.members = nn.ModuleList(_Member(names, vector_width) for _ in range(_MEMBERS))

    def forward(self, steps: Sequence[StepFeatures]) -> list[PageLogits]:
        on_device = (features.like(next(self.parameters())) for features in steps)
        by_step = ([member(features) for member in self.members] for features in on_device)
        return [PageLogits(*(torch.stack(each).float() for each in zip(*step, strict=True))) for step in by_step]

    def logits(self, features: StepFeatures) -> Tensor:
        """The ensemble's logit for each element."""
        return self.forward([features])[0].elements.mean(dim=0)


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
        self.outlook = nn.Sequential(
            nn.Linear(2 * _WIDTH + 2 * _WORD, _WIDTH // 2), nn.ReLU(), nn.Linear(_WIDTH // 2, len(OUTLOOKS))
        )
        self.dropout = nn.Dropout(_MEANING_DROPOUT)

    def forward(self, features: StepFeatures) -> tuple[Tensor, Tensor]:
        words = torch.cat([features.words, self.word_meaning(VECTOR_SCALE * features.word_vectors)], dim=1)
        words = self.words(with_adjacent(words)).relu()
        task = words.amax(dim=0)
        gates, queries = self.gates(torch.cat([words, task.expand_as(words)], dim=1)).split([_MATCH, _AFFINITY], dim=1)

        # One mask for the whole page: drawing one for each element would take longer than all the rest.
        kept = self.dropout(torch.full_like(features.step_vectors[0], VECTOR_SCALE))
        meaning = self.element_meaning(kept * features.element_vectors)
        own = torch.cat([features.elements, meaning], dim=1)
        # A learned match, as between "second" and a place, or "button" and a role.
        affinity = self.keys(own) @ queries.T / _AFFINITY**0.5
        matches = self.match(torch.cat([features.matches, affinity[..., None]], dim=2)).relu() * gates.sigmoid()
        fit = meaning * self.step_meaning(VECTOR_SCALE * features.step_vectors.flatten())
        states = self.encoder(
            torch.cat([own, matches.sum(dim=1).log1p(), matches.max(dim=1).values, fit], dim=1)
        ).relu()

        # Each element also sees the whole page: a form's button is next only if nothing else is left to do.
        page = torch.cat([states.max(dim=0).values, task])
        logits = self.output((self.element(states) + self.page(page)).relu())[:, 0]
        favourite = logits.detach().softmax(dim=0) @ states
        return logits, self.outlook(torch.cat([page, favourite, words.mean(dim=0)]))


def meaning_layer(vector_width: int, width: int) -> nn.Module:
    """Narrows a sentence vector. Heavy dropout keeps a network from learning the training sites by heart."""
    return nn.Sequential(nn.Dropout(_MEANING_DROPOUT), nn.Linear(vector_width, width))


def with_adjacent(rows: Tensor) -> Tensor:
    """Each row beside the one before it and the one after it."""
    padded = nn.functional.pad(rows, (0, 0, 1, 1))
    return torch.cat([padded[:-2], rows, padded[2:]], dim=1)


@dataclass(frozen=True)
class LearnedShortlist:
    network: ShortlistNetwork
    extractor: FeatureExtractor

    def score(self, parsed: ParsedSample, elements: Sequence[Element]) -> list[float]:
        return self.judge(parsed, elements).logits

    @torch.no_grad()
    def judge(self, parsed: ParsedSample, elements: Sequence[Element]) -> Judgement:
        """Elements that got no features come last."""
        step = self.extractor.extract(parsed)
        logits, outlook = (each.mean(dim=0).tolist() for each in self.network([step.features])[0])
        by_element = {
            element: logits[row] + _TEXT_THAT_QUOTES_TASK * _quotes_task(element, parsed.sample.task)
            for element, row in step.rows.items()
        }
        _pass_inwards(by_element)
        return Judgement([by_element.get(element, _WITHOUT_FEATURES) for element in elements], outlook)


def _pass_inwards(logits: dict[Element, float]) -> None:
    """Give an element's chance to the control inside it that has all its words.

    A press on that reaches both, and Mind2Web accepts it for either. Apart, the two would split their chance.
    """
    by_node = {element.node: element for element in logits}
    for inner in (element for element in logits if element.is_control and element.is_named):
        outer = next(filter(None, map(by_node.get, inner.node.iterancestors())), None)
        if outer and (outer.label, outer.op) == (inner.label, inner.op):
            logits[inner] = float(np.logaddexp(logits[inner], logits[outer]))
            logits[outer] += _AROUND_ITS_CONTROL


def _quotes_task(element: Element, task: str) -> bool:
    """Whether it is text that repeats the task, as a page's own instructions do. That matches the task best of all."""
    opening = stems(task)[:_QUOTED_WORDS]
    return not element.is_control and len(opening) > _QUOTED_WORDS // 2 and has_phrase(stems(element.label), opening)

"""The learned shortlist. It scores a whole page for less than the ranker spends on one element."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from dualvcr.models.backbones.loader import NetworkLoader
from dualvcr.models.backbones.stage_network import StageNetwork
from dualvcr.models.checkpoint import FeatureNames
from dualvcr.models.legacy.lite.features.extractor import FeatureExtractor
from dualvcr.models.lite.features.tensors import VECTOR_SCALE, StepFeatures
from dualvcr.models.page.elements import Element
from dualvcr.models.page.parsed_sample import ParsedSample

_WORD_WIDTH = 24
_GATE_WIDTH = 48
_MATCH_WIDTH = 32
_MEANING_WIDTH = 32
_WIDTH = 128
_MEMBERS = 3

_WITHOUT_FEATURES = -1000.0
# Training has too few pages that repeat the task to learn this from.
_TEXT_THAT_QUOTES_TASK = -10.0


class ShortlistNetwork(StageNetwork):
    """An ensemble whose members start from different weights. On a new site, their mean errs less than any one."""

    def __init__(self, names: FeatureNames, vector_width: int) -> None:
        super().__init__()
        self.members = nn.ModuleList(_Member(names, vector_width) for _ in range(_MEMBERS))

    def forward(self, steps: Sequence[StepFeatures]) -> list[Tensor]:
        """Return for each step its logits by (member, element)."""
        logits = []
        for features in steps:
            on_device = features.like(next(self.parameters()))
            logits.append(torch.stack([member(on_device) for member in self.members]))
        return logits

    def logits(self, features: StepFeatures) -> Tensor:
        """Return the ensemble's logit for each element."""
        return self.forward([features])[0].mean(dim=0)


class _Member(nn.Module):
    """Scores elements by weighing each match by what its word is, and by how far the task has come.

    Most of what it reads says how an element relates to the task and not what either is about, so it carries over to
    other sites.
    """

    def __init__(self, names: FeatureNames, vector_width: int) -> None:
        super().__init__()
        self.word_meaning = nn.Sequential(nn.Dropout(0.3), nn.Linear(vector_width, _WORD_WIDTH))
        self.word_gates = nn.Sequential(
            nn.Conv1d(len(names.words) + _WORD_WIDTH, _GATE_WIDTH, 3, padding=1),
            nn.ReLU(),
            nn.Conv1d(_GATE_WIDTH, _MATCH_WIDTH, 1),
            nn.Sigmoid(),
        )
        self.match = nn.Sequential(nn.Linear(len(names.matches), _MATCH_WIDTH), nn.ReLU())
        self.element_meaning = nn.Sequential(nn.Dropout(0.3), nn.Linear(vector_width, _MEANING_WIDTH))
        self.step_meaning = nn.Sequential(nn.Dropout(0.3), nn.Linear(2 * vector_width, _MEANING_WIDTH))
        self.element_encoder = nn.Sequential(
            nn.Linear(len(names.elements) + 2 * _MATCH_WIDTH + 2 * _MEANING_WIDTH, _WIDTH), nn.ReLU(), nn.Dropout(0.1)
        )
        self.page_projection = nn.Linear(_WIDTH, _WIDTH // 2)
        self.element_projection = nn.Linear(_WIDTH, _WIDTH // 2)
        self.output = nn.Sequential(nn.ReLU(), nn.Linear(_WIDTH // 2, 1, bias=False))

    def forward(self, features: StepFeatures) -> Tensor:
        words = torch.cat([features.words, self.word_meaning(VECTOR_SCALE * features.word_vectors)], dim=1)
        matches = self.match(features.matches) * self.word_gates(words.T).T
        all_matches, best_match = matches.sum(dim=1).log1p(), matches.max(dim=1).values
        meaning = self.element_meaning(VECTOR_SCALE * features.element_vectors)
        fit = meaning * self.step_meaning(VECTOR_SCALE * features.step_vectors.flatten())
        states = self.element_encoder(torch.cat([features.elements, all_matches, best_match, meaning, fit], dim=1))
        # Each element also sees the whole page: a form's button is next only if nothing else is left to do.
        page_state = states.max(dim=0).values
        logits: Tensor = self.output(self.element_projection(states) + self.page_projection(page_state))
        return logits[:, 0].float()


@dataclass(frozen=True)
class LearnedShortlist:
    """The shortlist of release 0.1: its network and its features."""

    network: ShortlistNetwork
    extractor: FeatureExtractor

    @classmethod
    def load(cls, loader: NetworkLoader, extractor: FeatureExtractor) -> LearnedShortlist:
        """Build the network, and load the checkpoint's weights for it."""
        network = ShortlistNetwork(extractor.names, extractor.encoder.width)
        return cls(loader.small_network(network, "shortlist"), extractor)

    @torch.no_grad()
    def score(self, parsed: ParsedSample, elements: Sequence[Element]) -> list[float]:
        """Return a logit for each element. Those that got no features come last, in the lexical ranker's order."""
        step = self.extractor.extract(parsed)
        quotes_task = torch.tensor(
            [not element.is_control and step.priors.quotes_task(element) for element in step.rows]
        )
        logits = (self.network.logits(step.features).cpu() + _TEXT_THAT_QUOTES_TASK * quotes_task).tolist()
        return [
            logits[step.rows[element]] if element in step.rows else _WITHOUT_FEATURES + step.lexical_scores[element]
            for element in elements
        ]

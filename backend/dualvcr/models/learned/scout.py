"""The learned shortlist. It scores a whole page for less than the ranker spends on one element."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from dualvcr.models.elements import Element
from dualvcr.models.learned.cues import ELEMENT_CUES, MATCH_CUES, CueReader, Cues
from dualvcr.models.learned.progress import WORD_CUES
from dualvcr.models.scene import Scene
from dualvcr.models.weights import Trainable

_WORD_WIDTH = 24
_MATCH_WIDTH = 32
_MEANING_WIDTH = 32
_WIDTH = 128
_MEMBERS = 3
_UNREAD = -1000.0
# Training has too few pages that repeat the task to learn this from.
_ECHO = -10.0


class ScoutNetwork(Trainable):
    """Members that start from different weights and learn apart. On a new site, their mean errs less than any one."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.members = nn.ModuleList(_Member(width) for _ in range(_MEMBERS))

    def forward(self, steps: Sequence[Cues]) -> list[Tensor]:
        """For each step, logits by (member, element)."""
        placed = (cues.like(next(self.parameters())) for cues in steps)
        return [torch.stack([member(cues) for member in self.members]) for cues in placed]

    def logits(self, cues: Cues) -> Tensor:
        return self.forward([cues])[0].mean(dim=0)


class _Member(nn.Module):
    """It weighs each match by what its word is, and how far the task has come.

    Most of what it reads says how an element relates to the task and not what either is about, so it carries over to
    other sites.
    """

    def __init__(self, width: int) -> None:
        super().__init__()
        self.word_meaning = nn.Sequential(nn.Dropout(0.3), nn.Linear(width, _WORD_WIDTH))
        self.word_gates = nn.Sequential(
            nn.Conv1d(WORD_CUES + _WORD_WIDTH, 48, 3, padding=1),
            nn.ReLU(),
            nn.Conv1d(48, _MATCH_WIDTH, 1),
            nn.Sigmoid(),
        )
        self.match = nn.Sequential(nn.Linear(MATCH_CUES, _MATCH_WIDTH), nn.ReLU())
        self.element_meaning = nn.Sequential(nn.Dropout(0.3), nn.Linear(width, _MEANING_WIDTH))
        self.step_meaning = nn.Sequential(nn.Dropout(0.3), nn.Linear(2 * width, _MEANING_WIDTH))
        self.alone = nn.Sequential(
            nn.Linear(ELEMENT_CUES + 2 * _MATCH_WIDTH + 2 * _MEANING_WIDTH, _WIDTH), nn.ReLU(), nn.Dropout(0.1)
        )
        self.rivalry = nn.Linear(_WIDTH, _WIDTH // 2)
        self.own = nn.Linear(_WIDTH, _WIDTH // 2)
        self.verdict = nn.Sequential(nn.ReLU(), nn.Linear(_WIDTH // 2, 1, bias=False))

    def forward(self, cues: Cues) -> Tensor:
        words = torch.cat([cues.words, self.word_meaning(4 * cues.word_vectors)], dim=1)
        matches = self.match(cues.matches) * self.word_gates(words.T).T
        meaning = self.element_meaning(4 * cues.element_vectors)
        fit = meaning * self.step_meaning(4 * cues.step_vectors.flatten())
        pooled = matches.sum(dim=1).log1p(), matches.max(dim=1).values
        alone = self.alone(torch.cat([cues.elements, *pooled, meaning, fit], dim=1))
        # A form's button is next only if nothing else on the page is left to do.
        logits: Tensor = self.verdict(self.own(alone) + self.rivalry(alone.max(dim=0).values))
        return logits[:, 0].float()


@dataclass(frozen=True)
class Scout:
    network: ScoutNetwork
    cues: CueReader

    @torch.no_grad()
    def score(self, scene: Scene, elements: Sequence[Element]) -> list[float]:
        """Elements that were not read come last, in the lexical model's order."""
        reading = self.cues.read(scene)
        echoes = torch.tensor([reading.habits.echoes_task(each) for each in reading.rows])
        logits = (self.network.logits(reading.cues).cpu() + _ECHO * echoes).tolist()
        return [
            logits[reading.rows[each]] if each in reading.rows else _UNREAD + reading.lexical[scene.places[each]]
            for each in elements
        ]

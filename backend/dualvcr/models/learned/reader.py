"""What to do with a field: type a span of the task, choose one of its options, or only press it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from dualvcr.models.elements import Element
from dualvcr.models.learned.cues import ELEMENT_CUES, MATCH_CUES, CueReader, Cues
from dualvcr.models.learned.progress import WORD_CUES
from dualvcr.models.scene import Scene
from dualvcr.models.values import choices, tidied
from dualvcr.models.weights import Trainable
from dualvcr_replay.sample.model import Op

_WIDTH = 48
_LIKENESS_WEIGHT = 8.0


class ReaderNetwork(Trainable):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.word_meaning = nn.Sequential(nn.Dropout(0.3), nn.Linear(width, 2 * _WIDTH))
        self.field_meaning = nn.Sequential(nn.Dropout(0.3), nn.Linear(width, _WIDTH))
        self.field = nn.Sequential(nn.Linear(ELEMENT_CUES + _WIDTH, _WIDTH), nn.ReLU(), nn.Dropout(0.2))
        self.words = nn.GRU(WORD_CUES + MATCH_CUES + 3 * _WIDTH, _WIDTH, bidirectional=True)
        self.bounds = nn.Sequential(nn.Dropout(0.2), nn.Linear(2 * _WIDTH, 3))
        self.press = nn.Linear(3 * _WIDTH, 1)

    def forward(self, fields: Sequence[Cues]) -> list[tuple[Tensor, Tensor]]:
        """For each field, the logit of only pressing it, and logits for spans by (first word, last word)."""
        return [self._logits(cues.like(self.press.weight)) for cues in fields]

    def _logits(self, cues: Cues) -> tuple[Tensor, Tensor]:
        meaning = self.field_meaning(4 * cues.element_vectors)
        field = self.field(torch.cat([cues.elements, meaning], dim=1))
        plain, keyed = self.word_meaning(4 * cues.word_vectors).chunk(2, dim=1)
        inputs = cues.words, cues.matches[0], plain, keyed * meaning, field.expand(len(plain), -1)
        states, _ = self.words(torch.cat(inputs, dim=1))
        first, last, inside = self.bounds(states).float().T
        through = inside.cumsum(dim=0)
        spans = (first + inside - through)[:, None] + last + through
        backwards = torch.ones_like(spans, dtype=torch.bool).tril(-1)
        press = self.press(torch.cat([field[0], states.max(dim=0).values]))
        return press[0].float(), spans.masked_fill(backwards, -torch.inf)


@dataclass(frozen=True)
class Reader:
    network: ReaderNetwork
    cues: CueReader

    @torch.no_grad()
    def fill(self, scene: Scene, field: Element) -> tuple[Op, str] | None:
        reading = self.cues.read(scene)
        if field not in reading.rows:
            return None
        ((press, spans),) = self.network([reading.cues.of_element(reading.rows[field])])
        if field.op == "TYPE" and press > 0:
            return "CLICK", ""
        first, last = divmod(int(spans.argmax()), len(spans))
        bounds = reading.progress.spans
        span = tidied(scene, field, bounds[first][0], bounds[last][1])
        return field.op, self._option(scene, field, span) if field.op == "SELECT" else span

    def _option(self, scene: Scene, field: Element, span: str) -> str:
        """The option that the task names, or else the one that means the same. A list of none gets the span."""
        if not (weights := choices(scene, field)):
            return span
        vectors = self.cues.embedder.phrases([span, *weights])
        likeness = vectors[1:] @ (vectors[0] + self.cues.read(scene).progress.whole) / 2
        return list(weights)[int((torch.tensor(list(weights.values())) + _LIKENESS_WEIGHT * likeness).argmax())]

"""A step as the small networks see it. Nothing here is trained, so training computes it once."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from dualvcr.models.elements import Element
from dualvcr.models.habits import Habits
from dualvcr.models.learned.embedder import Embedder
from dualvcr.models.learned.matches import LITERAL_MATCHES, literal_matches
from dualvcr.models.learned.progress import Progress
from dualvcr.models.learned.traits import TRAITS, Traits
from dualvcr.models.scene import Scene
from dualvcr.models.words import bm25

_MOST_ELEMENTS = 400

MATCH_CUES = LITERAL_MATCHES + 3
ELEMENT_CUES = TRAITS + 9


class Cues(NamedTuple):
    words: Tensor
    """(words, WORD_CUES)"""
    word_vectors: Tensor
    """(words, width)"""
    step_vectors: Tensor
    """(2, width): the task, and the last action."""
    elements: Tensor
    """(elements, ELEMENT_CUES)"""
    element_vectors: Tensor
    """(elements, width)"""
    matches: Tensor
    """(elements, words, MATCH_CUES)"""

    def of_element(self, row: int) -> Cues:
        return Cues(*self[:3], *(each[row : row + 1] for each in self[3:]))

    def like(self, weights: Tensor) -> Cues:
        return Cues(*(each.to(weights) for each in self))


@dataclass(frozen=True)
class Reading:
    cues: Cues
    rows: dict[Element, int]
    """The elements that were read, in document order. On a large page they are the lexical model's best."""
    lexical: list[float]
    """For every element of the scene."""
    progress: Progress


class CueReader:
    def __init__(self, embedder: Embedder) -> None:
        self.embedder = embedder
        # The shortlist and the value reader ask about the same scene in turn.
        self.read = lru_cache(1)(self._read)

    def _read(self, scene: Scene) -> Reading:
        progress, habits = Progress(scene, self.embedder), Habits(scene)
        overlaps = bm25(scene.sample.task, [scene.text(element) for element in scene.elements])
        lexical = [overlap + habits.bonus(each) for each, overlap in zip(scene.elements, overlaps, strict=True)]
        places = sorted(islice(sorted(range(len(lexical)), key=lambda place: -lexical[place]), _MOST_ELEMENTS))
        elements = [scene.elements[place] for place in places]

        literal = torch.from_numpy(np.stack(literal_matches(scene, elements, progress), axis=-1))
        names = self.embedder.phrases([scene.name(element) or element.role for element in elements])
        contexts = self.embedder.phrases([scene.distinction(element) for element in elements])
        name_likeness, context_likeness = (2 * each @ progress.vectors.T for each in (names, contexts))
        is_likest = (2 * (name_likeness - name_likeness.amax(dim=0))).exp()
        matches = torch.cat([literal, torch.stack([name_likeness, context_likeness, is_likest], dim=-1)], dim=-1)

        remaining = torch.from_numpy(progress.is_open).float() @ progress.vectors
        goals = torch.stack([progress.whole, remaining / remaining.norm().clamp(min=1e-6), progress.actions[-1]])
        to_goals, overlap = 2 * names @ goals.T, torch.tensor([overlaps[place] for place in places])[:, None]
        traits = Traits(scene, elements, progress, habits)
        columns = [
            torch.tensor([traits.of(element) for element in elements], dtype=torch.float32),
            to_goals,
            (3 * (to_goals - to_goals.amax(dim=0)))[:, :2].exp(),
            (names @ progress.actions.T).amax(dim=1, keepdim=True),
            2 * contexts @ progress.whole[:, None],
            overlap.log1p() / 2,
            overlap / overlap.max().clamp(min=1),
        ]
        rarity = 1 / (1 + literal[..., 0].sum(dim=0).log1p())
        words = progress.cues(rarity.numpy())
        cues = Cues(words, progress.vectors, goals[[0, 2]], torch.cat(columns, dim=1), names, matches)
        return Reading(cues, {element: row for row, element in enumerate(elements)}, lexical, progress)

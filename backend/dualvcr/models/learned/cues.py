"""A step as the small networks see it. Nothing here is trained, so training computes it once."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from dualvcr.models.elements import Element
from dualvcr.models.habits import Habits
from dualvcr.models.learned.embedder import Embedder
from dualvcr.models.learned.matches import LITERAL_MATCHES, literal_matches
from dualvcr.models.learned.progress import Progress
from dualvcr.models.learned.traits import TRAITS, Traits
from dualvcr.models.scene import Scene
from dualvcr.models.words import bm25

_MOST_ELEMENTS = 400
_CONTAINER_WORDS = 14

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
    habits: Habits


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
        names = self._name_vectors(scene, elements)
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
        return Reading(cues, {element: row for row, element in enumerate(elements)}, lexical, progress, habits)

    def _name_vectors(self, scene: Scene, elements: Sequence[Element]) -> Tensor:
        """A container only repeats what lies in it, so its vector is put together from theirs, at no cost."""
        parts = _parts_of_containers(elements)
        vectors = self.embedder.phrases(["" if each in parts else scene.name(each) or each.role for each in elements])
        shares = np.zeros((len(elements), len(elements)), np.float32)
        for row, element in enumerate(elements):
            for part, words in parts.get(element, {row: 1}).items():
                shares[row, part] = words
        return functional.normalize(torch.from_numpy(shares) @ vectors, dim=1)


def _parts_of_containers(elements: Sequence[Element]) -> dict[Element, dict[int, int]]:
    """The rows of the elements that give each container its first words, and how many each gives."""
    containers = {each.node: each for each in elements if each.is_named and not each.has_own_words}
    parts: dict[Element, dict[int, int]] = {}
    for row, element in enumerate(elements):
        if element.is_named and element.has_own_words:
            for container in filter(None, map(containers.get, element.node.iterancestors())):
                given = parts.setdefault(container, {})
                if (room := _CONTAINER_WORDS - sum(given.values())) > 0:
                    given[row] = min(len(element.label.split()), room)
    return parts

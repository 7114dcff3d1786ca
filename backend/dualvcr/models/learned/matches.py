"""Where each word of the task turns up: in an element, or around it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from dualvcr.models.elements import Element
from dualvcr.models.learned.progress import Progress
from dualvcr.models.scene import Scene
from dualvcr.models.words import terms

_STEM = 4
_NEAREST = 6
_MOST_OPTIONS = 300
_TECHNICAL_ATTRIBUTES = ("type", "name", "class", "id")

Grid = NDArray[np.float32]
"""(elements, words)"""

LITERAL_MATCHES = 13


def literal_matches(scene: Scene, elements: Sequence[Element], progress: Progress) -> list[Grid]:
    """The first is of the element's own words."""

    def where(words_of: Callable[[Element], Iterable[str]], wanted: Sequence[str] = progress.terms) -> Grid:
        columns = defaultdict(list)
        for column, term in enumerate(wanted):
            columns[term].append(column)
        grid = np.zeros((len(elements), len(wanted)), np.float32)
        for row, element in enumerate(elements):
            for term in columns.keys() & words_of(element):
                grid[row, columns[term]] = 1
        return grid

    own = where(lambda each: terms(each.label))
    pairs = where(lambda each: _pairs(terms(each.label)), _pairs([*progress.terms, ""]))
    spoken = own * [[element.has_own_words and not scene.isolated] for element in elements]
    return [
        own,
        np.maximum(pairs, np.roll(pairs, 1, axis=1)),
        where(lambda each: (term[:_STEM] for term in terms(each.label)), [term[:_STEM] for term in progress.terms]),
        where(lambda each: terms(scene.caption(each))),
        where(lambda each: terms(scene.distinction(each))),
        where(lambda each: terms(scene.card(each))),
        where(lambda each: terms(scene.headings[each][0].label) if each in scene.headings else ()),
        where(lambda each: terms(_technical_words(each))),
        where(lambda each: terms(" ".join(each.options[:_MOST_OPTIONS] if each.op == "SELECT" else [each.value]))),
        where(lambda each: terms(scene.wanted_entry(each))),
        _along_document(spoken, 1),
        _along_document(spoken, -1),
        _on_screen(spoken, elements),
    ]


def _pairs(words: Sequence[str]) -> list[str]:
    return [f"{first} {second}" for first, second in pairwise(words)]


def _technical_words(element: Element) -> str:
    attributes = (element.attributes.get(name) or element.node.get(name, "") for name in _TECHNICAL_ATTRIBUTES)
    return " ".join((element.role, str(element.node.tag), *(value[:80] for value in attributes)))


def _along_document(own: Grid, direction: int) -> Grid:
    """The matches of the three elements before each, or after it, fading with distance."""
    padded = np.pad(own, ((3, 3), (0, 0)))
    shifted = [np.roll(padded, direction * step, axis=0)[3:-3] / step for step in (1, 2, 3)]
    return np.asarray(np.max(shifted, axis=0), np.float32)


def _on_screen(own: Grid, elements: Sequence[Element]) -> Grid:
    """The matches of each element's nearest neighbours, fading with their rank."""
    centres = {row: element.box.centre for row, element in enumerate(elements) if element.box}
    grid, rows = np.zeros(own.shape, np.float32), np.array(list(centres), dtype=int)
    if len(rows) > 1:
        points, ranks = np.array(list(centres.values())), np.arange(1, min(_NEAREST, len(rows)) + 1)
        nearest = rows[KDTree(points).query(points, k=ranks.tolist())[1]]
        fading = (nearest != rows[:, None]) / np.maximum(ranks - 1, 1)
        grid[rows] = (own[nearest] * fading[..., None]).max(axis=1)
    return grid

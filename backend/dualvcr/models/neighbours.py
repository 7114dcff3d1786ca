"""An element's nearest neighbours on the screen, by the distance between box centres."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np
from scipy.spatial import KDTree

from dualvcr.models.elements import Element, words_in
from dualvcr_replay.sample.geometry import Box

_CAPTION_RIVALS = 12
_WIDEST_CAPTION_GAP = 60


class Neighbourhood:
    """A neighbour has words of its own, and is neither inside the element nor around it.

    Wrappers share a centre with what they wrap and repeat its words, so they would crowd out everything else.
    """

    def __init__(self, elements: Sequence[Element]) -> None:
        self._boxed = [element for element in elements if element.box and element.label and _has_own_words(element)]
        self._centres = [element.box.centre for element in self._boxed if element.box]
        self._tree = KDTree(self._centres) if self._centres else None

    def nearest(self, element: Element, count: int) -> list[Element]:
        """Nearest first, with ties in document order. An element with no box has no neighbours."""
        if element.box is None or self._tree is None or count == 0:
            return []
        ancestors = set(element.node.iterancestors())
        apart = (
            other
            for other in self._by_distance(self._tree, element.box.centre, 4 * count)
            if other is not element and other.node not in ancestors and element.node not in other.node.iterancestors()
        )
        return list(islice(apart, count))

    def caption(self, field: Element) -> str:
        """The words just left of a field or just above it. For a checkbox or radio button, just right of it."""
        if field.box is None or (field.op == "CLICK" and not field.is_toggle):
            return ""
        wrapper = next(field.node.iterancestors("label"), None)
        if wrapper is not None and (own_words := " ".join(map(words_in, wrapper.findall("text")))):
            return own_words
        gaps = {
            other: gap
            for other in self.nearest(field, _CAPTION_RIVALS)
            if other.box and other.op == "CLICK" and not other.is_toggle and other.role not in ("button", "link")
            if (gap := _caption_gap(field.box, other.box, field.is_toggle)) <= _WIDEST_CAPTION_GAP
        }
        return min(gaps, key=gaps.__getitem__).label if gaps else ""

    def _by_distance(self, tree: KDTree, centre: tuple[float, float], batch: int) -> Iterator[Element]:
        given = 0
        while given < len(self._boxed):
            batch = min(batch, len(self._boxed))
            radius = float(np.max(tree.query(centre, k=batch)[0]))
            # The tree breaks ties as it likes, so everything at the last distance is fetched.
            within = tree.query_ball_point(centre, radius * (1 + 1e-9) + 1e-9)
            ordered = sorted(within, key=lambda index: (math.dist(centre, self._centres[index]), index))
            yield from (self._boxed[index] for index in ordered[given:])
            given, batch = len(ordered), 4 * len(ordered)


def _has_own_words(element: Element) -> bool:
    node = element.node
    return element.is_control or node.find("text") is not None or len(node) == 0


def _caption_gap(field: Box, words: Box, follows: bool) -> float:
    """How far the words stand from the field, or infinity if captions do not stand there."""
    if field.y <= words.centre[1] <= field.bottom and follows:
        return abs(words.x - field.right) if words.centre[0] > field.right else math.inf
    if field.y <= words.centre[1] <= field.bottom:  # A column of captions may be far from a column of fields.
        return max(field.x - words.right, 0) / 3 if words.x < field.centre[0] else math.inf
    is_above = words.centre[1] < field.y and words.x < field.right and field.x < words.right
    return max(field.y - words.bottom, 0) if is_above and not follows else math.inf

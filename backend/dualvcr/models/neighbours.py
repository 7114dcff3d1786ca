"""An element's neighbours: on the screen, in the tree, or at random."""

from __future__ import annotations

import math
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from random import Random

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
        self._places = {element: place for place, element in enumerate(elements)}
        self._speakers = [element for element in elements if element.has_own_words]
        self._boxed = [element for element in self._speakers if element.box]
        self._centres = [element.box.centre for element in self._boxed if element.box]
        self._tree = KDTree(self._centres) if self._centres else None

    def nearest(self, element: Element, count: int) -> list[Element]:
        """By the distance between box centres, with ties in document order."""
        if element.box is None or self._tree is None or count == 0:
            return []
        return _apart(element, self._by_distance(self._tree, element.box.centre, 4 * count), count)

    def in_tree(self, element: Element, count: int) -> list[Element]:
        """The fewest edges away, out of those that come shortly before and after it in the document."""
        speakers, place = self._speakers, self._places[element]
        start = bisect_left(speakers, place, key=self._places.__getitem__)
        before = _apart(element, (speakers[index] for index in range(start - 1, -1, -1)), 2 * count)
        after = _apart(element, (speakers[index] for index in range(start, len(speakers))), 2 * count)
        levels = {node: level for level, node in enumerate(element.node.iterancestors())}

        def distance(other: Element) -> tuple[int, int]:
            edges = next(up + levels[node] for up, node in enumerate(other.node.iterancestors()) if node in levels)
            return edges, abs(self._places[other] - place)

        return sorted(before + after, key=distance)[:count]

    def at_random(self, element: Element, count: int) -> list[Element]:
        """The same ones each time for the same element of the same page."""
        chance = Random(f"{element.id} {len(self._places)}")
        return _apart(element, chance.sample(self._speakers, min(4 * count, len(self._speakers))), count)

    def caption(self, field: Element) -> str:
        """The words just left of a field or just above it. For a checkbox or radio button, just right of it."""
        if field.op == "CLICK" and not field.is_toggle:
            return ""
        wrapper = next(field.node.iterancestors("label"), None)
        if wrapper is not None and (own_words := " ".join(map(words_in, wrapper.findall("text")))):
            return own_words
        if field.node.tag == "label" and field.node.find("text") is not None:
            return " ".join(map(words_in, field.node.findall("text")))
        if field.box is None:
            return self._caption_in_document(field)
        gaps = {
            other: gap
            for other in self.nearest(field, _CAPTION_RIVALS)
            if other.box and other.op == "CLICK" and not other.is_toggle and other.role not in ("button", "link")
            if (gap := _caption_gap(field.box, other.box, field.is_toggle)) <= _WIDEST_CAPTION_GAP
        }
        return min(gaps, key=gaps.__getitem__).label if gaps else ""

    def _caption_in_document(self, field: Element) -> str:
        place = bisect_left(self._speakers, self._places[field] + field.is_toggle, key=self._places.__getitem__)
        beside = self._speakers[place : place + 1] if field.is_toggle else self._speakers[max(place - 1, 0) : place]
        return next((other.label for other in _apart(field, beside, 1) if not other.role), "")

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


def _apart(element: Element, others: Iterable[Element], count: int) -> list[Element]:
    """The first of these that are neither the element, nor around it, nor inside it."""
    lineage = {element.node, *element.node.iterancestors()}
    apart = (other for other in others if other.node not in lineage and element.node not in other.node.iterancestors())
    return list(islice(apart, count))


def _caption_gap(field: Box, words: Box, follows: bool) -> float:
    """How far the words stand from the field, or infinity if captions do not stand there."""
    if field.y <= words.centre[1] <= field.bottom and follows:
        return abs(words.x - field.right) if words.centre[0] > field.right else math.inf
    if field.y <= words.centre[1] <= field.bottom:  # A column of captions may be far from a column of fields.
        return max(field.x - words.right, 0) / 3 if words.x < field.centre[0] else math.inf
    is_above = words.centre[1] < field.y and words.x < field.right and field.x < words.right
    return max(field.y - words.bottom, 0) if is_above and not follows else math.inf

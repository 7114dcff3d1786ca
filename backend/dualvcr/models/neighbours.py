"""An element's neighbours: on the screen, in the tree, or at random."""

from __future__ import annotations

import math
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice
from random import Random

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from dualvcr.models.elements import Element, words_in
from dualvcr_replay.sample.geometry import Box

_FIRST_SEARCH = 20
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
        self._tree = KDTree(np.reshape(self._centres, (-1, 2)))

    def nearest(self, element: Element, count: int) -> list[Element]:
        """By the distance between box centres, with ties in document order."""
        if element.box is None or not self._boxed or count == 0:
            return []
        return _apart(element, self._by_distance(element, element.box.centre), count)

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

    def _by_distance(self, element: Element, centre: tuple[float, float]) -> Iterator[Element]:
        given, found = 0, self._first_found[element].tolist()
        while True:
            ordered = sorted((math.dist(centre, self._centres[index]), index) for index in found)
            # The tree breaks ties as it likes, so those at the last distance wait for a wider search.
            is_all = len(found) == len(self._boxed)
            certain = len(found) if is_all else bisect_left(ordered, (ordered[-1][0] * (1 - 1e-9) - 1e-9,))
            yield from (self._boxed[index] for _, index in ordered[given:certain])
            if is_all:
                return
            given, found = certain, _query(self._tree, [centre], 4 * len(found))[0].tolist()

    @cached_property
    def _first_found(self) -> dict[Element, NDArray[np.intp]]:
        """One search for the whole page costs as much as a dozen single ones."""
        centres = {element: element.box.centre for element in self._places if element.box}
        return dict(zip(centres, _query(self._tree, list(centres.values()), _FIRST_SEARCH), strict=True))


def _query(tree: KDTree, centres: Sequence[tuple[float, float]], count: int) -> NDArray[np.intp]:
    return np.asarray(tree.query(np.array(centres), k=list(range(1, min(count, tree.n) + 1)))[1])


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

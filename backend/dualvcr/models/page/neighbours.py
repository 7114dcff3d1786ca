"""An element's neighbours: Dual-VCR's visual ones, and those in the tree or at random that it is compared with."""

from __future__ import annotations

import math
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice
from random import Random
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from dualvcr.models.page.elements import Element

if TYPE_CHECKING:
    from dualvcr.models.settings import NeighbourKind

_FIRST_SEARCH = 20

_Point = tuple[float, float]


class Neighbourhood:
    """Finds neighbours among the elements of one page. If it is `isolated`, no element has any.

    A neighbour has words of its own, and is neither inside the element nor around it. Wrappers share a centre with
    what they wrap and repeat its words, so they would crowd out everything else.
    """

    def __init__(self, elements: Sequence[Element], *, isolated: bool = False) -> None:
        self.isolated = isolated
        self._places = {element: place for place, element in enumerate(elements)}
        self._worded = [] if isolated else [element for element in elements if element.has_own_words]
        self._boxed = [element for element in self._worded if element.box]
        self._centres = [element.box.centre for element in self._boxed if element.box]
        self._found: dict[tuple[Element, int, str], list[Element]] = {}

    def neighbours(self, element: Element, count: int, kind: NeighbourKind = "visual") -> list[Element]:
        """The element's neighbours, nearest first. One with no box gets its visual neighbours from the tree."""
        key = element, count, kind
        if key not in self._found:
            if kind == "random":
                self._found[key] = self.at_random(element, count)
            elif kind == "visual" and element.box:
                self._found[key] = self.on_screen(element, count)
            else:
                self._found[key] = self.in_tree(element, count)
        return self._found[key]

    def on_screen(self, element: Element, count: int) -> list[Element]:
        """The nearest by the distance between box centres, with ties in document order."""
        if element.box is None or not self._boxed or count == 0:
            return []
        return _unrelated(element, self._by_distance(element, element.box.centre), count)

    def in_tree(self, element: Element, count: int) -> list[Element]:
        """The fewest edges away, out of those that come shortly before and after it in the document."""
        worded, place = self._worded, self._places[element]
        start = self._first_worded_from(place)
        before = _unrelated(element, (worded[index] for index in reversed(range(start))), 2 * count)
        after = _unrelated(element, (worded[index] for index in range(start, len(worded))), 2 * count)
        levels = {node: level for level, node in enumerate(element.node.iterancestors())}

        def distance(other: Element) -> tuple[int, int]:
            edges = next(up + levels[node] for up, node in enumerate(other.node.iterancestors()) if node in levels)
            return edges, abs(self._places[other] - place)

        return sorted(before + after, key=distance)[:count]

    def at_random(self, element: Element, count: int) -> list[Element]:
        """Any, but the same ones each time for the same element of the same page."""
        generator = Random(f"{element.id} {len(self._places)}")
        return _unrelated(element, generator.sample(self._worded, min(4 * count, len(self._worded))), count)

    def adjacent_in_document(self, element: Element, *, after: bool) -> Element | None:
        """The element with words that comes just before this one or just after it, if that is a neighbour."""
        place = self._places[element]
        index = self._first_worded_from(place + 1) if after else self._first_worded_from(place) - 1
        adjacent = self._worded[index : index + 1] if index >= 0 else []
        return next(iter(_unrelated(element, adjacent, 1)), None)

    def _first_worded_from(self, place: int) -> int:
        return bisect_left(self._worded, place, key=self._places.__getitem__)

    def _by_distance(self, element: Element, centre: _Point) -> Iterator[Element]:
        """All elements with words and a box, nearest first. The search widens only if more are asked for."""
        given, found = 0, self._first_found[element].tolist()
        while True:
            ordered = sorted((math.dist(centre, self._centres[index]), index) for index in found)
            # The tree breaks ties as it likes, so those at the last distance wait for a wider search.
            is_all = len(found) == len(self._boxed)
            certain = len(found) if is_all else bisect_left(ordered, (ordered[-1][0] * (1 - 1e-9) - 1e-9,))
            yield from (self._boxed[index] for _, index in ordered[given:certain])
            if is_all:
                return
            given, found = certain, self._search([centre], 4 * len(found))[0].tolist()

    @cached_property
    def _first_found(self) -> dict[Element, NDArray[np.intp]]:
        """The nearest few for every element. One search for the whole page costs as much as a dozen single ones."""
        centres = {element: element.box.centre for element in self._places if element.box}
        return dict(zip(centres, self._search(list(centres.values()), _FIRST_SEARCH), strict=True))

    def _search(self, points: Sequence[_Point], count: int) -> NDArray[np.intp]:
        """For each point, the indices of the nearest centres."""
        ranks = list(range(1, min(count, len(self._centres)) + 1))
        _, indices = self._tree.query(np.array(points), k=ranks)
        return np.asarray(indices)

    @cached_property
    def _tree(self) -> KDTree:
        return KDTree(np.array(self._centres))


def _unrelated(element: Element, others: Iterable[Element], count: int) -> list[Element]:
    """The first of these that are neither the element, nor around it, nor inside it."""
    lineage = {element.node, *element.node.iterancestors()}
    apart = (other for other in others if other.node not in lineage and element.node not in other.node.iterancestors())
    return list(islice(apart, count))

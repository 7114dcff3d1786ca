"""An element's neighbours: Dual-VCR's visual ones, and those in the tree or at random that it is compared with."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import islice
from random import Random
from typing import TYPE_CHECKING

from dualvcr.models.page.elements import Element
from dualvcr.models.page.nearest import NearestCentres
from dualvcr_replay.dom.geometry import Point

if TYPE_CHECKING:
    from dualvcr.models.settings import NeighbourKind


class Neighbourhood:
    """Finds neighbours among the elements of one page. If it is `isolated`, no element has any.

    A neighbour has words of its own, and is neither inside the element nor around it. Wrappers share a centre with
    what they wrap and repeat its words, so they would crowd out everything else.
    """

    def __init__(self, elements: Sequence[Element], *, isolated: bool = False) -> None:
        self.isolated = isolated
        self._indices = {element: position for position, element in enumerate(elements)}
        self._worded = [] if isolated else [element for element in elements if element.has_own_words]
        self._boxed = [element for element in self._worded if element.box]
        self._found: dict[tuple[Element, int, str], list[Element]] = {}

    def neighbours(self, element: Element, count: int, kind: NeighbourKind = "visual") -> list[Element]:
        """Return the element's neighbours, nearest first. One with no box gets its visual neighbours from the tree."""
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
        """Return the nearest neighbours by the distance between box centres, with ties in document order."""
        if element.box is None or not self._boxed or count == 0:
            return []
        by_distance = self._nearest.in_order(self._indices[element])
        return self._unrelated(element, map(self._boxed.__getitem__, by_distance), count)

    def in_tree(self, element: Element, count: int) -> list[Element]:
        """Return the neighbours that are fewest edges away, out of those shortly before and after the element."""
        worded, position = self._worded, self._indices[element]
        start = self._first_worded_from(position)
        before = self._unrelated(element, (worded[index] for index in reversed(range(start))), 2 * count)
        after = self._unrelated(element, (worded[index] for index in range(start, len(worded))), 2 * count)
        levels = {node: level for level, node in enumerate(element.node.iterancestors())}

        def distance(other: Element) -> tuple[int, int]:
            edges = next(up + levels[node] for up, node in enumerate(other.node.iterancestors()) if node in levels)
            return edges, abs(self._indices[other] - position)

        return sorted(before + after, key=distance)[:count]

    def at_random(self, element: Element, count: int) -> list[Element]:
        """Return random neighbours, which are the same each time for the same element of the same page."""
        rng = Random(f"{element.id} {len(self._indices)}")
        return self._unrelated(element, rng.sample(self._worded, min(4 * count, len(self._worded))), count)

    def adjacent_in_document(self, element: Element, *, after: bool) -> Element | None:
        """Return the element with words that comes just before this one or just after it, if that is a neighbour."""
        position = self._indices[element]
        index = self._first_worded_from(position + 1) if after else self._first_worded_from(position) - 1
        adjacent = self._worded[index : index + 1] if index >= 0 else []
        return next(iter(self._unrelated(element, adjacent, 1)), None)

    def _first_worded_from(self, position: int) -> int:
        return bisect_left(self._worded, position, key=self._indices.__getitem__)

    def _unrelated(self, element: Element, others: Iterable[Element], count: int) -> list[Element]:
        """Return the first `count` of the others that are neither the element, nor around it, nor inside it."""
        indices, ends = self._indices, self._ends
        start, end = indices[element], ends[element]
        return list(islice((other for other in others if indices[other] > end or ends[other] < start), count))

    @cached_property
    def _ends(self) -> dict[Element, int]:
        """Return for each element the index of the last one inside it, or else its own."""
        by_node, ends = {element.node: element for element in self._indices}, dict(self._indices)
        for element in reversed(self._indices):
            if outer := next(filter(None, map(by_node.get, element.node.iterancestors())), None):
                ends[outer] = max(ends[outer], ends[element])
        return ends

    @cached_property
    def _nearest(self) -> NearestCentres:
        return NearestCentres(_centres(self._indices), _centres(self._boxed))


def _centres(elements: Iterable[Element]) -> list[Point]:
    return [element.box.centre if element.box else (0, 0) for element in elements]

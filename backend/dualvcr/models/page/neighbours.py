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
        self._places = {element: place for place, element in enumerate(elements)}
        self._worded = [] if isolated else [element for element in elements if element.has_own_words]
        self._boxed = [element for element in self._worded if element.box]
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
        by_distance = self._nearest.in_order(self._places[element])
        return self._unrelated(element, map(self._boxed.__getitem__, by_distance), count)

    def in_tree(self, element: Element, count: int) -> list[Element]:
        """The fewest edges away, out of those that come shortly before and after it in the document."""
        worded, place = self._worded, self._places[element]
        start = self._first_worded_from(place)
        before = self._unrelated(element, (worded[index] for index in reversed(range(start))), 2 * count)
        after = self._unrelated(element, (worded[index] for index in range(start, len(worded))), 2 * count)
        levels = {node: level for level, node in enumerate(element.node.iterancestors())}

        def distance(other: Element) -> tuple[int, int]:
            edges = next(up + levels[node] for up, node in enumerate(other.node.iterancestors()) if node in levels)
            return edges, abs(self._places[other] - place)

        return sorted(before + after, key=distance)[:count]

    def at_random(self, element: Element, count: int) -> list[Element]:
        """Any, but the same ones each time for the same element of the same page."""
        generator = Random(f"{element.id} {len(self._places)}")
        return self._unrelated(element, generator.sample(self._worded, min(4 * count, len(self._worded))), count)

    def adjacent_in_document(self, element: Element, *, after: bool) -> Element | None:
        """The element with words that comes just before this one or just after it, if that is a neighbour."""
        place = self._places[element]
        index = self._first_worded_from(place + 1) if after else self._first_worded_from(place) - 1
        adjacent = self._worded[index : index + 1] if index >= 0 else []
        return next(iter(self._unrelated(element, adjacent, 1)), None)

    def _first_worded_from(self, place: int) -> int:
        return bisect_left(self._worded, place, key=self._places.__getitem__)

    def _unrelated(self, element: Element, others: Iterable[Element], count: int) -> list[Element]:
        """The first of these that are neither the element, nor around it, nor inside it."""
        places, ends = self._places, self._ends
        start, end = places[element], ends[element]
        return list(islice((each for each in others if places[each] > end or ends[each] < start), count))

    @cached_property
    def _ends(self) -> dict[Element, int]:
        """The place of the last element inside each, or its own."""
        by_node, ends = {element.node: element for element in self._places}, dict(self._places)
        for element in reversed(self._places):
            if outer := next(filter(None, map(by_node.get, element.node.iterancestors())), None):
                ends[outer] = max(ends[outer], ends[element])
        return ends

    @cached_property
    def _nearest(self) -> NearestCentres:
        return NearestCentres(_centres(self._places), _centres(self._boxed))


def _centres(elements: Iterable[Element]) -> list[Point]:
    return [element.box.centre if element.box else (0, 0) for element in elements]

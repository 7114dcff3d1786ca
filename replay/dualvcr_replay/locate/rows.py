"""An element's row: the words beside it that say what it acts on, as a name does for the Delete button next to it."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import takewhile
from typing import NamedTuple

from dualvcr_replay.dom.index import PageIndex
from dualvcr_replay.dom.roles import HEADING_TAGS
from dualvcr_replay.text.words import comparable

RELATIVE_TIME = re.compile(r"\b(ago|now|today|yesterday)\b", re.IGNORECASE)

_ROW_NUMBER = re.compile(r"#?\d{1,3}[.)]?")
_ROW_TAGS = ("tr", "li", "article")
_ROW_ROLES = ("row", "listitem")
_TITLE_TAGS = (*HEADING_TAGS, "legend", "caption")
_MOST_TEXTS = 40
_NEIGHBOURS = 8
"""A row without an element of its own is sought between so many duplicates on either side."""


class Row(NamedTuple):
    texts: tuple[int, ...]
    """Their nodes, in order. The heading over the row comes last."""
    levels: int
    """How many of the element's ancestors add words to it. 0 if nothing is around the row, as in a grid."""
    is_marked: bool = False
    """Whether the markup calls it a row."""


class Rows(Mapping[int, Row]):
    """The rows of an element and of its duplicates, each worked out when it is asked for.

    Duplicates bound each other's rows. A lone element's row reaches up `lone_levels`, unless the markup says.
    """

    def __init__(self, page: PageIndex, element: int, lone_levels: int = 1) -> None:
        self._page, self._lone_levels = page, lone_levels
        self._elements = page.duplicates(element)
        self._positions = {duplicate: position for position, duplicate in enumerate(self._elements)}
        self._enclosing, self._headings_in = cache(self._enclosing_row), cache(self._child_headings)
        self._rows: dict[int, Row] = {}

    def __len__(self) -> int:
        return len(self._elements)

    def __iter__(self) -> Iterator[int]:
        return iter(self._elements)

    def __contains__(self, element: object) -> bool:
        return element in self._positions

    def __getitem__(self, element: int) -> Row:
        if element not in self._rows:
            row = self._enclosing(element)
            if not self._tells_apart(element, row):
                row = Row((*self._texts_beside(element), *row.texts), 0, row.is_marked)
            texts = tuple(dict.fromkeys((*row.texts, *self._heading_over(element))))
            self._rows[element] = Row(texts, row.levels, row.is_marked)
        return self._rows[element]

    def _neighbours(self, element: int, reach: int = 1) -> list[int]:
        position = self._positions[element]
        return self._elements[max(position - reach, 0) : position] + self._elements[position + 1 : position + 1 + reach]

    def _tells_apart(self, element: int, row: Row) -> bool:
        """Tell whether the element's own container has words, and other words than its neighbours' have."""
        if len(self) == 1:
            return bool(self._lone_levels)
        own = row_texts(self._page, row)
        return bool(own) and all(
            own != row_texts(self._page, self._enclosing(other)) for other in self._neighbours(element)
        )

    def _enclosing_row(self, element: int) -> Row:
        """Collect the words of the ancestors that hold no duplicate, up to one that is marked as a row."""
        page, neighbours = self._page, self._neighbours(element)
        own = page.subtree(element)
        own_texts = len(page.text_nodes(own))
        rows = [Row((), 0)]
        for ancestor in takewhile(
            lambda outer: not any(map(page.subtree(outer).__contains__, neighbours)), page.ancestors(element)
        ):
            texts = page.text_nodes(page.subtree(ancestor))
            if len(texts) - own_texts > len(rows[-1].texts):
                rows.append(Row(tuple(text for text in texts if text not in own), len(rows)))
            if len(rows) > 1 and is_row(page, ancestor):
                return Row(rows[-1].texts[:_MOST_TEXTS], rows[-1].levels, is_marked=True)
        row = rows[-1] if neighbours else rows[min(self._lone_levels, len(rows) - 1)]
        return Row(row.texts[:_MOST_TEXTS], row.levels)

    def _texts_beside(self, element: int) -> list[int]:
        """Find a row that has no container: the words on the element's line, or those since the duplicate before."""
        page, others = self._page, self._neighbours(element, _NEIGHBOURS)
        holders = (outer for outer in page.ancestors(element) if any(other in page.subtree(outer) for other in others))
        container = next(holders, 0)
        near, position = page.subtree(container), self._positions[element]
        start = others[0] if position > _NEIGHBOURS else 0
        stop = others[-1] if position + _NEIGHBOURS < len(self) - 1 else near.stop
        in_duplicates = {text for other in (element, *others) for text in page.text_nodes(page.subtree(other))}
        texts = page.text_nodes(range(max(near.start, start), min(near.stop, stop)))
        texts = [text for text in texts if text not in in_duplicates]
        if is_row(page, container):
            return texts[:_MOST_TEXTS]
        on_line = [text for text in texts if _share_a_line(page, text, element)]
        has_the_line = not any(_share_a_line(page, other, element) for other in others)
        if has_the_line and not all(page.is_pressable(page.nodes[text].parent) for text in on_line):
            return on_line[:_MOST_TEXTS]
        earlier = [text for text in texts if text < element]
        # Duplicates with no word between them have one row.
        previous = max((other for other in others if earlier and other < earlier[-1]), default=-1)
        return [text for text in earlier if text > previous][-_MOST_TEXTS if others else -1 :]

    def _heading_over(self, element: int) -> Sequence[int]:
        """Return the texts of the nearest heading that stands before the element, or before one of its ancestors."""
        page, inner = self._page, element
        while (parent := page.nodes[inner].parent) >= 0:
            if (headings := self._headings_in(parent)) and headings[0] < inner:
                return page.text_nodes(page.subtree(headings[bisect_left(headings, inner) - 1]))
            inner = parent
        return ()

    def _child_headings(self, parent: int) -> list[int]:
        return [child for child in self._page.names.children[parent] if self._page.nodes[child].tag in _TITLE_TAGS]


def near_text(page: PageIndex, duplicates: Sequence[int], text: str) -> Sequence[int]:
    """Return those of some duplicates, given in order, whose rows may have a text. A heading can be in any."""
    wanted = comparable(text)
    places = [node for node, own in page.comparable_texts.items() if own == wanted]
    if any(tag in _TITLE_TAGS for node in places for tag in page.path(node)):
        return duplicates
    positions = (bisect_left(duplicates, node) for node in places)
    near = (duplicates[max(position - _NEIGHBOURS - 1, 0) : position + _NEIGHBOURS + 1] for position in positions)
    return sorted(set().union(*near))


def row_texts(page: PageIndex, row: Row) -> tuple[str, ...]:
    """Return a row's texts, made comparable."""
    return tuple(map(page.comparable_texts.__getitem__, row.texts))


def stable_texts(page: PageIndex, row: Row) -> set[str]:
    """Return a row's texts without those that another row may have next time: its number, and relative times."""
    return {text for text in row_texts(page, row) if not RELATIVE_TIME.search(text) and not _ROW_NUMBER.fullmatch(text)}


def is_row(page: PageIndex, element: int) -> bool:
    """Tell whether the markup calls an element a row."""
    node = page.nodes[element]
    return node.tag in _ROW_TAGS or node.attributes.get("role") in _ROW_ROLES


def _share_a_line(page: PageIndex, one: int, other: int) -> bool:
    ours, theirs = page.box(one), page.box(other)
    return bool(ours and theirs and theirs.y <= ours.centre[1] <= theirs.bottom)

"""An element's row: the words beside it that say what it acts on, as a name does for the Delete button next to it."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

from dualvcr_replay.dom.index import PageIndex
from dualvcr_replay.text.words import comparable

RELATIVE_TIME = re.compile(r"\b(ago|just now|today|yesterday)\b", re.IGNORECASE)

_ROW_NUMBER = re.compile(r"#?\d{1,3}[.)]?")
_ROW_TAGS = ("tr", "li", "article")
_ROW_ROLES = ("row", "listitem")
_HEADING_TAGS = ("h1", "h2", "h3", "h4", "h5", "h6", "legend", "caption")
_MOST_TEXTS = 40


class Row(NamedTuple):
    texts: tuple[int, ...]
    """Their nodes, in order. The heading over the row comes last."""
    levels: int
    """How many of the element's ancestors add words to it. 0 if nothing is around the row, as in a grid."""
    is_marked: bool = False
    """Whether the markup calls it a row."""


def rows_of_twins(page: PageIndex, element: int, lone_levels: int = 1) -> dict[int, Row]:
    """The row of the element and of each of its twins.

    Twins bound each other's rows. With none, the row reaches up `lone_levels`, unless the markup says.
    """
    twins = page.twins(element)
    holders = Counter(outer for twin in twins for outer in page.ancestors(twin))
    most_levels = lone_levels if len(twins) == 1 else None
    rows = {
        twin: _row_within(page, twin, [each for each in page.ancestors(twin) if holders[each] == 1], most_levels)
        for twin in twins
    }
    counts = Counter(words_in(page, row) for row in rows.values())
    for twin, row in rows.items():
        is_silent = counts[words_in(page, row)] > 1 or not row.texts if len(twins) > 1 else not lone_levels
        if is_silent:
            row = Row(tuple(dict.fromkeys((*_texts_beside(page, twin, twins), *row.texts))), 0, row.is_marked)
        rows[twin] = row._replace(texts=tuple(dict.fromkeys((*row.texts, *_heading_over(page, twin)))))
    return rows


def words_in(page: PageIndex, row: Row) -> tuple[str, ...]:
    return tuple(comparable(page.texts[each]) for each in row.texts)


def steady_words(page: PageIndex, row: Row) -> set[str]:
    """Without those that another row may have next time: its number, and how long ago something was."""
    return {each for each in words_in(page, row) if not RELATIVE_TIME.search(each) and not _ROW_NUMBER.fullmatch(each)}


def is_row(page: PageIndex, element: int) -> bool:
    node = page.nodes[element]
    return node.tag in _ROW_TAGS or node.attributes.get("role") in _ROW_ROLES


def _row_within(page: PageIndex, element: int, ancestors: Sequence[int], most_levels: int | None) -> Row:
    row, own = Row((), 0), page.extent(element)
    marked = next((each for each in ancestors if is_row(page, each) and _has_more_words(page, each, element)), None)
    for outer in ancestors:
        if marked is None and row.levels == most_levels:
            break
        texts = tuple(each for each in page.texts_in(page.extent(outer)) if each not in own)
        if len(texts) > len(row.texts):
            row = Row(texts, row.levels + 1)
        if outer == marked:
            break
    return Row(row.texts[:_MOST_TEXTS], row.levels, marked is not None)


def _has_more_words(page: PageIndex, outer: int, inner: int) -> bool:
    return len(page.texts_in(page.extent(outer))) > len(page.texts_in(page.extent(inner)))


def _texts_beside(page: PageIndex, element: int, twins: Sequence[int]) -> list[int]:
    """For a row with nothing around it: the words on its line, or else those since the twin before it."""
    others = [each for each in twins if each != element]
    shared = next((each for each in page.ancestors(element) if any(twin in page.extent(each) for twin in others)), 0)
    in_twins = {text for twin in twins for text in page.texts_in(page.extent(twin))}
    texts = [each for each in page.texts_in(page.extent(shared)) if each not in in_twins]
    in_line = [each for each in texts if _share_a_line(page, each, element)]
    has_the_line = not any(_share_a_line(page, each, element) for each in others)
    if is_row(page, shared) or (has_the_line and any(not _is_in_control(page, each) for each in in_line)):
        return (texts if is_row(page, shared) else in_line)[:_MOST_TEXTS]
    earlier = [each for each in texts if each < element]
    # Twins with no word between them have one row.
    start = max((each for each in others if earlier and each < earlier[-1]), default=-1)
    return [each for each in earlier if each > start][-_MOST_TEXTS if others else -1 :]


def _share_a_line(page: PageIndex, one: int, other: int) -> bool:
    ours, theirs = page.box(one), page.box(other)
    return bool(ours and theirs and theirs.y <= ours.centre[1] <= theirs.bottom)


def _is_in_control(page: PageIndex, text: int) -> bool:
    return page.is_pressable(page.nodes[text].parent)


def _heading_over(page: PageIndex, element: int) -> list[int]:
    """The texts of the nearest heading that stands before the element, or before something that holds it."""
    for inner in page.names.lineage(element):
        earlier = list(takewhile(inner.__gt__, page.names.children[page.nodes[inner].parent]))
        if headings := [each for each in earlier if page.nodes[each].tag in _HEADING_TAGS]:
            return page.texts_in(page.extent(headings[-1]))
    return []

"""For each element and each word of the task: where in or around the element the word stands."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Sequence
from itertools import chain, pairwise
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from dualvcr.models.lite.features.task import TaskWords
from dualvcr.models.page.elements import Element
from dualvcr.models.page.parsed_sample import ParsedSample
from dualvcr_replay.text.stems import stems

_OPENING_LETTERS = 4
_NEAREST = 3
_MOST_CHOICES = 300
_MARKUP_ATTRIBUTES = ("type", "name", "class", "id")

_Text = TypeVar("_Text", bound=Hashable)

Grid = NDArray[np.float32]
"""A number for each (element, word)."""


def literal_matches(parsed: ParsedSample, elements: Sequence[Element], task: TaskWords) -> dict[str, Grid]:
    """Return a grid for each feature that says where a word of the task stands in or around an element."""
    texts = parsed.texts

    def standing_in(texts_of: Callable[[Element], Iterable[str]]) -> Grid:
        groups = [tuple(texts_of(element)) for element in elements]
        return _grid(groups, lambda group: chain.from_iterable(map(stems, group)), task.stems)

    labels = [stems(element.label) for element in elements]
    in_label = _grid(labels, iter, task.stems)
    starts_pair = _grid(labels, pairwise, list(pairwise([*task.stems, ""])))
    # Containers repeat the words of what lies in them, so they pass no match on to their neighbours.
    in_own_words = in_label * [[element.has_own_words and not parsed.isolated] for element in elements]
    before, after = _along_document(in_own_words)
    return {
        "in_label": in_label,
        "share_of_label": (in_label / [[len(label) or 1] for label in labels]).astype(np.float32),
        "verbatim_in_label": _grid([element.label for element in elements], str.split, task.words),
        "pair_in_label": np.maximum(starts_pair, np.roll(starts_pair, 1, axis=1)),
        "opening_in_label": _grid(labels, _openings, _openings(task.stems)),
        "in_markup": standing_in(_markup),
        "in_value_or_options": standing_in(
            lambda element: element.options[:_MOST_CHOICES] if element.is_dropdown else [element.value]
        ),
        "in_caption": standing_in(lambda element: [texts.caption(element)]),
        "in_distinction": standing_in(lambda element: [texts.distinction(element)]),
        "in_card": standing_in(lambda element: [texts.card(element)]),
        "in_heading": standing_in(
            lambda element: [texts.headings[element].element.label] if element in texts.headings else []
        ),
        "in_menu": standing_in(
            lambda element: menu.entries.values() if (menu := parsed.menus.by_head.get(element)) else []
        ),
        "in_elements_before": before,
        "in_elements_after": after,
        "in_visual_neighbours": _on_screen(in_own_words, elements),
    }


def _grid(texts: Sequence[_Text], keys_in: Callable[[_Text], Iterable[object]], wanted: Sequence[object]) -> Grid:
    """Return 1 where an element's text has the key of a word. A text that many elements share is read once."""
    rows = {text: row for row, text in enumerate(dict.fromkeys(texts))}
    columns = {key: column for column, key in enumerate(dict.fromkeys(wanted))}
    grid, keys = np.zeros((len(rows), len(columns)), np.float32), set(columns)
    for text, row in rows.items():
        for key in keys.intersection(keys_in(text)):
            grid[row, columns[key]] = 1
    return grid[:, [columns[key] for key in wanted]][[rows[text] for text in texts]]


def _openings(words: Sequence[str]) -> list[str]:
    """Return the first letters of each word, which match in spite of a typo or an ending that the stemmer lacks."""
    return [word[:_OPENING_LETTERS] for word in words]


def _markup(element: Element) -> list[str]:
    """Return the words that the page's author chose for the element, and that people do not see."""
    named = (element.attributes.get(name) or element.node.get(name, "") for name in _MARKUP_ATTRIBUTES)
    return [element.role, str(element.node.tag), *(value[:80] for value in named)]


def _along_document(matches: Grid) -> tuple[Grid, Grid]:
    """Return the matches of the few elements before each, and of those after it, fading with distance."""
    before, after = np.zeros_like(matches), np.zeros_like(matches)
    for distance in range(1, _NEAREST + 1):
        before[distance:] = np.maximum(before[distance:], matches[:-distance] / distance)
        after[:-distance] = np.maximum(after[:-distance], matches[distance:] / distance)
    return before, after


def _on_screen(matches: Grid, elements: Sequence[Element]) -> Grid:
    """Return the matches of each element's nearest neighbours on the screen, fading with their rank."""
    grid = np.zeros_like(matches)
    centres = {row: complex(*element.box.centre) for row, element in enumerate(elements) if element.box}
    if len(centres) > 1:
        rows, points = np.array(list(centres)), np.array(list(centres.values()))
        distances = np.abs(points[:, None] - points)
        np.fill_diagonal(distances, -1)
        nearest = rows[distances.argsort(axis=1, kind="stable")[:, 1 : 1 + 2 * _NEAREST]]
        grid[rows] = (matches[nearest] / np.arange(1, 1 + nearest.shape[1])[:, None]).max(axis=1)
    return grid

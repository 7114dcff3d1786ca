"""The features of each pair of an element and a word of the task: where in or around the element the word stands."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from dualvcr.models.legacy.lite.features.task_progress import TaskProgress
from dualvcr.models.page.elements import Element
from dualvcr.models.page.parsed_sample import ParsedSample
from dualvcr_replay.text.words import terms

_STEM_LETTERS = 4
_NEAREST_ON_SCREEN = 6
_NEAREST_IN_DOCUMENT = 3
_MOST_OPTIONS = 300
_MARKUP_ATTRIBUTES = ("type", "name", "class", "id")

Grid = NDArray[np.float32]
"""A number for each (element, word)."""


def literal_matches(parsed: ParsedSample, elements: Sequence[Element], progress: TaskProgress) -> dict[str, Grid]:
    """Return a grid for each feature that says where a word of the task stands in or around an element."""
    texts = parsed.texts

    def found_in(text_of: Callable[[Element], str]) -> Grid:
        return _grid([terms(text_of(element)) for element in elements], progress.terms)

    labels = [terms(element.label) for element in elements]
    in_label = _grid(labels, progress.terms)
    starts_pair = _grid(list(map(_pairs, labels)), _pairs([*progress.terms, ""]))
    # Containers repeat the words of what lies in them, so they pass no match on to their neighbours.
    in_own_words = in_label * [[element.has_own_words and not parsed.isolated] for element in elements]
    return {
        "in_label": in_label,
        "pair_in_label": np.maximum(starts_pair, np.roll(starts_pair, 1, axis=1)),
        "stem_in_label": _grid(list(map(_stems, labels)), _stems(progress.terms)),
        "in_caption": found_in(texts.caption),
        "in_distinction": found_in(texts.distinction),
        "in_card": found_in(texts.card),
        "in_heading": found_in(
            lambda candidate: texts.headings[candidate].element.label if candidate in texts.headings else ""
        ),
        "in_markup": found_in(_markup),
        "in_value_or_options": found_in(_value_or_options),
        "in_menu_entry": found_in(parsed.wanted_entry),
        "in_elements_before": _along_document(in_own_words, direction=1),
        "in_elements_after": _along_document(in_own_words, direction=-1),
        "in_visual_neighbours": _on_screen(in_own_words, elements),
    }


def _grid(terms_by_element: Sequence[Iterable[str]], task_terms: Sequence[str]) -> Grid:
    """Return a grid with 1 where the element has the task's term."""
    columns = defaultdict(list)
    for column, term in enumerate(task_terms):
        columns[term].append(column)
    grid = np.zeros((len(terms_by_element), len(task_terms)), np.float32)
    for row, own_terms in enumerate(terms_by_element):
        for term in columns.keys() & own_terms:
            grid[row, columns[term]] = 1
    return grid


def _pairs(words: Sequence[str]) -> list[str]:
    return [f"{first} {second}" for first, second in pairwise(words)]


def _stems(words: Sequence[str]) -> list[str]:
    return [word[:_STEM_LETTERS] for word in words]


def _markup(element: Element) -> str:
    """Return the words that the page's author chose for the element, and that people do not see."""
    values = (element.attributes.get(name) or element.node.get(name, "") for name in _MARKUP_ATTRIBUTES)
    return " ".join((element.role, str(element.node.tag), *(value[:80] for value in values)))


def _value_or_options(element: Element) -> str:
    return " ".join(element.options[:_MOST_OPTIONS]) if element.is_dropdown else element.value


def _along_document(matches: Grid, direction: int) -> Grid:
    """Return the matches of the few elements before each, or after it, fading with distance."""
    window = _NEAREST_IN_DOCUMENT
    padded = np.pad(matches, ((window, window), (0, 0)))
    shifted = [np.roll(padded, direction * step, axis=0)[window:-window] / step for step in range(1, window + 1)]
    return np.asarray(np.max(shifted, axis=0), np.float32)


def _on_screen(matches: Grid, elements: Sequence[Element]) -> Grid:
    """Return the matches of each element's nearest neighbours, fading with their rank."""
    grid = np.zeros(matches.shape, np.float32)
    centres = {row: element.box.centre for row, element in enumerate(elements) if element.box}
    if len(centres) > 1:
        rows, points = np.array(list(centres)), np.array(list(centres.values()))
        ranks = np.arange(1, min(_NEAREST_ON_SCREEN, len(rows)) + 1)
        _, found = KDTree(points).query(points, k=ranks.tolist())
        nearest = rows[found]
        fading = (nearest != rows[:, None]) / np.maximum(ranks - 1, 1)
        grid[rows] = (matches[nearest] * fading[..., None]).max(axis=1)
    return grid

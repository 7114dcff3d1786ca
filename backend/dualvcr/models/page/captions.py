"""Finding the text that tells people what a field is for."""

from __future__ import annotations

import math

from dualvcr.models.page.elements import Element, words_in
from dualvcr.models.page.neighbours import Neighbourhood
from dualvcr_replay.dom.geometry import Box

_NEIGHBOURS_TRIED = 12
_WIDEST_GAP = 60


def caption_of(field: Element, neighbourhood: Neighbourhood) -> str:
    """Return the words of a field's label, or else those just left of it or above it.

    A checkbox or a radio button has them on its right. Other elements have no caption.
    """
    if not field.is_field and not field.is_toggle:
        return ""
    wrapper = next(field.node.iterancestors("label"), None)
    if wrapper is not None and (words := " ".join(map(words_in, wrapper.findall("text")))):
        return words
    if field.node.tag == "label" and field.node.find("text") is not None:
        return " ".join(map(words_in, field.node.findall("text")))
    if field.box is None:
        beside = neighbourhood.adjacent_in_document(field, after=field.is_toggle)
        return beside.label if beside and not beside.role else ""

    gaps = {
        other: _gap(field.box, other.box, is_toggle=field.is_toggle)
        for other in neighbourhood.on_screen(field, _NEIGHBOURS_TRIED)
        if other.box and _could_be_a_caption(other)
    }
    nearest = min(gaps, key=gaps.__getitem__, default=None)
    return nearest.label if nearest and gaps[nearest] <= _WIDEST_GAP else ""


def _could_be_a_caption(element: Element) -> bool:
    return not element.is_field and not element.is_toggle and element.role not in ("button", "link")


def _gap(field: Box, words: Box, *, is_toggle: bool) -> float:
    """Return how far the words stand from the field, or infinity if captions do not stand there."""
    centre_x, centre_y = words.centre
    is_in_line = field.y <= centre_y <= field.bottom
    if is_toggle:
        return abs(words.x - field.right) if is_in_line and centre_x > field.right else math.inf
    if is_in_line:  # A column of captions may be far from a column of fields.
        return max(field.x - words.right, 0) / 3 if words.x < field.centre[0] else math.inf
    is_above = centre_y < field.y and words.x < field.right and field.x < words.right
    return max(field.y - words.bottom, 0) if is_above else math.inf

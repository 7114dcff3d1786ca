"""Splitting a text into the words and phrases whose meanings the vocabulary knows."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

from dualvcr_replay.text.words import Span, stem, tokenize
from dualvcr_replay.workflow import vocabulary
from dualvcr_replay.workflow.model import Template

VERB_MEANINGS = frozenset(vocabulary.VERBS.values())
UNCOUNTED = frozenset(("name", "mark", "go"))
"""Meanings that a rewording may add: "with the name Bob", "mark it as closed", "go ahead and"."""


class Unit(NamedTuple):
    """A word or a known phrase of a text."""

    start: int
    end: int
    key: str
    """Its first word, folded."""
    meaning: str
    """Empty for a filler."""


def units_of(text: str, start: int = 0, end: int | None = None) -> list[Unit]:
    """Split part of a text into its known phrases and its other words."""
    tokens = [
        token
        for token in tokenize(text)
        if token.is_word and start <= token.start < (len(text) if end is None else end)
    ]
    stems, units, index = [stem(token.key) for token in tokens], [], 0
    while index < len(tokens):
        lengths = range(min(vocabulary.LONGEST_PHRASE, len(tokens) - index), 0, -1)
        length = next((length for length in lengths if tuple(stems[index : index + length]) in vocabulary.MEANINGS), 1)
        key = tokens[index].key
        is_filler = length == 1 and key in vocabulary.FILLERS
        meaning = "" if is_filler else vocabulary.MEANINGS.get(tuple(stems[index : index + length]), stems[index])
        units.append(Unit(tokens[index].start, tokens[index + length - 1].end, key, meaning))
        index += length
    return units


def units_outside(text: str, spans: Iterable[Span]) -> list[Unit]:
    """Split what a text has outside these spans, which do not overlap."""
    bounds = [(0, 0), *sorted(spans), (len(text), 0)]
    return [unit for (_, start), (end, _) in pairwise(bounds) for unit in units_of(text, start, end)]


def fixed_units(template: Template) -> list[Unit]:
    """Split what a template has outside its slots."""
    return units_outside(template.task, ((slot.start, slot.end) for slot in template.slots))

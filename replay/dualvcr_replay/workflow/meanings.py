"""Splitting a text into the words and phrases whose meanings the vocabulary knows."""

from __future__ import annotations

from typing import NamedTuple

from dualvcr_replay.text.words import stem, tokenize
from dualvcr_replay.workflow import vocabulary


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

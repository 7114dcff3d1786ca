"""Words by Unicode's rules of segmentation, and their stems by Snowball's."""

from __future__ import annotations

from functools import lru_cache
from itertools import islice

import regex

from dualvcr_replay.text.words import stem

_SEGMENT = regex.compile(r"\S.*?\b", regex.WORD | regex.DOTALL | regex.VERSION1)
_LONGEST_TEXT = 1000


def segments(text: str, most: int | None = None) -> list[tuple[int, int]]:
    """Where each word and each punctuation mark starts and ends."""
    return [match.span() for match in islice(_SEGMENT.finditer(text), most)]


def stems(text: str) -> tuple[str, ...]:
    """The stems of a text's first words."""
    return _stems(text[:_LONGEST_TEXT])


def has_phrase(text: tuple[str, ...], phrase: tuple[str, ...]) -> bool:
    """Whether the stems of a phrase stand in a row among those of a text."""
    return bool(phrase) and f" {' '.join(phrase)} " in f" {' '.join(text)} "


@lru_cache(1 << 14)
def _stems(text: str) -> tuple[str, ...]:
    return tuple(filter(None, map(stem, _SEGMENT.findall(text.replace("_", " ")))))

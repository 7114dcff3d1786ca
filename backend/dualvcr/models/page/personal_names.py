"""Giving a field for a first or a last name its own part of a name that the task writes whole."""

from __future__ import annotations

import re

_FIRST_NAME = re.compile(r"(?i)\b(?:(?:first|given)[ _-]?name|forename|vorname|prénom)\b")
_LAST_NAME = re.compile(r"(?i)\b(?:(?:last|family)[ _-]?name|surname|nachname|nom de famille)\b")
_BOTH_NAMES = re.compile(r"(?i)\bfirst\b.*\blast\b|\blast\b.*\bfirst\b")
_WORD_BEFORE = re.compile(r"\w ([^\W\d]+) $")
_WORD_AFTER = re.compile(r" ([^\W\d]+)")


def name_part_for(caption: str, task: str, span: slice) -> slice:
    """Return the part of a whole name that a field for a first or a last name asks for.

    The span stays as it is for any other field, and if the task names the parts itself.
    """
    takes_first, takes_last = bool(_FIRST_NAME.search(caption)), bool(_LAST_NAME.search(caption))
    if takes_first == takes_last or _BOTH_NAMES.search(caption) or _FIRST_NAME.search(task) or _LAST_NAME.search(task):
        return span
    words = task[span].split(" ")
    if len(words) < 2 or not (words[0][:1].isupper() and words[-1][:1].isupper()) or _is_part_of_a_name(task, span):
        return span
    # A last name begins at a particle, as in "Anna van Dijk", or else is the last word.
    split = next((index for index, word in enumerate(words) if word.islower()), len(words) - 1)
    end_of_first = span.start + len(" ".join(words[:split]))
    return slice(span.start, end_of_first) if takes_first else slice(end_of_first + 1, span.stop)


def _is_part_of_a_name(task: str, span: slice) -> bool:
    """Return whether a capitalised word goes before or after the span, other than one that opens a sentence."""
    neighbours = _WORD_BEFORE.search(task, 0, span.start), _WORD_AFTER.match(task, span.stop)
    return any(word[1].istitle() for word in neighbours if word)

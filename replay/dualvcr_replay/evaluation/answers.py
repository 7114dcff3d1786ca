"""Whether an agent's answer is the right one, and no list of guesses."""

from __future__ import annotations

import re
from collections.abc import Iterator

from dualvcr_replay.text.figures import number_readings
from dualvcr_replay.text.words import comparable, find_phrase, has_phrase, words
from dualvcr_replay.workflow import vocabulary
from dualvcr_replay.workflow.model import Output

_NUMBER = re.compile(r"(?<![\w.,])[-\N{MINUS SIGN}]?\d+(?:[.,]\d+)*")
_SPARE_CHARACTERS = 60
_HEDGES = vocabulary.RESTRICTIONS | {"no", "or", "oder", "ou"}


def is_right_answer(answer: str, right: str, task: str, place: Output | None = None) -> bool:
    """Tell whether an answer states the right one, by itself or in a sentence. `place` is where that stood."""
    if comparable(answer) == comparable(right):
        return True
    rest = _without(answer, right)
    if rest is None or len(rest) > len(task) + _SPARE_CHARACTERS:
        return False
    has_other_number = bool(_NUMBER.search(right)) and not set(_NUMBER.findall(rest)) <= set(_NUMBER.findall(task))
    is_hedged = not _HEDGES.isdisjoint(set(words(rest)) - (set(words(task)) - {"or"}))
    rivals = (text for text in _rivals(place) if not has_phrase(task, text)) if place else ()
    return not (has_other_number or is_hedged or any(has_phrase(rest, text) for text in rivals))


def _without(answer: str, right: str) -> str | None:
    """Return an answer with the right one taken out, or None if it lacks that. A number may be written in any way."""
    if (number := _NUMBER.search(right)) and not words(right.replace(number[0], "")):
        spans = [match.span() for match in _NUMBER.finditer(answer) if _values(match[0]) & _values(number[0])]
    else:
        spans = find_phrase(answer, right)
    return f"{answer[: spans[0][0]]} {answer[spans[0][1] :]}" if spans else None


def _values(number: str) -> set[float | str]:
    readings = number_readings(number)
    return {float(readings["."])} if "." in readings else {*map(float, readings.values())} or {number}


def _rivals(place: Output) -> Iterator[str]:
    """Yield the texts that stand in the same place of other rows."""
    page, node = place.page, place.nodes[0]

    def column(text: int) -> object:
        holders = [*page.ancestors(text)][:3]
        cell = next((holder for holder in holders if page.nodes[holder].tag in ("td", "th")), None)
        return page.path(text), cell and page.names.children[page.nodes[cell].parent].index(cell)

    own = column(node)
    return (
        text
        for other, text in page.texts.items()
        if page.path(other) is page.path(node) and other != node and words(text) and column(other) == own
    )

"""A demonstration's task as a pattern: fixed words, and slots for the words that its steps used."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from dualvcr.models.page.passwords import passwords_in
from dualvcr_replay.episode.history import PastAction
from dualvcr_replay.episode.operations import SELECT, TYPE, takes_element
from dualvcr_replay.sample.model import MASK
from dualvcr_replay.text.stems import segments, stem
from dualvcr_replay.text.values import date_formats_of, with_digits, written_as

QUOTE = '"'

_MOST_TOKENS = 200
_MOST_REWRITTEN_TOKENS = 8
_QUOTATION_MARKS = set("\"'“”‘’«»„「」`")  # noqa: RUF001
_POSSESSIVE = re.compile(r"(?<=\w)['’]s$")  # noqa: RUF001


class Token(NamedTuple):
    start: int
    end: int
    key: str
    """What it is compared by: a word's stem, or the sign itself."""


@lru_cache(256)
def tokens_of(text: str) -> tuple[Token, ...]:
    tokens = []
    for start, end in segments(text, _MOST_TOKENS):
        ending = _POSSESSIVE.search(text[start:end])
        word = text[start : start + ending.start()] if ending else text[start:end]
        tokens.append(Token(start, start + len(word), QUOTE if word in _QUOTATION_MARKS else stem(word) or word))
        if ending:
            tokens.append(Token(start + len(word), end, "'s"))
    return tuple(tokens)


def keys_of(text: str) -> list[str]:
    return [token.key for token in tokens_of(text)]


def occurrences(keys: Sequence[str], phrase: Sequence[str]) -> Iterator[range]:
    for first in range(len(keys) - len(phrase) + 1) if phrase else ():
        if keys[first] == phrase[0] and list(keys[first : first + len(phrase)]) == list(phrase):
            yield range(first, first + len(phrase))


@dataclass(frozen=True)
class Slot:
    tokens: range
    is_value: bool
    """Whether its words were typed or chosen, as against being an element's name."""
    format_: str = ""
    """How they were rewritten for the field, if they were."""
    letters: int | None = None
    """If only their first letters were typed, how many."""


class TaskPattern:
    def __init__(self, task: str, actions: Sequence[PastAction]) -> None:
        self.task, self.tokens, self.keys = task, tokens_of(task), keys_of(task)
        self.slots: dict[int, Slot] = {}
        """By the index of the step that used it. Steps may share one."""
        given = [index for index, action in enumerate(actions) if action.op in (TYPE, SELECT) and action.value]
        # A user name may also be the start of a mail address, so the longer values get their places first.
        for index in sorted(given, key=lambda index: -len(actions[index].value)):
            self._claim(index, list(self._value_slots(actions[index].value)))
        named = [index for index, action in enumerate(actions) if takes_element(action.op) and index not in given]
        for index in sorted(named, key=lambda index: -len(actions[index].name)):
            self._claim(index, [Slot(each, False) for each in occurrences(self.keys, keys_of(actions[index].name))])

    def text(self, tokens: range) -> str:
        return text_of(self.task, tokens)

    def _claim(self, index: int, options: list[Slot]) -> None:
        """Take the first place that is free, or else share one with a step that used the very same words."""
        taken = {slot.tokens for slot in self.slots.values()}
        used = {token for tokens in taken for token in tokens}
        free, shared = (
            [each for each in options if used.isdisjoint(each.tokens)],
            [each for each in options if each.tokens in taken],
        )
        if slot := next(iter(free or shared), None):
            self.slots[index] = slot

    def _value_slots(self, value: str) -> Iterator[Slot]:
        if MASK in value:
            for span in passwords_in(self.task)[:1]:
                inside = [place for place, each in enumerate(self.tokens) if span.start <= each.start < span.stop]
                yield from [Slot(range(inside[0], inside[-1] + 1), True)] if inside else ()
            return
        if verbatim := list(occurrences(self.keys, keys_of(value))):
            for tokens in verbatim:  # "11:30" in "11:30 am" is a time, which "4:00 pm" does not spell out.
                has_half = ":" in value and self.keys[tokens.stop : tokens.stop + 1] in (["am"], ["pm"])
                yield Slot(range(tokens.start, tokens.stop + 1), True, "%H:%M") if has_half else Slot(tokens, True)
            return
        yield from self._rewritten(value)
        for place, token in enumerate(self.tokens):
            if (
                len(value) > 1
                and value.isalpha()
                and self.task[token.start : token.end].lower().startswith(value.lower())
            ):
                yield Slot(range(place, place + 1), True, letters=len(value))

    def _rewritten(self, value: str) -> Iterator[Slot]:
        """The shortest run of words that is the same date or number as the value."""
        formats = date_formats_of(value) + ["number"] * bool(re.fullmatch(r"\d+(\.\d+)?", value))
        words = [self.text(range(place, place + 1)) for place in range(len(self.tokens))] if formats else []
        figures = {place for place, word in enumerate(words) if re.search(r"\d", with_digits(word))}
        for length in range(1, _MOST_REWRITTEN_TOKENS + 1):
            for tokens in (range(first, first + length) for first in range(len(words) - length + 1)):
                if tokens[0] in figures or tokens[-1] in figures:
                    for format_ in formats:
                        if written_as(format_, self.text(tokens)) == value:
                            yield Slot(self._with_year(tokens, words) if "%" in format_ else tokens, True, format_)
                            return

    def _with_year(self, tokens: range, words: Sequence[str]) -> range:
        """A date of this year is found without its year, which belongs to it all the same."""
        gap = int(list(words[tokens.stop : tokens.stop + 1]) == [","])
        has_year = re.fullmatch(r"\d{4}", "".join(words[tokens.stop + gap : tokens.stop + gap + 1]))
        return range(tokens.start, tokens.stop + gap + 1) if has_year else tokens


def text_of(task: str, tokens: range) -> str:
    found = tokens_of(task)
    return task[found[tokens[0]].start : found[tokens[-1]].end] if tokens else ""

"""The parts of a task that could be typed into a field."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

import regex

from dualvcr_replay.text.words import GRAMMAR_WORDS, REQUEST_WORDS, WORD_MARK, Span, is_content, terms

_QUOTED = re.compile(r"""["“«„「](.+?)["”»“」]|(?<!\w)['‘](.+?)['’](?!\w)""")  # noqa: RUF001
_LETTER = r"[\p{L}\p{N}_]"
# A word, with what holds an address, a date or an amount together; or else one sign.
_TOKEN = regex.compile(
    rf"[$€£+]?{_LETTER}(?:[{_LETTER}{WORD_MARK}@./:+'\-]|,(?=\d))*(?<![.:'\-])|\S",
    regex.VERSION1,
)
_ARTICLES = ("a", "an", "the")
_BEFORE_A_SUBJECT = ("for", "about", "named", "called")


class ValueSpan(NamedTuple):
    """A part of a task that could be a field's value."""

    start: int
    end: int
    is_quoted: bool = False


def quotations(task: str) -> list[Span]:
    """Return the spans of a task's quotations, without their marks."""
    return [match.span(match.lastindex or 0) for match in _QUOTED.finditer(task)]


@lru_cache(maxsize=16)
def value_spans(task: str) -> list[ValueSpan]:
    """Return a task's quotations, its runs of words between stop words, and the names and numbers inside those runs."""
    spans = [ValueSpan(start, end, is_quoted=True) for start, end in quotations(task)]
    for run in _runs_of_value_words(list(_TOKEN.finditer(task))):
        spans.append(ValueSpan(run[0].start(), run[-1].end()))
        for kind, group in groupby(run, lambda token: kind_of_value(token[0])):
            tokens = list(group)
            if kind:
                spans.append(ValueSpan(tokens[0].start(), tokens[-1].end()))
    return spans


def kind_of_value(text: str) -> str:
    """Return `address`, `number` or `name`, or an empty string for ordinary words."""
    if "@" in text:
        return "address"
    if re.search(r"\d", text):
        return "number"
    return "name" if text[0].isupper() else ""


def words_before(task: str, position: int) -> set[str]:
    """Return the word or two before a value, which often name its field: "from Oslo", "return at 4:00"."""
    words = terms(task[:position])[-2:]
    return set(words if words and words[-1] in ("at", "is", "of", "as", "on") else words[-1:])


def _runs_of_value_words(tokens: list[regex.Match[str]]) -> Iterator[list[regex.Match[str]]]:
    """Yield the runs of consecutive tokens that are no stop words.

    A word of request counts as no stop word where it is the thing asked for: "books" anywhere, and "box" in "search for
    a music box".
    """
    run: list[regex.Match[str]] = []
    is_in_subject = False
    for token in tokens:
        word = token[0].casefold()
        is_request_word = word.removesuffix("s") in REQUEST_WORDS
        if is_content(word) or (is_request_word and (is_in_subject or word not in REQUEST_WORDS)):
            run.append(token)
            continue
        if run:
            yield run
        opens_subject = word in _BEFORE_A_SUBJECT or (is_in_subject and not run and word in _ARTICLES)
        run, is_in_subject = [], opens_subject
    if run:
        yield run
    elif len(tokens) > 1 and not any(is_content(token[0]) for token in tokens):  # As in "Find a book".
        yield from ([token] for token in tokens[1:] if token[0].isalpha() and token[0].casefold() not in GRAMMAR_WORDS)

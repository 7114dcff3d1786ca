"""Where a task gives a value: the one that a step typed, or any that is written like a value."""

from __future__ import annotations

import re
from collections.abc import Iterator
from datetime import datetime
from itertools import groupby
from typing import NamedTuple

from dualvcr_replay.text.dates import find_dates
from dualvcr_replay.text.values import date_formats_of, with_digits, written_as
from dualvcr_replay.text.words import QUOTE, Span, Token, find_phrase, tokenize, words
from dualvcr_replay.workflow.vocabulary import FILLERS, GERMAN_ARTICLES, GERMAN_MARKERS

_MOST_REWRITTEN_TOKENS = 8
_LONGEST_TASK = 400
"""In tokens. Only the start of a longer one is searched for rewritten values."""
_SENTENCE_ENDS = ".!?"


class Mention(NamedTuple):
    span: Span
    format: str = ""
    """How the words were rewritten for the field, if they were."""
    letters: int | None = None
    """If only their first letters were typed, how many."""


def mentions_of(value: str, task: str) -> Iterator[Mention]:
    """Yield the places in the task from which a typed value may come, the likeliest first."""
    if verbatim := find_phrase(task, value) or find_phrase(task, value, inside_names=True):
        for start, end in verbatim:  # "11:30" in "11:30 am" is a time, which "4:00 pm" does not spell out.
            half = re.match(r"\s*[ap]m\b", task[end:], re.IGNORECASE) if ":" in value else None
            yield Mention((start, end + half.end()), "%H:%M") if half else Mention((start, end))
        return
    yield from _rewritten(value, task)
    for token in tokenize(task) if len(value) > 1 and value.isalpha() else ():
        if token.key.startswith(value.casefold()):
            yield Mention((token.start, token.end), letters=len(value))


def quotations(task: str) -> list[Span]:
    """Find the outermost quotations, without their marks. An apostrophe inside a word opens and closes none."""
    found, opened = [], list[int]()
    for token in (token for token in tokenize(task) if token.key == QUOTE):
        before, after = task[token.start - 1 : token.start] or " ", task[token.end : token.end + 1] or " "
        mark = task[token.start]
        can_open = mark in "「«„" or (
            (before.isspace() or before in "([:=" or token.start - 1 in opened) and not after.isspace()
        )
        can_close = mark in "」»" or (not before.isspace() and not after.isalnum())
        if opened and can_close and not can_open and _is_single(mark) == _is_single(task[opened[-1]]):
            start = opened.pop() + 1
            inside = task[start : token.start]  # French sets its marks off by spaces.
            start += len(inside) - len(inside.lstrip())
            found += [(start, start + len(inside.strip()))] * (not opened)
        elif can_open:
            opened.append(token.start)
    return found


def value_like_spans(task: str) -> list[Span]:
    """Find what is written like a value: quotations, dates, and runs of names, numbers or addresses."""
    spans = [*quotations(task), *find_dates(task)]
    tokens = tokenize(task)
    marked = [(token, _value_kind(task, tokens, index)) for index, token in enumerate(tokens)]
    for kind, run in groupby(marked, lambda pair: pair[1]):
        inside = [token for token, _ in run if token.is_word]
        if kind and inside and not any(start < inside[-1].end and inside[0].start < end for start, end in spans):
            spans.append((inside[0].start, inside[-1].end))
    return spans


def is_capitalised(task: str, tokens: tuple[Token, ...], index: int) -> bool:
    """Tell whether a word has a capital that neither the start of a sentence nor German spelling explains."""
    token, previous = tokens[index], tokens[index - 1]
    opens_sentence = index == 0 or (previous.key in _SENTENCE_ENDS and previous.end < token.start)
    if opens_sentence or not task[token.start].isupper() or token.key == "i":
        return False
    is_numbered = any(following.key.isdecimal() for following in tokens[index + 1 : index + 2])
    return previous.key not in GERMAN_ARTICLES and not (is_numbered and not GERMAN_MARKERS.isdisjoint(words(task)))


def verb_span(task: str) -> Span:
    """Return the place of the task's first word that is no mere politeness. It mostly says what is to be done."""
    first = next((token for token in tokenize(task) if token.is_word and token.key not in FILLERS), None)
    return (first.start, first.end) if first else (0, 0)


def _is_single(mark: str) -> bool:
    return mark in "'‘’"  # noqa: RUF001


def _value_kind(task: str, tokens: tuple[Token, ...], index: int) -> str:
    """Tell a token of a number or an address from one of a name. Those of one unspaced word have one kind."""
    token = tokens[index]
    start, end = task.rfind(" ", 0, token.start) + 1, (task + " ").index(" ", token.start)
    if re.search(r"[\d@]", task[start:end]):
        return f"code at {start}"
    is_in_name = task[start].isupper() and start > 0 and token.key in "-." and token.end < end
    return "name" if is_in_name or is_capitalised(task, tokens, index) else ""


def _rewritten(value: str, task: str) -> Iterator[Mention]:
    """Yield the shortest run of words that is the same date, time or number as the value."""
    formats = date_formats_of(value) + ["number"] * bool(re.fullmatch(r"\d+(\.\d+)?", value))
    dates = (
        (span, format_)
        for span, day in find_dates(task).items()
        for format_ in formats
        if day.strftime(format_) == value
    )
    if exact := [Mention(span, format_) for span, format_ in dates if "%d" in format_]:
        yield exact[0]
        return
    for match in re.finditer(r"\d\d?[/-]\d\d?[/-]\d{4}", task):  # The typed value tells which comes first.
        days = [datetime.strptime(match[0], given) for given in date_formats_of(match[0])]
        if format_ := next((one for one in formats for day in days if day.strftime(one) == value), ""):
            yield Mention(match.span(), format_)
            return
    tokens = tokenize(task)[:_LONGEST_TASK] if formats else ()
    figures = {index for index, token in enumerate(tokens) if re.search(r"\d", with_digits(token.key))}
    for length in range(_MOST_REWRITTEN_TOKENS):
        for first in (first for first in range(len(tokens) - length) if {first, first + length} & figures):
            span = tokens[first].start, tokens[first + length].end
            if format_ := next((one for one in formats if written_as(one, task[slice(*span)]) == value), ""):
                yield Mention(span, format_)
                return

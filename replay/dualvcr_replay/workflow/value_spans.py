"""The places at which a freely worded task may give a value."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

from dualvcr_replay.text.dates import find_dates
from dualvcr_replay.text.words import Span, find_phrase, fold, words
from dualvcr_replay.workflow import vocabulary
from dualvcr_replay.workflow.meanings import fixed_units, units_of
from dualvcr_replay.workflow.mentions import quotations
from dualvcr_replay.workflow.model import Input, Template

_LONGEST_VALUE = 4
"""In words. A longer one needs quotation marks."""
# A word without the signs around it, an elided article before it, or a possessive after it.
_WORD = re.compile(r"(?:\b[a-z]{1,2}['’](?=\w))?([-/]?\w(?:\S*?\w)??)(?:['’]s)?(?=[^\w\s]*(?:\s|$))")  # noqa: RUF001
_CONTRACTION = re.compile(r"\w['’](t|d|ll|m|re|ve)$")  # noqa: RUF001
_GRAMMAR = vocabulary.FILLERS | vocabulary.DIRECTIONS | vocabulary.CLAUSE_WORDS | vocabulary.LIST_SEPARATORS


class _Piece(NamedTuple):
    start: int
    end: int
    kind: Literal["delimited", "code", "name", "word", "grammar"]
    """A quotation or date; a path, or a word with a digit, @, _ or dot; a capital in mid-sentence; any other word."""


@dataclass(frozen=True)
class ValueSpans:
    """Finds where one task may give values for one template."""

    task: str
    template: Template

    @cached_property
    def marked(self) -> list[Span]:
        """What is written as only a value is. A reading must give each to an input."""
        return [(start, end) for start, end, kind in self._pieces if kind in ("delimited", "code", "name")]

    def candidates(self, input_: Input) -> list[Span]:
        """List the spans that could be an input's value. For a list, each runs to the end of its enumeration."""
        offered = (span for option in input_.options for span in find_phrase(self.task, option))
        singles = sorted({*self._phrases, *(span for span in offered if not self._cuts_a_piece(span))})
        return (
            [span for first in singles for span in self._lists_from(first, singles)]
            if input_.type == "list"
            else singles
        )

    def is_cut_short(self, span: Span) -> bool:
        """Tell whether a word that could be part of the value touches the span."""
        parts = self.task[slice(*span)].split()
        edges = {span[1] + 1} if parts[-1].isalpha() and self.task[span[1] :].startswith(" ") else set()
        edges |= {span[0] - 1} if parts[0].isalpha() and parts[0].islower() else set()
        touching = (
            self.task[start:end] for start, end, kind in self._pieces if kind == "word" and edges & {start, end}
        )
        return any(not (word in vocabulary.VAGUE_NOUNS or vocabulary.is_verb(word)) for word in touching)

    def _lists_from(self, first: Span, singles: Sequence[Span], start: int | None = None) -> Iterator[Span]:
        """Yield each enumeration that begins with an item. It may end at any item, as "Ann and go home" does."""
        start = first[0] if start is None else start
        yield start, first[1]
        for item in (item for item in singles if item[0] > first[1]):
            between = re.findall(r"\w+|[,;&、]|[.:!?]", self.task[first[1] : item[0]])
            if between and all(fold(part) in vocabulary.LIST_SEPARATORS for part in between):
                yield from self._lists_from(item, singles, start)

    def _cuts_a_piece(self, span: Span) -> bool:
        return any(piece.start < edge < piece.end for piece in self._pieces for edge in span)

    @cached_property
    def _phrases(self) -> list[Span]:
        """Each piece that is no mere grammar, and each short run of adjacent ones."""
        pieces, phrases = self._pieces, []
        for index, first in enumerate(pieces):
            if first.kind == "grammar":
                continue
            phrases.append((first.start, first.end))
            for last in pieces[index + 1 : index + _LONGEST_VALUE] if first.kind != "delimited" else ():
                previous = pieces[pieces.index(last) - 1]
                is_particle = self.task[last.start : last.end] in vocabulary.NAME_PARTICLES
                is_joined = self.task[previous.end : last.start] in (" ", " & ")
                if not is_joined or last.kind == "delimited" or (last.kind == "grammar" and not is_particle):
                    break
                if last.kind == "name" or "grammar" not in (previous.kind, last.kind):
                    phrases.append((first.start, last.end))
        return phrases

    @cached_property
    def _pieces(self) -> list[_Piece]:
        task, fixed = self.task, self.template.filled({slot.input: "\n" for slot in self.template.slots})
        quoted = quotations(task)
        dates = (span for span in find_dates(task) if not any(start <= span[0] < end for start, end in quoted))
        delimited = [*quoted, *dates]
        meanings = {unit.meaning for unit in fixed_units(self.template)}
        phrases = [unit for unit in units_of(task) if " " in task[unit.start : unit.end]]  # Such as "get rid of".
        pieces = [
            _Piece(*span, "grammar" if find_phrase(fixed, task[slice(*span)]) else "delimited") for span in delimited
        ]
        is_german = not vocabulary.GERMAN_MARKERS.isdisjoint(words(fixed))  # It gives every noun a capital.
        for match in _WORD.finditer(task):
            start, end = match.span(1)
            if any(first < end and start < last for first, last in delimited):
                continue
            word, opens_sentence = match[1], bool(re.search(r"(^|[.!?]\s)\W*$", task[:start]))
            is_name = word[0].isupper() and not (opens_sentence or is_german or re.match(r"I\b", word))
            if re.search(r"[\d@_]|^/|\w\w\.\w\w", word) or is_name:
                is_fixed = re.search(rf"(?<!\w){re.escape(word)}(?!\w)", fixed)
                pieces.append(_Piece(start, end, "grammar" if is_fixed else "name" if word.isalpha() else "code"))
            else:
                is_grammar = all(unit.key in _GRAMMAR or unit.meaning in meanings for unit in units_of(word))
                is_grammar |= bool(_CONTRACTION.search(word)) or any(
                    phrase.start <= start < phrase.end for phrase in phrases
                )
                pieces.append(_Piece(start, end, "grammar" if is_grammar else "word"))
        return sorted(pieces)

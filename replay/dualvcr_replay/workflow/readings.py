"""Readings of a task as values for a workflow's inputs, and the one that keeps the template's own words."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, pairwise

from dualvcr_replay.text.words import QUOTE, Span, Token, singular, terms, tokenize, words
from dualvcr_replay.workflow.mentions import quotations
from dualvcr_replay.workflow.model import Value, Workflow
from dualvcr_replay.workflow.values import doubt_about, split_list, type_problem, unquoted
from dualvcr_replay.workflow.vocabulary import ENGLISH_MARKERS

_MOST_READINGS = 200
_OPTIONAL = (",", ".", "!", "?", ":", QUOTE, "please")
"""What a task may add to its template or leave out of it, outside its values."""
_LONGEST_CONTROL_NAME = 2
_ABBREVIATION = re.compile(r"\w[ .]([A-Z]|Co|Corp|Inc|Jr|Ltd|Sr|St|etc)$")
"""After one of these, a full stop at the end of a task belongs to the value."""
_POLITE_OPENERS = ("can", "could", "how", "what", "which", "will", "would")


@dataclass(frozen=True)
class Binding:
    workflow: Workflow
    inputs: Mapping[str, Value]
    doubts: tuple[str, ...] = ()
    """Why this reading may be wrong. With any, it runs only if a person confirms it."""
    is_reworded: bool = False

    @property
    def task(self) -> str:
        """The task in the template's words."""
        workflow, examples = self.workflow, self.workflow.examples
        recorded = {slot.input: workflow.template.task[slot.start : slot.end] for slot in workflow.template.slots}
        changed = {name: spoken(value) for name, value in self.inputs.items() if value != examples[name]}
        return workflow.template.filled(recorded | changed)


def spoken(value: Value) -> str:
    """Write a value as a task would give it."""
    return value if isinstance(value, str) else " and ".join(filter(None, (", ".join(value[:-1]), value[-1])))


@dataclass(frozen=True)
class Reader:
    """Reads one task against one workflow."""

    workflow: Workflow
    task: str

    def literal_reading(self) -> Binding | None:
        """Return the reading in which the task has the template's words in their order, or None."""
        readings = [
            binding for spans in islice(self._matches(0, 0), _MOST_READINGS) if (binding := self.reading(spans))
        ]
        sure = list({tuple(binding.inputs.items()): binding for binding in readings if not binding.doubts}.values())
        if len(sure) > 1:
            return Binding(self.workflow, sure[0].inputs, ("it can be divided into values in more than one way",))
        return min(sure or readings, key=lambda binding: len(binding.doubts), default=None)

    def reading(self, spans: Sequence[tuple[str, Span]]) -> Binding | None:
        """Check a place in the task for each of some inputs. Return None if a value cannot be its input's."""
        values: dict[str, Value] = {}
        doubts = []
        for name, span in spans:
            checked = self.value_at(name, span)
            if checked is None or values.setdefault(name, checked[0]) != checked[0]:
                return None
            doubts += checked[1]
        examples = self.workflow.examples
        return Binding(
            self.workflow, examples | {name: values[name] for name in examples if name in values}, tuple(doubts)
        )

    def value_at(self, name: str, span: Span) -> tuple[Value, list[str]] | None:
        """Read an input's value from a place in the task, with the doubts about it. Return None if it cannot be one."""
        input_, (start, end) = self.workflow.input(name), span
        for first, last in self.quotations:
            if (first <= start < last) != (first < end <= last) and input_.type != "list":
                return None
            if input_.type == "list":
                start, end = start - (start == first), end + (end == last)
        text = self.task[start:end]
        is_open_ended = input_.type == "text" and span not in self.quotations and text[-1:].isalnum()
        sign = self.task[end:].strip() if is_open_ended and self.workflow.template.task[-1] not in ".!?" else ""
        text += "." * (sign == "." and bool(_ABBREVIATION.search(text)))
        items = (
            split_list(text) if input_.type == "list" else [(text, True) if span in self.quotations else unquoted(text)]
        )
        if not items or any(type_problem(input_, item) for item, _ in items):
            return None
        is_enclosed = any(token.is_word and token.key != "please" for token in tokenize(self.task[end:]))
        doubts = (
            doubt_about(input_, item, is_enclosed=is_enclosed, is_english=self._is_english, page_words=self._page_words)
            for item, is_quoted in items
            if not is_quoted
        )
        has_odd_sign = sign in ("!", "...") or (sign == "?" and words(self.task)[0] not in _POLITE_OPENERS)
        value = tuple(item for item, _ in items) if input_.type == "list" else items[0][0]
        is_typed = any(use.input == name for step in self.workflow.steps for use in step.value.uses)
        return value, [*filter(None, doubts), *[f'"{sign}" may be part of the value'] * (has_odd_sign and is_typed)]

    @cached_property
    def quotations(self) -> list[Span]:
        return quotations(self.task)

    @cached_property
    def _is_english(self) -> bool:
        """Whether the template has a word that only English tasks have."""
        return not ENGLISH_MARKERS.isdisjoint(self._pattern)

    @cached_property
    def _page_words(self) -> set[str]:
        """The words on the short controls of the first and the last page, such as the links of the site's menu."""
        pages = [step.page for step in self.workflow.steps if step.page]
        names = (terms(page.name(control)) for page in (*pages[:1], *pages[-1:]) for control in page.of_kind("control"))
        return {word for name in names if len(name) <= _LONGEST_CONTROL_NAME for word in name}

    @cached_property
    def _tokens(self) -> Sequence[Token]:
        return tokenize(self.task)

    @cached_property
    def _pattern(self) -> list[str | tuple[str]]:
        """The template as the keys of its words, with each slot's input in a tuple."""
        template, pattern = self.workflow.template, list[str | tuple[str]]()
        bounds = [
            (0, 0, ""),
            *((slot.start, slot.end, slot.input) for slot in template.slots),
            (len(template.task), 0, ""),
        ]
        for (_, end, _), (start, _, name) in pairwise(bounds):
            pattern += [_key(token) for token in tokenize(template.task[end:start]) if token.key not in _OPTIONAL]
            pattern += [(name,)] * bool(name)
        return pattern

    def _matches(self, item: int, index: int) -> Iterator[list[tuple[str, Span]]]:
        """Yield each way in which the task from this token on matches the pattern from this item on."""
        tokens, pattern = self._tokens, self._pattern
        while index < len(tokens) and tokens[index].key in _OPTIONAL:
            if item < len(pattern) and not isinstance(pattern[item], str) and self._is_quoted(index):
                break
            index += 1
        if item == len(pattern) or index == len(tokens):
            yield from [[]] if item == len(pattern) and index == len(tokens) else ()
        elif isinstance(wanted := pattern[item], str):
            yield from self._matches(item + 1, index + 1) if _key(tokens[index]) == wanted else ()
        else:
            for last in self._ends_of_a_value(index):
                span = tokens[index].start, tokens[last].end
                rests = (
                    self._matches(item + 1, last + 1)
                    if self._may_follow(item + 1, last + 1) and self.value_at(wanted[0], span)
                    else ()
                )
                yield from ([(wanted[0], span), *rest] for rest in rests)

    def _may_follow(self, item: int, index: int) -> bool:
        """Tell quickly whether the pattern's next word comes next. Two adjacent values need a space between them."""
        tokens = self._tokens
        following = next((token for token in tokens[index:] if token.key not in _OPTIONAL), None)
        if item == len(self._pattern) or following is None:
            return item == len(self._pattern) and following is None
        wanted = self._pattern[item]
        return (
            _key(following) == wanted
            if isinstance(wanted, str)
            else " " in self.task[tokens[index - 1].end : following.start]
        )

    def _ends_of_a_value(self, first: int) -> Iterator[int]:
        """Yield the tokens with which a value may end. Punctuation ends one only at the end of a quotation."""
        ends = {end for _, end in self.quotations}
        for last in range(first, len(self._tokens)):
            token = self._tokens[last]
            if token.end in ends or not (token.key in _OPTIONAL or self._is_quoted(last)):
                yield last

    def _is_quoted(self, index: int) -> bool:
        return any(start <= self._tokens[index].start < end for start, end in self.quotations)


def _key(token: Token) -> str:
    return "a" if token.key == "an" else singular(token.key)

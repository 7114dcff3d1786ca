"""A demonstration's task as a pattern for loosely related tasks: fixed words, and slots for those that steps used."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

from dualvcr.models.page.passwords import passwords_in
from dualvcr_replay.episode.history import PastAction
from dualvcr_replay.episode.operations import SELECT, TYPE, takes_element
from dualvcr_replay.sample.model import MASK
from dualvcr_replay.text.words import QUOTE, Span, Token, occurrences, stem, tokenize
from dualvcr_replay.workflow.mentions import Mention, mentions_of

_MOST_TOKENS = 200


@lru_cache(256)
def tokens_of(text: str) -> tuple[Token, ...]:
    """Return a text's first tokens, with stems as their keys. An apostrophe inside a word is no quotation mark."""
    tokens = tokenize(text)[:_MOST_TOKENS]

    def key(token: Token) -> str:
        is_apostrophe = (
            token.key == QUOTE
            and text[token.start - 1 : token.start].isalnum()
            and text[token.end : token.end + 1].isalnum()
        )
        return "'" if is_apostrophe else stem(token.key) or token.key

    return tuple(token._replace(key=key(token)) for token in tokens)


def keys_of(text: str) -> list[str]:
    return [token.key for token in tokens_of(text)]


def text_of(task: str, tokens: range) -> str:
    """Return the part of a task that these tokens cover."""
    found = tokens_of(task)
    return task[found[tokens[0]].start : found[tokens[-1]].end] if tokens else ""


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
    """Unlike a workflow's template, it needs no pages, and so serves imported episodes too."""

    def __init__(self, task: str, actions: Sequence[PastAction]) -> None:
        self.task, self.tokens, self.keys = task, tokens_of(task), keys_of(task)
        self.slots: dict[int, Slot] = {}
        """By the index of the step that used it. Steps may share one."""
        self._taken: set[range] = set()
        given = [index for index, action in enumerate(actions) if action.op in (TYPE, SELECT) and action.value]
        # A user name may also be the start of a mail address, so the longer values get their places first.
        for index in sorted(given, key=lambda index: -len(actions[index].value)):
            self._claim(index, list(self._value_slots(actions[index].value)))
        named = [
            index
            for index, action in enumerate(actions)
            if takes_element(action.op) and not (action.op in (TYPE, SELECT) and action.value)
        ]
        for index in sorted(named, key=lambda index: -len(actions[index].name)):
            self._claim(index, [Slot(found, False) for found in occurrences(self.keys, keys_of(actions[index].name))])

    def text(self, tokens: range) -> str:
        return text_of(self.task, tokens)

    def _claim(self, index: int, options: list[Slot]) -> None:
        """Take the first place that is free, or else share one with a step that used the very same words."""
        used = {token for tokens in self._taken for token in tokens}
        free = [option for option in options if used.isdisjoint(option.tokens)]
        if slot := next(iter(free or [option for option in options if option.tokens in self._taken]), None):
            self.slots[index] = slot
            self._taken.add(slot.tokens)

    def _value_slots(self, value: str) -> Iterator[Slot]:
        passwords = (Mention((span.start, span.stop)) for span in passwords_in(self.task)[:1])
        mentions = list(passwords if MASK in value else mentions_of(value, self.task))
        for mention in mentions:
            if tokens := self._tokens_in(mention.span):
                yield Slot(tokens, True, mention.format, mention.letters)
        if not mentions and MASK not in value:  # The value may have another ending than the task's words.
            yield from (Slot(tokens, True) for tokens in occurrences(self.keys, keys_of(value)))

    def _tokens_in(self, span: Span) -> range:
        inside = [index for index, token in enumerate(self.tokens) if span[0] <= token.start < span[1]]
        return range(inside[0], inside[-1] + 1) if inside else range(0)

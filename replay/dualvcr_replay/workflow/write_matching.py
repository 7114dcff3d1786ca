"""Comparing a request with a write of the demonstration, of which only the words and a few digests are known."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from dualvcr_replay.episode.outcome import UNKNOWN_WORDS, SentField, SentRequest
from dualvcr_replay.text.words import dice
from dualvcr_replay.workflow.plan import ExpectedWrite, Plan
from dualvcr_replay.workflow.requests import Request
from dualvcr_replay.workflow.values import items_of
from dualvcr_replay.workflow.writes import PATH, carries, field_key, path_segments, record_keys, sent_words

_LEAST_SHARED_FIELDS = 0.5


@dataclass(frozen=True)
class WriteMatcher:
    plan: Plan

    def has_same_shape(self, recorded: SentRequest, request: Request) -> bool:
        """Tell whether a request has the method, the path, the operation and most of the fields of a recorded one."""
        if recorded.method != request.method or not self._has_same_path(recorded, request):
            return False
        examples = [item for value in self.plan.workflow.examples.values() for item in items_of(value)]
        operations = {
            name for name in recorded.operations if not any(carries(sent_words(name), value) for value in examples)
        }
        if request.has_unread_body:
            return True
        names = {field_key(name) for name, _ in request.fields}, {field_key(field.name) for field in recorded.fields}
        has_same_fields = (
            dice(*names) >= _LEAST_SHARED_FIELDS or names[1] <= names[0] or (bool(names[0]) and names[0] <= names[1])
        )
        return operations <= set(request.operations) and has_same_fields

    def missing_inputs(self, expected: ExpectedWrite, request: Request) -> Iterator[str]:
        """Name each input that a write must carry, and that the request lacks."""
        sent = _sent_words(request)
        for name, spellings, fields in () if request.has_unread_body else expected.values:
            # In a list, the next item may have a field of its own.
            held = (words for key, words in sent if key in fields or self.plan.workflow.input(name).type == "list")
            if not any(carries(words, value) for words in held for value in spellings):
                yield f'it lacks "{spellings[0]}", the input {name}'

    def has_same_words(self, recorded: SentField, request: Request, step_id: str) -> bool:
        """Tell whether a field has the recorded words with this run's values, and the same few unknown words."""
        known = sent_words(self.plan.substitution(recorded.words.replace(UNKNOWN_WORDS, " "))).split()
        fields = [words.split() for key, words in _sent_words(request) if key == field_key(recorded.name)]
        rests = [" ".join(word for word in words if word not in known) for words in fields if set(known) <= set(words)]
        if recorded.digest:
            digests = ((rest, hashlib.sha256(f"{step_id}\n{rest}".encode()).hexdigest()) for rest in rests)
            rests = [rest for rest, digest in digests if digest.startswith(recorded.digest)]
        return bool(rests) and (UNKNOWN_WORDS in recorded.words or not all(rests))

    def _has_same_path(self, recorded: SentRequest, request: Request) -> bool:
        """Compare two paths. Ids and inputs may differ, and so may one name if other records are meant."""
        ours, theirs = path_segments(recorded.url), path_segments(request.url)
        if len(ours) != len(theirs):
            return False
        differing = [
            index
            for index, (old, new) in enumerate(zip(ours, theirs, strict=True))
            if sent_words(new) not in (sent_words(old), sent_words(self.plan.substitution(old)))
            and not (is_id(old) and is_id(new))
            and old not in self._keys_of_replaced_records
            and "[masked]" not in old
        ]
        names_the_action = differing == [len(ours) - 1] and recorded.method == "POST"
        return not differing or (
            len(differing) == 1 and bool(self.plan.substitution) and not names_the_action and differing[0] > 0
        )

    @cached_property
    def _keys_of_replaced_records(self) -> set[str]:
        return {key for move in self.plan.moves if move.substitution for key in record_keys(move.step)}


def is_id(segment: str) -> bool:
    """Tell whether a segment is a number or a generated name, as against a word."""
    return bool(re.search(r"\d", segment)) or (
        len(segment) >= 8 and bool(re.search(r"[a-z][A-Z].*[a-z][A-Z]|[^aeiou\W_]{6}", segment))
    )


def _sent_words(request: Request) -> list[tuple[str, str]]:
    in_path = [(PATH, sent_words(segment)) for segment in path_segments(request.url)]
    return [*((field_key(name), sent_words(value)) for name, value in request.fields), *in_path]

"""The writes of one run: which may be sent, and whether those of each step have come and succeeded."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from dualvcr_replay.episode.operations import ANSWERS_TO_DIALOGS
from dualvcr_replay.episode.outcome import UNKNOWN_WORDS, SentRequest
from dualvcr_replay.text.words import dice
from dualvcr_replay.workflow.plan import ExpectedWrite, Plan
from dualvcr_replay.workflow.requests import Request
from dualvcr_replay.workflow.values import items_of
from dualvcr_replay.workflow.writes import PATH, carries, field_key, path_segments, sent_words

_LEAST_SHARED_FIELDS = 0.5
_RECORD_ID = re.compile(r"\d+|[\da-f-]{32,36}")


@dataclass
class _Entry:
    """A write that a move is expected to send, and what has become of it."""

    move: int
    expected: ExpectedWrite
    request: Request | None = None
    status: int | None = None
    """0 if the request failed."""


@dataclass
class Ledger:
    plan: Plan
    before_write: Callable[[], None] = lambda: None
    """Is called before a write is booked and admitted."""
    held: list[tuple[int, Request, str]] = field(default_factory=list)
    """Each write that was held back, with the index of its move and the reason."""
    _current: int = 0
    _is_strict: bool = False
    _entries: list[_Entry] = field(init=False)

    def __post_init__(self) -> None:
        self._entries = [_Entry(index, write) for index, move in enumerate(self.plan.moves) for write in move.writes]

    def begin(self, index: int, *, is_strict: bool = False) -> None:
        """Note that a move is under way. If its control has a new name, its writes must be the same word for word."""
        moves = self.plan.moves
        while index + 1 < len(moves) and moves[index + 1].op in ANSWERS_TO_DIALOGS:  # They are answered at once.
            index += 1
        self._current, self._is_strict = index, is_strict

    def admit(self, request: Request, *, is_routine: bool = False) -> bool:
        """Tell whether a write may be sent, and book it. One that the page sends by itself `is_routine`, and may."""
        # A page may save typed values sooner than it did for the person.
        due = (
            entry
            for entry in self._entries
            if entry.move <= self._current or (entry.expected.values and request.resource_type != "Document")
        )
        alike = sorted(
            (entry for entry in due if self._has_same_shape(entry, request)),
            key=lambda entry: (entry.request is not None, abs(entry.move - self._current)),
        )
        # A write that is still to come is judged by its own inputs, and not by an earlier one's that had fewer.
        awaited = [
            entry
            for entry in alike
            if entry.request is None and entry.move == self._current and entry.expected.write.is_required
        ]
        problems = [(entry, next(self._problems(entry, request), "")) for entry in awaited or alike]
        if entry := next((entry for entry, problem in problems if not problem), None):
            self.before_write()
            entry.request, entry.status = request, None
            return True
        if not is_routine:
            self.held.append(
                (self._current, request, problems[0][1] if problems else "the demonstration sent nothing like it")
            )
        return is_routine

    def has_booked(self, request: Request) -> bool:
        """Tell whether a request was admitted as one of the workflow's writes."""
        return any(entry.request is request for entry in self._entries)

    def note_response(self, request: Request, status: int) -> None:
        """Book the status of an admitted write, or 0 if it failed."""
        for entry in (entry for entry in self._entries if entry.request is request):
            entry.status = status

    def awaited(self, index: int) -> list[SentRequest]:
        """Return the required writes of a move that have not been sent or answered yet."""
        entries = (entry for entry in self._entries if entry.move == index and entry.expected.write.is_required)
        return [entry.expected.write.request for entry in entries if entry.status is None]

    def is_under_way(self, index: int) -> bool:
        """Tell whether a write of a move has been sent and not answered."""
        return any(entry.move == index and entry.request and entry.status is None for entry in self._entries)

    def failure(self) -> str:
        """Say which write the site has refused, or return ""."""
        for entry in (
            entry for entry in self._entries if entry.expected.write.is_required and entry.status is not None
        ):
            recorded, status = entry.expected.write.request, entry.status or 0
            called = f"{recorded.method} {_path(entry.request)}"
            if status >= 400:
                return f"{called} was answered with status {status}"
            if recorded.status and not status:
                return f"{called} got no answer"
            if recorded.kind == "form" and 300 <= (recorded.status or 0) < 400 and status < 300:
                return f"{called} showed a page, where the demonstration's was accepted and redirected"
        return ""

    def refusals(self, index: int) -> Iterator[tuple[Request, str]]:
        """Yield the writes that were held back since a move began, with the reasons."""
        return ((request, reason) for move, request, reason in self.held if move >= index)

    def _has_same_shape(self, entry: _Entry, request: Request) -> bool:
        recorded = entry.expected.write.request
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

    def _has_same_path(self, recorded: SentRequest, request: Request) -> bool:
        """Compare two paths. Ids and inputs may differ, and so may one name if other records are meant."""
        ours, theirs = path_segments(recorded.url), path_segments(request.url)
        if len(ours) != len(theirs):
            return False
        differing = [
            index
            for index, (old, new) in enumerate(zip(ours, theirs, strict=True))
            if sent_words(new) not in (sent_words(old), sent_words(self.plan.substitution(old)))
            and not (_is_id(old) and _is_id(new))
            and "[masked]" not in old
        ]
        names_the_action = differing == [len(ours) - 1] and recorded.method == "POST"
        return not differing or (
            len(differing) == 1 and bool(self.plan.substitution) and not names_the_action and differing[0] > 0
        )

    def _problems(self, entry: _Entry, request: Request) -> Iterator[str]:
        if request.has_unread_body:
            return
        sent = [(field_key(name), sent_words(value)) for name, value in request.fields]
        sent += [(PATH, sent_words(segment)) for segment in path_segments(request.url)]
        for name, spellings, fields in entry.expected.values:
            # In a list, the next item may have a field of its own.
            held = (words for key, words in sent if key in fields or self.plan.workflow.input(name).type == "list")
            if not any(carries(words, value) for words in held for value in spellings):
                yield f'it lacks "{spellings[0]}", the input {name}'
        if self._is_for_the_recorded_row(entry, request):
            yield "it is for the record that the demonstration was about"
        if self._is_strict and not self._has_same_words(entry, sent):
            yield "its control has a new name, and it says something else than the demonstration's did"

    def _is_for_the_recorded_row(self, entry: _Entry, request: Request) -> bool:
        """Tell whether another row was meant, while the request has nothing but the recorded row's id."""
        moves, recorded = self.plan.moves[: entry.move + 1], entry.expected.write.request
        typed = {use.input for move in moves for use in move.step.value.uses}
        is_other_row = any(
            move.substitution and not typed.intersection(use.input for use in move.step.identified_by)
            for move in moves[-2:]
        )
        segments = path_segments(recorded.url)
        return (
            is_other_row
            and not request.fields
            and segments == path_segments(request.url)
            and any(map(_RECORD_ID.fullmatch, segments))
        )

    def _has_same_words(self, entry: _Entry, sent: Sequence[tuple[str, str]]) -> bool:
        """Tell whether each field has the recorded words with this run's values, and the same few unknown words."""
        step = self.plan.moves[entry.move].step.recorded
        for recorded in entry.expected.write.request.fields:
            known = sent_words(self.plan.substitution(recorded.words.replace(UNKNOWN_WORDS, " "))).split()
            fields = [words.split() for key, words in sent if key == field_key(recorded.name)]
            rests = [
                " ".join(word for word in words if word not in known) for words in fields if set(known) <= set(words)
            ]
            if recorded.digest:
                rests = [
                    rest
                    for rest in rests
                    if hashlib.sha256(f"{step.id}\n{rest}".encode()).hexdigest().startswith(recorded.digest)
                ]
            if not rests or (UNKNOWN_WORDS not in recorded.words and all(rests)):
                return False
        return True


def _is_id(segment: str) -> bool:
    """Tell whether a segment is a number or a generated name, as against a word."""
    return bool(re.search(r"\d", segment)) or (
        len(segment) >= 8 and bool(re.search(r"[a-z][A-Z].*[a-z][A-Z]|[^aeiou\W_]{6}", segment))
    )


def _path(request: Request | None) -> str:
    return "/" + "/".join(path_segments(request.url if request else ""))

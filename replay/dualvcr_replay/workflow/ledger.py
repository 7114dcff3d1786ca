"""The writes of one run: which may be sent, and whether those of each step have come and succeeded."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from dualvcr_replay.episode.operations import ANSWERS_TO_DIALOGS
from dualvcr_replay.episode.outcome import SentRequest
from dualvcr_replay.workflow.plan import ExpectedWrite, Plan
from dualvcr_replay.workflow.requests import Request
from dualvcr_replay.workflow.write_matching import WriteMatcher
from dualvcr_replay.workflow.writes import path_segments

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
    _matcher: WriteMatcher = field(init=False)

    def __post_init__(self) -> None:
        self._matcher = WriteMatcher(self.plan)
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
            (entry for entry in due if self._matcher.has_same_shape(entry.expected.write.request, request)),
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

    def _problems(self, entry: _Entry, request: Request) -> Iterator[str]:
        if request.has_unread_body:
            return
        yield from self._matcher.missing_inputs(entry.expected, request)
        if self._is_for_the_recorded_row(entry, request):
            yield "it is for the record that the demonstration was about"
        step, fields = self.plan.moves[entry.move].step.recorded, entry.expected.write.request.fields
        if self._is_strict and not all(self._matcher.has_same_words(one, request, step.id) for one in fields):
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


def _path(request: Request | None) -> str:
    return "/" + "/".join(path_segments(request.url if request else ""))

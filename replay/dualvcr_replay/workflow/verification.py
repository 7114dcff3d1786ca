"""Judging a run by what was seen of it: its writes, the page's messages, and the page on which it ended."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property

from dualvcr_replay.dom.index import PageIndex
from dualvcr_replay.episode.operations import ANSWERS_TO_DIALOGS, DONE, SCROLL
from dualvcr_replay.workflow.ledger import Ledger
from dualvcr_replay.workflow.messages import Message, messages_on, new_messages
from dualvcr_replay.workflow.plan import Plan
from dualvcr_replay.workflow.values import items_of


@dataclass
class Verifier:
    plan: Plan
    ledger: Ledger | None = None
    """None if the writes are unknown or unseen. Then the pages alone decide."""
    _announced: list[Message] = field(default_factory=list)
    """Since the last step began."""
    _shown_before: list[Message] = field(default_factory=list)
    _is_decisive: bool = False

    def begin(self, index: int, page: PageIndex) -> None:
        """Note that a move is about to be taken on this page. Messages that show already are no answer to it."""
        self._shown_before, self._announced = messages_on(page), []
        self._is_decisive = index >= self.last_action or any(
            write.write.is_required for write in self.plan.moves[index].writes
        )

    def note_announcements(self, messages: Iterable[Message]) -> None:
        self._announced += messages

    def error_on(self, page: PageIndex) -> str:
        """Say which write the site has refused, or which error the page tells of. Return "" if there is none."""
        if self.ledger and (failure := self.ledger.failure()):
            return failure
        return next((f'the page said "{message.text[:200]}"' for message in self._errors(page)), "")

    def may_be_resetting(self, page: PageIndex) -> bool:
        """Tell whether the page's only errors are at its fields, as a form's are while it is being reset."""
        return {message.is_at_a_field for message in self._errors(page)} == {True}

    def _errors(self, page: PageIndex) -> Iterator[Message]:
        live = [*messages_on(page), *self._announced]
        for message, is_error in (
            new_messages(live, (*self._recorded_messages, *self._shown_before), page, self._values) if live else ()
        ):
            # A recorder that watched for alerts would have noted one that tells of success.
            is_unheard_of = message.is_alert and self.plan.workflow.knows_writes
            if (is_error and message.is_alert) or (self._is_decisive and (is_error or is_unheard_of)):
                yield message

    def ending_problem(self, page: PageIndex) -> str:
        """Say why the page does not show that the task has ended as recorded. Return "" if it does."""
        ending, has_written = self.plan.ending, bool(self.ledger) and self.plan.workflow.has_writes
        return (ending and ending.problem(page, self.plan.substitution, has_written=has_written)) or ""

    def awaited_message(self, page: PageIndex) -> str:
        """Return the last message that followed the demonstration's last action, if nothing like it has come yet."""
        outcomes = (move.step.recorded.outcome for move in self.plan.moves[self.last_action :])
        expected = [
            Message.of(announcement) for outcome in outcomes if outcome for announcement in outcome.announcements
        ][-1:]
        missing = new_messages(expected, (*messages_on(page), *self._announced), page, self._values)
        return next((self.plan.substitution(message.text) for message, _ in missing), "")

    @cached_property
    def last_action(self) -> int:
        """The index of the last move that does something by itself."""
        moves = enumerate(self.plan.moves)
        return max((index for index, move in moves if move.op not in (DONE, SCROLL, *ANSWERS_TO_DIALOGS)), default=0)

    @cached_property
    def _recorded_messages(self) -> list[Message]:
        outcomes = filter(None, (step.outcome for step in self.plan.workflow.episode.steps))
        announced = (Message.of(announcement) for outcome in outcomes for announcement in outcome.announcements)
        return list(
            dict.fromkeys((*announced, *(message for page in self.plan.pages for message in messages_on(page))))
        )

    @cached_property
    def _values(self) -> list[str]:
        return [
            item
            for value in (*self.plan.workflow.examples.values(), *self.plan.inputs.values())
            for item in items_of(value)
        ]

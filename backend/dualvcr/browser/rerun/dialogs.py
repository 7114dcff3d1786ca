"""Answering dialogs as the recording did. They open in the middle of an action, so the answers wait beforehand."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable
from contextlib import suppress

from playwright.sync_api import Dialog, Error

from dualvcr.browser.rerun.results import Status
from dualvcr_replay.locate.synonyms import Relation, compare_names
from dualvcr_replay.sample.model import MASK
from dualvcr_replay.text.words import comparable, has_phrase
from dualvcr_replay.workflow.plan import Move
from dualvcr_replay.workflow.substitution import Substitution


class DialogAnswers:
    def __init__(self, substitute: Substitution) -> None:
        self.outcomes: deque[tuple[Status, str]] = deque()
        """One for each expected dialog that has opened."""
        self.unexpected: list[str] = []
        """The questions that the recording has no answer to. They were dismissed."""
        self._substitute = substitute
        self._due: deque[Move] = deque()

    def expect(self, moves: Iterable[Move]) -> None:
        self._due = deque(moves)

    def answer(self, dialog: Dialog) -> None:
        with suppress(Error):  # The page may have gone.
            if dialog.type == "beforeunload":
                dialog.accept()
            elif self._due:
                self.outcomes.append(self._answer_as(self._due.popleft(), dialog))
            else:
                self.unexpected += [dialog.message] * (dialog.type != "alert")
                dialog.dismiss()

    def _answer_as(self, move: Move, dialog: Dialog) -> tuple[Status, str]:
        """Answer a dialog. OK is pressed only for the recorded question: "Delete Bob?" is not "Delete Ann?"."""
        expected = self._substitute(move.step.recorded.message)
        is_other_record = any(
            not has_phrase(dialog.message, swap.new) for swap in self._substitute.changes_in(move.step.recorded.message)
        )
        is_same = comparable(expected) == comparable(dialog.message)
        is_harmless = dialog.type == "alert" or move.op == "DISMISS"
        is_alike = compare_names(expected, dialog.message) in (Relation.SAME, Relation.OVERLAPPING)
        may_answer = is_same or is_harmless or (is_alike and not is_other_record)
        if may_answer and move.op == "ACCEPT":
            dialog.accept(move.value)
        else:
            dialog.dismiss()
        says = f'the dialog says "{dialog.message[:200]}"'
        if may_answer:
            return ("same", "") if is_same else ("healed", says)
        if MASK in expected:
            return "failed", "a mask hides part of the recorded question, so the dialog was dismissed; record it again"
        return "failed", f"{says}, so it was dismissed"

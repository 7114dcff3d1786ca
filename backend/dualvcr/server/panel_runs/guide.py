"""Deciding what the extension does next on a live page. Nothing is kept between two decisions."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from urllib.parse import urlsplit

from dualvcr.browser.guard.sites import site_of
from dualvcr.browser.rerun.locating import LiveAction, action_on_created_record, live_action
from dualvcr.models.memory.finding import press_before
from dualvcr.server.panel_runs.progress import Progress
from dualvcr.server.panel_runs.writes import ledger_of, write_warning
from dualvcr.server.protocol import Attempt, Instruction, Suggestion
from dualvcr_replay.dom.index import PageIndex
from dualvcr_replay.episode.episode import Step
from dualvcr_replay.episode.operations import ANSWERS_TO_DIALOGS, CLICK, DONE, SCROLL, SELECT, TYPE
from dualvcr_replay.locate.strict import NoMatchError
from dualvcr_replay.sample.model import MASK, Action, Origin
from dualvcr_replay.text.words import comparable
from dualvcr_replay.workflow.created import RunHistory
from dualvcr_replay.workflow.describing import evidence_of, output_text
from dualvcr_replay.workflow.effects import Effect
from dualvcr_replay.workflow.messages import Message
from dualvcr_replay.workflow.model import OutputValue
from dualvcr_replay.workflow.outputs import ANSWER, has_recorded_layout
from dualvcr_replay.workflow.plan import Move, Plan
from dualvcr_replay.workflow.verification import Verifier

_SECONDS_FOR_DATA = 6
_SECONDS_FOR_AN_EFFECT = 1.5
"""How long a page that has not changed as the recorded one did is given, before it is taken as it stands."""
_LEAST_SHARE_OF_EFFECT = 0.5
_MOST_PRESSES_ON_THE_WAY = 30


@dataclass(frozen=True)
class Guide:
    plan: Plan
    progress: Progress
    attempts: Sequence[Attempt]
    page: PageIndex
    seconds: float
    """Since the last action."""
    page_before: Callable[[Step], PageIndex | None]
    """Loads the page of one of the recording's steps."""

    def instruction(self) -> Instruction:
        """Return the move that is due, or why there is none: something is awaited, in doubt, failed or all done."""
        if error := self._error():
            may_pass = self._verifier.may_be_resetting(self.page)
            return Instruction(kind="wait" if may_pass else "failed", reason=error, is_failure=may_pass)
        if awaited := next(self._awaited_writes(), ""):
            return Instruction(kind="wait", reason=awaited, is_failure=True)
        site = site_of(self.page.snapshot.url)
        if site not in {site_of(page.snapshot.url) for page in self.plan.pages}:
            return Instruction(kind="stop", reason=f"the workflow was not recorded on {site or 'this page'}")
        for index in (*self._unfilled_fields(), *range(self._first_move(), len(self.plan.moves))):
            if instruction := self._instruction_for(index):
                return instruction
        return self._ending()

    @cached_property
    def _verifier(self) -> Verifier:
        """The verifier, having been told of the recording's writes and of what followed its last move."""
        plan, progress = self.plan, self.progress
        verifier = Verifier(plan, ledger_of(plan, progress) if plan.workflow.knows_writes else None)
        if progress.taken:
            last = progress.timeline[-1][1]
            verifier.begin(progress.reached - 1, self.page_before(last) or self.page)
            verifier.note_announcements(map(Message.of, last.outcome.announcements if last.outcome else ()))
        return verifier

    def _error(self) -> str:
        return self._verifier.error_on(self.page) if self.progress.taken else ""

    def _awaited_writes(self) -> Iterator[str]:
        """Say of each write that the moves so far should have sent why it does not count yet."""
        ledger, moves, progress = self._verifier.ledger, self.plan.moves, self.progress
        if not ledger:
            return
        is_due = False
        for index, move in enumerate(moves):
            if move.op not in ANSWERS_TO_DIALOGS:  # A dialog's writes are due with the move that opens it.
                was_left_out = index in progress.passed_over and not (move.step.is_optional or move.step.state)
                is_due = index in progress.taken or (was_left_out and index >= self.plan.workflow.sign_in_length)
            for write in ledger.awaited(index) if is_due else ():
                called = f"{write.method} {urlsplit(write.url).path}"
                if refusal := next(ledger.refusals(index), None):
                    yield f"{called} was not sent as recorded: {refusal[1]}"
                elif write.status or not ledger.is_under_way(index):
                    yield f"the site did not get or answer {called}"

    def _first_move(self) -> int:
        """Return the index of the first move to consider. A person's own browser is often signed in already."""
        reached, after = self.progress.reached, self.plan.workflow.sign_in_length
        is_signed_in = not reached and after and not self._is_on_page(0) and self._is_on_page(after)
        return after if is_signed_in else reached

    def _unfilled_fields(self) -> Iterator[int]:
        """Yield the moves that the person has passed over, and whose fields are on the page without their values."""
        for index in sorted(self.progress.passed_over):
            move = self.plan.moves[index]
            with suppress(NoMatchError):
                if (move.op in (TYPE, SELECT) or "checked" in move.step.state) and (action := self._find(move).action):
                    held = self.page.nodes[int(str(action.element))].value or ""
                    is_filled = bool(held) if MASK in move.value else comparable(held) == comparable(move.value)
                    yield from [] if is_filled and move.op == TYPE else [index]

    def _instruction_for(self, index: int) -> Instruction | None:
        """Return what to do about a move, or None if it is not needed."""
        move = self.plan.moves[index]
        # The page could not have been read if a dialog were open.
        if move.op in (DONE, *ANSWERS_TO_DIALOGS) or (move.op == SCROLL and self._is_on_page(index + 1)):
            return None
        if any(attempt.move == index for attempt in self.attempts):
            return self._about(index, "wait", "it may have been done already, so it is not tried again")
        if self._is_early(index):
            return self._about(index, "wait", "the page has not changed as the recorded one did")
        if reason := _why_left_to_the_person(move):
            return self._about(index, "stop", reason)
        try:
            found = self._find(move)
        except NoMatchError as error:
            if move.step.is_optional and (self._has_waited or self._is_on_page(index + 1)):
                return None
            return (not error.contenders and self._press_before(index, None)) or self._about(index, "wait", str(error))
        if not found.action:
            return None
        if found.has_unknown_name:
            return self._about(index, "stop", f"{move.target} has another name now, and may do something else")
        element = found.action.element
        return (element and self._press_before(index, int(element))) or Instruction(
            kind="perform",
            move=index,
            suggestion=self._suggestion(found.action, move),
            warning=write_warning(self.plan, index),
        )

    @property
    def _has_waited(self) -> bool:
        return self.seconds >= _SECONDS_FOR_AN_EFFECT

    def _is_early(self, index: int) -> bool:
        """Tell whether the page may still be answering the last move, as a list does while it is being searched."""
        if self._has_waited or not self.progress.taken:
            return False
        before, after = self.plan.moves[self.progress.reached - 1].page, self.plan.moves[index].page
        effect = Effect.between(before, after).substituted(self.plan.substitution) if before and after else Effect()
        # Which of a list's rows is the first, or is new, shows only when the list is complete.
        step = self.plan.moves[index].step
        return effect.share_seen(self.page) < _LEAST_SHARE_OF_EFFECT or bool(step.position or step.created)

    def _find(self, move: Move) -> LiveAction:
        if not move.step.created:
            return live_action(move, self.page)
        history = RunHistory()
        for index, step in self.progress.taken.items():
            if page := self.page_before(step):
                history.note(self.plan.moves[index].step.number, page)
        return action_on_created_record(move, self.page, self.plan, history)

    def _is_on_page(self, index: int) -> bool:
        with suppress(NoMatchError):
            return all(self._find(move) for move in self.plan.moves[index : index + 1])
        return False

    def _press_before(self, index: int, element: int | None) -> Instruction | None:
        """Return the press on an overlay's Close, a calendar's arrow or a pager that a move needs first, or None."""
        move = self.plan.moves[index]
        presses = sum(attempt.move is None for attempt in self.attempts[-_MOST_PRESSES_ON_THE_WAY:])
        may_still_come = element is None and not move.day and not self._has_waited
        if may_still_come or presses == _MOST_PRESSES_ON_THE_WAY:
            return None
        if (control := press_before(move, self.page, element)) is None:
            return None
        return Instruction(kind="perform", suggestion=self._suggestion(Action(str(control), CLICK), move))

    def _ending(self) -> Instruction:
        """Verify the last page, and read the outputs."""
        plan, verifier = self.plan, self._verifier
        problem = verifier.ending_problem(self.page)
        is_patient = not (plan.workflow.has_writes and self._has_waited)
        if not problem and is_patient and (message := verifier.awaited_message(self.page)):
            problem = f'the page did not say "{message[:120]}"'
        if problem:
            return Instruction(kind="wait", reason=f"it ended otherwise: {problem}", is_failure=True)
        if not (plan.ending or plan.workflow.has_writes):
            return Instruction(kind="stop", reason="every step is done, but the demonstration has no ending to check")
        # A late error, or a value that is still loading, would be missed if no write has been answered.
        due = (output for output in plan.workflow.outputs if output.step == plan.moves[-1].step.number)
        lacks_parts = self.seconds < _SECONDS_FOR_DATA and not all(has_recorded_layout(one, self.page) for one in due)
        if lacks_parts or (not self._has_waited and (plan.workflow.outputs or not plan.workflow.has_writes)):
            return Instruction(kind="wait", reason="the page may still change")
        pages = {plan.moves[index].step.number: step for index, step in self.progress.taken.items()}
        outputs: dict[str, OutputValue | None] = {}
        for number in dict.fromkeys(output.step for output in plan.workflow.outputs):
            outputs |= plan.read_outputs(number, (number in pages and self.page_before(pages[number])) or self.page)
        if missing := next((name for name, value in outputs.items() if value is None), None):
            return Instruction(kind="wait", reason=f"the place of the {missing} is not on the page", is_failure=True)
        return Instruction(
            kind="done",
            reason="its writes succeeded, and the page ended as recorded"
            if plan.workflow.has_writes
            else evidence_of(plan.workflow),
            suggestion=self._suggestion(Action(None, DONE, output_text(outputs.get(ANSWER) or "")), plan.moves[-1]),
            outputs=outputs,
        )

    def _about(self, index: int, kind: str, reason: str) -> Instruction:
        line = self.plan.moves[index].line
        return Instruction.model_validate({"kind": kind, "move": index, "reason": reason, "step": line})

    def _suggestion(self, action: Action, move: Move) -> Suggestion:
        episode = self.plan.workflow.episode
        element = None if action.element is None else self._drawn(int(action.element))
        return Suggestion(
            backend_node_id=None if element is None else str(element),
            text="" if element is None else self.page.name(element),
            op=action.op,
            value=action.value,
            score=1,
            destination=action.destination,
            modifiers=action.modifiers,
            button=action.button,
            click_count=action.click_count,
            origin=Origin(episode.id, episode.task, move.step.number),
        )

    def _drawn(self, element: int) -> int:
        """Return the element, or its label if the page hides it, as it does a tick box that it draws by itself."""
        return next(filter(self.page.box, (element, *self.page.names.labellers(element))), element)


def _why_left_to_the_person(move: Move) -> str:
    """Say why an extension cannot perform a move, or return ""."""
    if move.op == "UPLOAD":
        return "only you can choose a file"
    if MASK in move.value and move.op != TYPE:
        return "it takes a secret, which only you can enter"
    node = move.target.page.nodes[move.target.element] if move.target else None
    is_aimed = node is None or node.tag == "canvas" or node.attributes.get("type") == "range"
    return "it presses a certain point, which only you can do" if move.op in (CLICK, "DRAG") and is_aimed else ""

"""Which moves of a plan a recording has taken, whether the extension performed them or the person did."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from dualvcr.models.memory.pages import name_key
from dualvcr.server.protocol import WORKFLOW_MODEL, Attempt
from dualvcr_replay.episode.episode import Step
from dualvcr_replay.episode.operations import DONE, SCROLL, SELECT, TYPE, as_in_mind2web
from dualvcr_replay.sample.model import MASK
from dualvcr_replay.text.words import comparable
from dualvcr_replay.workflow.plan import Move
from dualvcr_replay.workflow.writes import field_key


@dataclass
class Progress:
    taken: dict[int, Step] = field(default_factory=dict)
    """The step that took each move, by the move's index."""
    passed_over: set[int] = field(default_factory=set)
    """The moves that the person has left out by taking a later one."""
    timeline: list[tuple[int, Step]] = field(default_factory=list)
    """Every step, with the index of the furthest move that had been taken by then, or 0."""

    @property
    def reached(self) -> int:
        """The index after that of the furthest move that has been taken."""
        return max(self.taken, default=-1) + 1


def progress_of(moves: Sequence[Move], steps: Sequence[Step], attempts: Sequence[Attempt]) -> Progress:
    """Match a recording's steps with moves, and return the result.

    The extension's own steps are told by the times of its attempts, and the person's by what they did.
    """
    progress = Progress()
    for step in steps:
        if step.assistance and step.assistance.model == WORKFLOW_MODEL and step.assistance.feedback != "ignored":
            index = next((attempt.move for attempt in reversed(attempts) if attempt.at <= (step.at or 0)), None)
        elif (index := _move_taken_by_hand(step, moves, progress)) is not None:
            progress.passed_over.update(range(progress.reached, index))
        if index is not None and index < len(moves):
            progress.taken[index] = step
            progress.passed_over.discard(index)
        progress.timeline.append((max(progress.reached - 1, 0), step))
    return progress


def _move_taken_by_hand(step: Step, moves: Sequence[Move], progress: Progress) -> int | None:
    """Return the index of the move that a step is like, or whose write it has sent in another way, as by Enter."""
    ahead = range(progress.reached, len(moves))
    alike = (index for index in (*sorted(progress.passed_over), *ahead) if _is_like(step, moves[index]))
    next_writing = [index for index in ahead if _required_endpoints(moves[index])][:1]
    sent = {(request.method, field_key(request.url)) for request in (step.outcome.requests if step.outcome else ())}
    return next(alike, next((index for index in next_writing if sent & _required_endpoints(moves[index])), None))


def _is_like(step: Step, move: Move) -> bool:
    action, recorded = step.past_action, move.step.recorded.past_action
    if action.op in (SCROLL, DONE) or as_in_mind2web(action.op) != as_in_mind2web(move.op):
        return False
    name = str(move.day.day) if move.day else move.substitution(recorded.name)
    has_value = move.op in (TYPE, SELECT, "PRESS", "GOTO") and MASK not in move.value
    return name_key(action.name) == name_key(name) and (
        not has_value or comparable(action.value) == comparable(move.value)
    )


def _required_endpoints(move: Move) -> set[tuple[str, str]]:
    return {(write.request.method, field_key(write.request.url)) for write in move.step.writes if write.is_required}

"""Whether a workflow may change its site, and with which moves. Signing in is no such change."""

from __future__ import annotations

from itertools import takewhile

from dualvcr_replay.episode.operations import ANSWERS_TO_DIALOGS
from dualvcr_replay.workflow.model import Workflow, WorkflowStep
from dualvcr_replay.workflow.plan import Plan
from dualvcr_replay.workflow.requests import Request


def is_read_only(workflow: Workflow) -> bool:
    """Tell whether the demonstration was seen to send no write, and was there to fetch something.

    One that neither wrote nor fetched has probably written in a way that is not recorded, as over a websocket.
    """
    steps = workflow.steps[workflow.sign_in_length :]
    has_downloads = any(step.recorded.outcome and step.recorded.outcome.downloads for step in steps)
    may_write = any(step.writes or _is_deletion(step) for step in steps)
    return workflow.knows_writes and not may_write and bool(workflow.outputs or has_downloads)


def has_visible_writes(workflow: Workflow) -> bool:
    """Tell whether it changes its site by requests that the guard sees, so that a run knows if it has sent any."""
    steps = workflow.steps[workflow.sign_in_length :]
    return any(write.is_required for step in steps for write in step.writes)


def writing_moves(plan: Plan) -> set[int]:
    """Return the indices of the moves that may change the site. Where its writes are unknown, any move may."""
    workflow, moves = plan.workflow, plan.moves
    indices = range(workflow.sign_in_length, len(moves))
    if not has_visible_writes(workflow):
        return set() if is_read_only(workflow) else set(indices)

    def with_dialogs(index: int) -> list[WorkflowStep]:
        answers = takewhile(lambda move: move.op in ANSWERS_TO_DIALOGS, moves[index + 1 :])
        return [move.step for move in (moves[index], *answers)]

    return {index for index in indices if any(step.writes for step in with_dialogs(index))}


def _is_deletion(step: WorkflowStep) -> bool:
    """Tell whether a step's control is called a deletion. Some sites delete by GET, which is not recorded."""
    return Request("GET", "", "Document").is_deletion(step.recorded.name)

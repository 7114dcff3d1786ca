"""A route: the steps that a demonstration gives for a new task, exactly by its workflow or loosely by analogy."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from dualvcr.models.memory.demonstrations import Demonstration
from dualvcr.models.memory.rewording import Rewording
from dualvcr_replay.episode.history import PastAction
from dualvcr_replay.episode.operations import DONE
from dualvcr_replay.errors import UserError
from dualvcr_replay.redaction.task_secrets import secret_for, secrets_in
from dualvcr_replay.sample.model import MASK
from dualvcr_replay.workflow.binding import bind
from dualvcr_replay.workflow.plan import Move, Plan, make_plan


@dataclass(frozen=True)
class PlannedStep:
    index: int
    """Of the step that it follows. One past the last for an ending that the demonstration leaves unsaid."""
    action: PastAction
    old_name: str
    rewording: Rewording
    is_value_given: bool
    """Whether the value is from the new task, as against being the demonstration's own."""
    move: Move | None = None
    """Only on the route of a workflow."""


@dataclass(frozen=True)
class Route:
    demonstration: Demonstration
    steps: Sequence[PlannedStep]
    rewording: Rewording
    plan: Plan | None = None
    """Only if the task is bound to the demonstration's workflow."""


def bound_route(demonstration: Demonstration, task: str) -> Route | None:
    """Return the route of the demonstration's workflow, if the task binds to it beyond doubt."""
    with suppress(UserError):
        if (workflow := demonstration.workflow()) and not (binding := bind(workflow, task)).doubts:
            plan = make_plan(binding)
            rewording = Rewording(workflow.template.task, task, plan.substitution)
            steps = [_planned(move, rewording) for move in plan.moves]
            ending = PlannedStep(len(demonstration.outline.steps), PastAction("", "", DONE), "", rewording, True)
            return Route(demonstration, steps if plan.moves[-1].op == DONE else [*steps, ending], rewording, plan)
    return None


def _planned(move: Move, rewording: Rewording) -> PlannedStep:
    recorded = move.step.recorded.past_action
    name = str(move.day.day) if move.day else move.substitution(recorded.name)
    value = (secret_for(secrets_in(rewording.new_task), f"password {name}") or "") if MASK in move.value else move.value
    old_name = "" if name != recorded.name else name
    return PlannedStep(move.step.number - 1, replace(recorded, name=name, value=value), old_name, rewording, True, move)

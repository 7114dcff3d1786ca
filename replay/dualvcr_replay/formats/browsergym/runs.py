"""A run as an episode. A record is `{id, site, task, steps: [{tree, action}]}`, as Go-Browse publishes them."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from dualvcr_replay.dom.names import Naming
from dualvcr_replay.episode.assistance import Text
from dualvcr_replay.episode.episode import Episode, Labeller, Step
from dualvcr_replay.errors import UserError, first_problem
from dualvcr_replay.formats.browsergym.actions import Performed, action_name, parse_action
from dualvcr_replay.formats.browsergym.capture import AccessibilityTreeCapture
from dualvcr_replay.formats.sources import Shard
from dualvcr_replay.limits import MAX_ELEMENTS

_LEFT_OUT = "left_out"
_MOST_LINES = 4 * MAX_ELEMENTS


class _Step(BaseModel):
    tree: str
    action: str


class _Run(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    id: Text = Field(min_length=1)
    site: Text = ""
    task: Text
    labelled_by: Labeller = "model"
    steps: list[_Step]


def episode_of(record: object, _shard: Shard) -> Episode:
    """Convert a run to an episode, and count the actions that become no step. Raise UserError if it is no run."""
    try:
        run = _Run.model_validate(record)
    except ValidationError as error:
        raise UserError(f"not a BrowserGym run ({first_problem(error)})") from error
    steps, left_out = [], Counter[str]()
    for number, step in enumerate(run.steps):
        if step.tree.count("\n") > _MOST_LINES:
            raise UserError(f"the tree of step {number} has more than {_MOST_LINES:,} lines, which is the limit")
        if performed := parse_action(step.action):
            steps.append(_as_step(str(number), AccessibilityTreeCapture(step.tree), performed))
        else:
            left_out[action_name(step.action)] += 1
    details = {"website": run.site, "domain": "", "subdomain": "", **({_LEFT_OUT: dict(left_out)} if left_out else {})}
    return Episode(run.id, run.task, details, steps).relabelled_by(run.labelled_by)


def left_out_of(episode: Episode) -> dict[str, int]:
    """Return how many of a run's actions became no step, by their names."""
    counts = episode.details.get(_LEFT_OUT)
    return {name: count for name, count in counts.items() if isinstance(count, int)} if isinstance(counts, dict) else {}


def _as_step(step_id: str, capture: AccessibilityTreeCapture, performed: Performed) -> Step:
    """Build a step from a tree and an action.

    If the agent named an element that the tree lacks, the step has no target.
    """
    action = performed.action
    element, destination = (
        node_id if node_id and capture.keeps(node_id) else None for node_id in (action.element, action.destination)
    )
    role, name, _ = capture.naming(element) if element else Naming("", "")
    action = replace(action, element=element, destination=destination)
    warnings = ("The source's action was malformed or cut short, and was repaired.",) if performed.is_repaired else ()
    return Step(step_id, capture, action, role, name, distance=performed.distance, warnings=warnings)

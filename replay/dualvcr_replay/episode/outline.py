"""An episode without its pages, which is small enough to keep thousands of at hand."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from dualvcr_replay.episode.episode import Episode
from dualvcr_replay.episode.history import PastAction


class StepOutline(NamedTuple):
    """A step without its page."""

    id: str
    action: PastAction
    is_in_mind2web: bool


@dataclass(frozen=True)
class Outline:
    """An episode's task and actions, without its pages."""

    id: str
    task: str
    steps: tuple[StepOutline, ...]
    annotator: str = ""
    follows: str = ""
    """The id of the episode whose workflow it performed, if any."""
    has_snapshots: bool = False
    """Whether the store has its pages as dualvcr captured them, which a workflow needs."""


def outline_of(episode: Episode) -> Outline:
    """Reduce an episode to its outline."""
    steps = (StepOutline(step.id, step.past_action, step.is_in_mind2web) for step in episode.steps)
    return Outline(episode.id, episode.task, tuple(steps))

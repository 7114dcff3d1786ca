"""An episode without its pages, which is small enough to keep thousands of at hand."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from dualvcr_replay.episode.episode import Episode
from dualvcr_replay.episode.history import PastAction


class StepOutline(NamedTuple):
    id: str
    action: PastAction
    is_in_mind2web: bool


@dataclass(frozen=True)
class Outline:
    id: str
    task: str
    steps: tuple[StepOutline, ...]
    annotator: str = ""


def outline_of(episode: Episode) -> Outline:
    steps = (StepOutline(step.id, step.past_action, step.is_in_mind2web) for step in episode.steps)
    return Outline(episode.id, episode.task, tuple(steps))

"""An episode without its pages, which is small enough to keep thousands of at hand."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import NamedTuple

from dualvcr_replay.episode.episode import Episode
from dualvcr_replay.episode.history import PastAction


class StepOutline(NamedTuple):
    id: str
    action: PastAction
    is_in_mind2web: bool

    @classmethod
    def of(cls, step_id: str, description: str, op: str, value: str, *, is_in_mind2web: bool) -> StepOutline:
        """A source's own line of history may spell the operation and the value otherwise than its label does."""
        named = PastAction.parse(description) or PastAction("", "", op)
        return cls(step_id, replace(named, op=op, value=value), is_in_mind2web)


@dataclass(frozen=True)
class Outline:
    id: str
    task: str
    steps: tuple[StepOutline, ...]
    annotator: str = ""


def outline_of(episode: Episode) -> Outline:
    steps = (
        StepOutline.of(each.id, each.description, each.action.op, each.action.value, is_in_mind2web=each.is_in_mind2web)
        for each in episode.steps
    )
    return Outline(episode.id, episode.task, tuple(steps))

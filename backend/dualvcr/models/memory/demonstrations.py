"""An episode as memory holds it: its outline, and its pages only once they are asked for."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

from dualvcr.models.memory.slots import TaskPattern
from dualvcr.models.page.elements import Element
from dualvcr.models.page.landmarks import Landmark, Landmarks, PageSignature
from dualvcr.models.page.parsed_sample import ParsedSample
from dualvcr_replay.dom.geometry import Point
from dualvcr_replay.episode.episode import Step, step_key, task_wording
from dualvcr_replay.episode.operations import CLICK
from dualvcr_replay.episode.outline import Outline
from dualvcr_replay.redaction.episodes import redact_outline
from dualvcr_replay.sample.model import Sample
from dualvcr_replay.text.stems import stems


class Scene(NamedTuple):
    """What is kept of a step's page."""

    page: PageSignature
    target: Landmark | None
    destination: Landmark | None
    spot: Point | None
    """Where in the target the pressed part lies, in shares of its box, if that part is no candidate itself."""


class Demonstration:
    def __init__(self, outline: Outline, read_step: Callable[[int], Step | None]) -> None:
        self.outline = redact_outline(outline)
        self._read_step = read_step
        self._scenes: dict[int, Scene | None] = {}

    @cached_property
    def pattern(self) -> TaskPattern:
        return TaskPattern(self.outline.task, [step.action for step in self.outline.steps])

    @cached_property
    def terms(self) -> frozenset[str]:
        """The words that say what kind of task it is. The values that were typed do not."""
        own = frozenset(stems(self.outline.task))
        typed = (stems(step.action.value) for step in self.outline.steps if step.is_in_mind2web)
        return own.difference(*typed) or own

    @cached_property
    def wording(self) -> str:
        return task_wording(self.outline.task)

    def gives_away(self, sample: Sample) -> bool:
        """Tell whether the sample is being scored, and this is its own episode or another of the very same task."""
        episode = self.outline.id
        is_own = sample.key.startswith(episode) and any(
            sample.key == step_key(episode, each.id) for each in self.outline.steps
        )
        return is_own or (bool(sample.key) and self.wording == task_wording(sample.task))

    def scene(self, index: int) -> Scene | None:
        """None for a step that has no page."""
        if index not in self._scenes:
            step = self._read_step(index) if index < len(self.outline.steps) else None
            self._scenes[index] = _scene_of(step) if step and step.has_page else None
        return self._scenes[index]


def _scene_of(step: Step) -> Scene:
    parsed = ParsedSample(Sample("", (), step.capture.page(None)))
    landmarks = Landmarks(parsed)

    def element_of(ids: frozenset[str]) -> Element | None:
        """Of the elements that count as the same, the field itself, or else the outermost control."""
        elements = (each for each in parsed.elements if each.id in ids)
        return max(elements, key=lambda each: (each.is_field, each.is_control, each.node.tag != "label"), default=None)

    target, destination = element_of(step.targets()), step.action.destination
    ends_on = element_of(step.capture.targets_for(destination)) if destination else None
    landmark = landmarks.of(target) if target else None
    spot = _spot_in(target, step) if target and landmark and landmark.holds_others else None
    return Scene(landmarks.signature, landmark, landmarks.of(ends_on) if ends_on else None, spot)


def _spot_in(target: Element, step: Step) -> Point | None:
    """Return where the pressed part lies in a candidate such as a card, unless it covers the middle."""
    pressed = step.capture.markup(step.action.element) if step.action.op == CLICK and step.action.element else None
    if not (pressed and pressed.box and target.box) or pressed.box.holds_centre_of(target.box):
        return None
    return target.box.shares_of(pressed.box.centre) if target.box.holds_centre_of(pressed.box) else None

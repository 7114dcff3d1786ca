"""The next action that one demonstration speaks for."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from dualvcr.models.memory.analogy import Analogy, PlannedStep
from dualvcr.models.memory.demonstrations import Scene
from dualvcr.models.memory.progress import Progress, progress_along, shows_change
from dualvcr.models.page.elements import Element
from dualvcr.models.page.landmarks import Found, Landmarks, name_key
from dualvcr_replay.episode.history import PastAction
from dualvcr_replay.episode.operations import (
    ANSWERS_TO_DIALOGS,
    CLICK,
    DONE,
    DRAG,
    ENTER,
    SCROLL,
    SELECT,
    TYPE,
    needs_element,
)
from dualvcr_replay.sample.model import Action, Origin
from dualvcr_replay.text.stems import stems
from dualvcr_replay.text.values import with_digits
from dualvcr_replay.text.words import is_content

# The chance that a step is next, by where it stands from the one that the history has reached.
_AFTER_A_STRAY = 0.8
_FURTHER_ON = 0.4
_LATER_STEPS_LOOKED_AT = 2

_UNDER_ITS_OLD_NAME = 0.3
_NO_LONGER_ASKED_FOR = 0.15
_IN_ANY_ROW = 0.2
_LEAST_KINSHIP = 0.5


class Vote(NamedTuple):
    action: Action
    weight: float
    is_value_given: bool
    progress: Progress


class _Option(NamedTuple):
    step: PlannedStep
    found: Found | None
    chance: float


@dataclass(frozen=True)
class Follower:
    """Follows a demonstration on the present page. Unless it `reads_pages`, it goes by the elements' names alone."""

    analogy: Analogy
    page: Landmarks
    past: Sequence[PastAction]
    reads_pages: bool

    def vote(self) -> Vote | None:
        is_waiting = self.page.parsed.sample.dialog is not None
        plan = [step for step in self.analogy.steps if self._is_in_play(step) and step.action.op != SCROLL]
        progress = progress_along(plan, self.past)
        options = [
            each for each in self._options(plan, progress) if (each.step.action.op in ANSWERS_TO_DIALOGS) == is_waiting
        ]
        best = max(options, key=lambda each: each.chance * self._likeness(each.step) ** 3, default=None)
        best = best or self._scroll(plan, progress)
        if best is None or not (action := self._action(best)):
            return None
        weight = best.chance * (min(best.found.fit / 0.8, 1) if best.found else 1) * self._kinship(best.step)
        weight *= _NO_LONGER_ASKED_FOR if self._is_no_longer_asked_for(best.step) else 1
        return Vote(action, weight, best.step.is_value_given, progress)

    def _is_in_play(self, step: PlannedStep) -> bool:
        steps = self.analogy.demonstration.outline.steps
        return self.page.parsed.sample.actions == "all" or (
            step.index < len(steps) and steps[step.index].is_in_mind2web
        )

    def _options(self, plan: Sequence[PlannedStep], progress: Progress) -> Iterator[_Option]:
        """The steps that could be next on this page: a field that was passed over, or one of those still to come."""
        is_stuck = progress.reached == len(plan) - 1 and plan[-1].action.op == DONE and not self._has_ended(plan)
        for place, step in enumerate(plan[: progress.reached]):
            fills = step.action.op in (TYPE, SELECT) or step.action.role == "checkbox"
            is_taken = place in progress.taken
            if not fills or (is_taken and not is_stuck) or not (found := self._found(step)):
                continue
            # A page that refuses a form may empty a field, as most do with a password.
            is_empty = found.element.is_text_field and not found.element.value
            if is_empty if is_taken else not self._is_done(step, found):
                yield _Option(step, found, 1)
        ahead, further_looks = 0, _LATER_STEPS_LOOKED_AT
        for step in plan[progress.reached :]:
            is_due = ahead <= progress.latest_strays
            if not needs_element(step.action.op):
                if is_due and (step.action.op != DONE or self._has_ended(plan)):
                    yield _Option(step, None, _FURTHER_ON if progress.latest_strays else 1)
            elif is_due or (further_looks and self._by_name(step)):
                further_looks -= not is_due
                if (found := self._found(step)) and self._is_done(step, found):
                    continue
                chance = 1 if ahead == progress.latest_strays else _AFTER_A_STRAY if is_due else _FURTHER_ON
                yield from [_Option(step, found, chance)] if found else ()
            ahead += step.action.op not in ANSWERS_TO_DIALOGS  # The page may not have asked this time.

    def _has_ended(self, plan: Sequence[PlannedStep]) -> bool:
        """Tell whether the page has changed as the demonstration's did at its last action, as far as that is known."""
        actions = [step for step in plan[:-1] if step.action.op not in ANSWERS_TO_DIALOGS]
        scene = self.analogy.demonstration.scene
        if not actions or not (after := scene(plan[-1].index)) or not (before := scene(actions[-1].index)):
            return True
        return shows_change(self.page.signature, before.page, after.page, self.analogy.rewording)

    def _scroll(self, plan: Sequence[PlannedStep], progress: Progress) -> _Option | None:
        """Acting on an element scrolls to it, so a scroll is worth suggesting only while the next one is missing."""
        last = plan[progress.reached - 1].index if progress.reached else -1
        following = (step for step in self.analogy.steps if step.index == last + 1 and self._is_in_play(step))
        return next((_Option(step, None, _FURTHER_ON) for step in following if step.action.op == SCROLL), None)

    def _found(self, step: PlannedStep) -> Found | None:
        scene = self._scene(step.index)
        if not scene or not scene.target:
            return self._by_name(step)
        if found := self.page.find(wanted := step.rewording.landmark(scene.target)):
            return found[0]
        # The task may only have another word for a control. An entry of a list is never taken for another.
        is_entry = scene.target.op == CLICK and not scene.target.has_duplicate and len(scene.target.peer_names) > 1
        if not wanted.name_needs or is_entry:
            return None
        row = replace(step.rewording.landmark(replace(scene.target, names=("", ""))), names=scene.target.names)
        return next((Found(each.element, _UNDER_ITS_OLD_NAME * each.fit) for each in self.page.find(row)), None)

    def _by_name(self, step: PlannedStep) -> Found | None:
        action = step.action
        op = TYPE if action.op == ENTER else action.op if action.op in (TYPE, SELECT) else CLICK
        named = self.page.named(action.name, op)
        if not named:
            return None
        # Without the demonstration's page, nothing says which of several rows is meant.
        rivals = [each for each in named if each.role == named[0].role]
        is_in_a_row = len(rivals) > 2 or next(named[0].node.iterancestors("tr"), None) is not None
        return Found(named[0], _IN_ANY_ROW if is_in_a_row and name_key(action.name) == name_key(step.old_name) else 1)

    def _is_done(self, step: PlannedStep, found: Found) -> bool:
        """Whether the page is already as the step would leave it."""
        element = found.element
        if step.action.op in (TYPE, SELECT):
            return bool(step.action.value) and (element.value or element.chosen) == _value_for(element, step.action)
        scene = self._scene(step.index) if element.is_toggle else None
        return element.is_toggle and element.is_checked != bool(scene and scene.target and scene.target.is_checked)

    def _is_no_longer_asked_for(self, step: PlannedStep) -> bool:
        """Whether the old task had words of the element's name, and the new one has none."""
        old_task, new_task = step.rewording.old_task, step.rewording.new_task
        was_named = any(map(is_content, set(stems(step.old_name)) & set(stems(old_task))))
        return was_named and not any(map(is_content, set(stems(step.action.name)) & set(stems(new_task))))

    def _likeness(self, step: PlannedStep) -> float:
        scene = self._scene(step.index)
        return 0.1 + scene.page.likeness(self.page.signature) if scene else 0.8

    def _kinship(self, step: PlannedStep) -> float:
        """1 if the demonstration's page is of this site, and less the more it looks like another."""
        scene = self._scene(min(step.index, len(self.analogy.demonstration.outline.steps) - 1))
        return min(scene.page.kinship(self.page.signature) / _LEAST_KINSHIP + 0.1, 1) ** 2 if scene else 1

    def _scene(self, index: int) -> Scene | None:
        return self.analogy.demonstration.scene(index) if self.reads_pages else None

    def _action(self, option: _Option) -> Action | None:
        step, outline = option.step, self.analogy.demonstration.outline
        origin = Origin(outline.id, outline.task, min(step.index + 1, len(outline.steps)))
        if option.found is None:
            ends_too_soon = step.action.op == DONE and step.index > 0 and not self.past
            return None if ends_too_soon else Action(None, step.action.op, step.action.value, origin=origin)
        element = option.found.element
        action = Action(element.id, step.action.op, _value_for(element, step.action), origin=origin)
        scene = self._scene(step.index)
        if scene and scene.spot and element.box and name_key(step.action.name) == name_key(step.old_name):
            return replace(action, point=element.box.at_shares(scene.spot))
        if action.op != DRAG:
            return action
        ends = self.page.find(step.rewording.landmark(scene.destination)) if scene and scene.destination else []
        return replace(action, destination=ends[0].element.id) if ends else None


def _value_for(element: Element, action: PastAction) -> str:
    """For a list, the option that says the value best."""
    if action.op != SELECT or action.value in element.options or not element.options:
        return action.value
    wanted = {*stems(action.value), *stems(with_digits(action.value))}
    overlaps = {
        option: len(wanted.intersection(stems(option))) / (len(wanted.union(stems(option))) or 1)
        for option in element.options
    }
    best = max(overlaps, key=overlaps.__getitem__)
    return best if overlaps[best] else ""

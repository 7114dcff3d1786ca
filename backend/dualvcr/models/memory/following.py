"""The next action that one demonstration speaks for."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from dualvcr.models.memory.demonstrations import Scene
from dualvcr.models.memory.finding import Finder, Found
from dualvcr.models.memory.pages import LivePage
from dualvcr.models.memory.progress import Progress, progress_along, shows_change
from dualvcr.models.memory.routes import PlannedStep, Route
from dualvcr.models.page.elements import Element
from dualvcr_replay.episode.history import PastAction
from dualvcr_replay.episode.operations import ANSWERS_TO_DIALOGS, CLICK, DONE, DRAG, SCROLL, SELECT, TYPE, needs_element
from dualvcr_replay.sample.model import Action, Origin
from dualvcr_replay.text.values import with_digits
from dualvcr_replay.text.words import is_content, word_stems
from dualvcr_replay.workflow.describing import output_text
from dualvcr_replay.workflow.outputs import ANSWER
from dualvcr_replay.workflow.states import is_in_state
from dualvcr_replay.workflow.verification import Verifier

# The probability that a step is next, by where it stands from the one that the history has reached.
_AFTER_A_DETOUR = 0.8
_FURTHER_ON = 0.4
_LATER_STEPS_LOOKED_AT = 2
_EARLIER_STEPS_LOOKED_AT = 20

_NO_LONGER_ASKED_FOR = 0.15
_SCORE_OF_A_GOOD_MATCH = 0.8
_LEAST_SITE_SIMILARITY = 0.5


class Vote(NamedTuple):
    action: Action
    weight: float
    is_value_given: bool
    progress: Progress
    is_certain: bool
    """Whether it is the step that is due in a workflow to which the task is bound."""


class _Option(NamedTuple):
    step: PlannedStep
    found: Found | None
    probability: float


@dataclass(frozen=True)
class Follower:
    """Follows a route on the present page. Unless it `reads_pages`, it goes by the elements' names alone."""

    route: Route
    page: LivePage
    past: Sequence[PastAction]
    reads_pages: bool

    def vote(self) -> Vote | None:
        """Return the vote for the step that is most likely next, or None if none fits the page."""
        is_waiting = self.page.parsed.sample.dialog is not None
        steps = [step for step in self.route.steps if self._is_in_play(step) and step.action.op != SCROLL]
        progress = progress_along(steps, self.past)
        options = [
            option
            for option in self._options(steps, progress)
            if (option.step.action.op in ANSWERS_TO_DIALOGS) == is_waiting
        ]
        best = max(
            options, key=lambda option: option.probability * self._view_similarity(option.step) ** 3, default=None
        )
        best = best or self._scroll(steps, progress)
        if best is None or not (action := self._action(best)):
            return None
        site_similarity = self._site_similarity(best.step)
        weight = (
            best.probability
            * (min(best.found.score / _SCORE_OF_A_GOOD_MATCH, 1) if best.found else 1)
            * site_similarity
        )
        weight *= _NO_LONGER_ASKED_FOR if self._is_no_longer_asked_for(best.step) else 1
        is_certain = self.route.plan is not None and best.probability >= _AFTER_A_DETOUR and site_similarity == 1
        return Vote(action, weight, best.step.is_value_given, progress, is_certain)

    @cached_property
    def _finder(self) -> Finder:
        return Finder(self.page)

    def _is_in_play(self, step: PlannedStep) -> bool:
        steps = self.route.demonstration.outline.steps
        return self.page.parsed.sample.actions == "all" or (
            step.index < len(steps) and steps[step.index].is_in_mind2web
        )

    def _options(self, steps: Sequence[PlannedStep], progress: Progress) -> Iterator[_Option]:
        """Yield the steps that could be next on this page: a field that was passed over, or a later step."""
        yield from self._unfilled_fields(steps, progress)
        ahead, further_looks = 0, _LATER_STEPS_LOOKED_AT
        for step in steps[progress.reached :]:
            is_due = ahead <= progress.latest_detours
            if not needs_element(step.action.op):
                if is_due and (step.action.op != DONE or self._has_ended(steps)):
                    yield _Option(step, None, _FURTHER_ON if progress.latest_detours and not self.route.plan else 1)
            elif is_due or (further_looks and self._finder.by_name(step)):
                further_looks -= not is_due
                found = self._find(step)
                if self._is_done(step, found) if found else step.move and step.move.step.is_optional:
                    continue
                found = (step.move and not ahead and self._finder.way_to(step.move, found)) or found
                # Turning a list's page is a detour that stands in for no step.
                is_next = ahead == (0 if step.move and found else progress.latest_detours)
                yield from (
                    [_Option(step, found, 1 if is_next else _AFTER_A_DETOUR if is_due else _FURTHER_ON)]
                    if found
                    else ()
                )
            ahead += step.action.op not in ANSWERS_TO_DIALOGS  # The page may not have asked this time.

    def _unfilled_fields(self, steps: Sequence[PlannedStep], progress: Progress) -> Iterator[_Option]:
        is_stuck = progress.reached == len(steps) - 1 and steps[-1].action.op == DONE and not self._has_ended(steps)
        for index in range(max(progress.reached - _EARLIER_STEPS_LOOKED_AT, 0), progress.reached):
            step, is_taken = steps[index], index in progress.taken
            fills = step.action.op in (TYPE, SELECT) or step.action.role == "checkbox"
            if not fills or (is_taken and not is_stuck) or not (found := self._find(step)):
                continue
            # A page that refuses a form may empty a field, as most do with a password.
            is_empty = found.element.is_text_field and not found.element.value
            if is_empty if is_taken else not self._is_done(step, found):
                yield _Option(step, found, 1)

    def _has_ended(self, steps: Sequence[PlannedStep]) -> bool:
        """Tell whether the page has changed as the demonstration's did at its last action, as far as that is known."""
        if plan := self.route.plan:
            verifier = Verifier(plan)
            if verifier.error_on(self.page.index) or verifier.ending_problem(self.page.index):
                return False
        actions = [step for step in steps[:-1] if step.action.op not in ANSWERS_TO_DIALOGS]
        scene = self.route.demonstration.scene
        if not actions or not (after := scene(steps[-1].index)) or not (before := scene(actions[-1].index)):
            return True
        return shows_change(self.page.signature, before.page, after.page, self.route.rewording)

    def _scroll(self, steps: Sequence[PlannedStep], progress: Progress) -> _Option | None:
        """Suggest the demonstration's scroll while the next element is missing. Acting on one scrolls to it anyway."""
        last = steps[progress.reached - 1].index if progress.reached else -1
        following = (step for step in self.route.steps if step.index == last + 1 and self._is_in_play(step))
        return next((_Option(step, None, _FURTHER_ON) for step in following if step.action.op == SCROLL), None)

    def _find(self, step: PlannedStep) -> Found | None:
        return self._finder.find(step, None if step.move else self._scene(step.index))

    def _is_done(self, step: PlannedStep, found: Found) -> bool:
        """Tell whether the page is already as the step would leave it."""
        element = found.element
        if step.action.op in (TYPE, SELECT):
            return bool(step.action.value) and (element.value or element.chosen) == _value_for(element, step.action)
        if step.move:
            return is_in_state(self.page.index, found.node, step.move.step.state)
        target = (scene := self._scene(step.index) if element.is_toggle else None) and scene.target
        return element.is_toggle and element.is_checked != bool(target and target.page.nodes[target.element].checked)

    def _is_no_longer_asked_for(self, step: PlannedStep) -> bool:
        """Tell whether a loosely related task lacks the words of the element's name that the old task had."""
        old_task, new_task = step.rewording.old_task, step.rewording.new_task
        was_named = not step.move and any(map(is_content, set(word_stems(step.old_name)) & set(word_stems(old_task))))
        return was_named and not any(map(is_content, set(word_stems(step.action.name)) & set(word_stems(new_task))))

    def _view_similarity(self, step: PlannedStep) -> float:
        scene = self._scene(step.index)
        return 0.1 + scene.page.view_similarity(self.page.signature) if scene else 0.8

    def _site_similarity(self, step: PlannedStep) -> float:
        """Return 1 if the demonstration's page is of this site, and less the more it looks like another."""
        scene = self._scene(min(step.index, len(self.route.demonstration.outline.steps) - 1))
        return (
            min(scene.page.site_similarity(self.page.signature) / _LEAST_SITE_SIMILARITY + 0.1, 1) ** 2 if scene else 1
        )

    def _scene(self, index: int) -> Scene | None:
        return self.route.demonstration.scene(index) if self.reads_pages else None

    def _action(self, option: _Option) -> Action | None:
        step, found, outline = option.step, option.found, self.route.demonstration.outline
        origin = Origin(outline.id, outline.task, min(step.index + 1, len(outline.steps)))
        if found is None:
            ends_too_soon = step.action.op == DONE and step.index > 0 and not self.past
            return (
                None
                if ends_too_soon
                else Action(None, step.action.op, self._answer(step) or step.action.value, origin=origin)
            )
        if found.is_on_the_way:
            return Action(found.element.id, CLICK, origin=origin)
        action = Action(found.element.id, step.action.op, _value_for(found.element, step.action), origin=origin)
        if step.move:
            recorded = step.move.step.recorded.action
            action = replace(
                action, modifiers=recorded.modifiers, button=recorded.button, click_count=recorded.click_count
            )
        if action.op == DRAG:
            end = self._finder.destination(step, self._scene(step.index))
            return end and replace(action, destination=end.element.id)
        # A part of a candidate, such as the picture of a card, is pressed by its point.
        part, whole = self.page.index.box(found.node), found.element.box
        is_part = (
            action.op == CLICK and part and whole and whole.holds_centre_of(part) and not part.holds_centre_of(whole)
        )
        return replace(action, point=part.centre) if part and is_part else action

    def _answer(self, step: PlannedStep) -> str:
        plan = self.route.plan
        outputs = plan.read_outputs(step.index + 1, self.page.index) if plan and step.action.op == DONE else {}
        return output_text(outputs.get(ANSWER) or "")


def _value_for(element: Element, action: PastAction) -> str:
    """Return the action's value, or for a list the option that says it best."""
    if action.op != SELECT or action.value in element.options or not element.options:
        return action.value
    wanted = {*word_stems(action.value), *word_stems(with_digits(action.value))}
    overlaps = {
        option: len(wanted.intersection(word_stems(option))) / (len(wanted.union(word_stems(option))) or 1)
        for option in element.options
    }
    best = max(overlaps, key=overlaps.__getitem__)
    return best if overlaps[best] else ""

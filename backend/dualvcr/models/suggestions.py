"""From the best-ranked elements to the actions that are suggested."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate, islice
from typing import Protocol

from dualvcr.models.page.elements import Element
from dualvcr.models.page.parsed_sample import ParsedSample
from dualvcr.models.page.values import likely_values
from dualvcr.models.stages import SUGGESTIONS, Decision, RankedStep
from dualvcr_replay.episode.operations import CLICK, ENTER, TYPE
from dualvcr_replay.sample.model import Action

_MOST_MERGED = 50


class ValueReader(Protocol):
    """Chooses the operation and the value for elements that are already ranked."""

    def actions_on(self, parsed: ParsedSample, elements: Sequence[Element]) -> list[Action | None]:
        """Return what to do with each element, or None to leave that to the rules."""
        ...


class BestRankedPredictor:
    """Acts on the best-ranked element as its kind suggests, unless a reader knows better."""

    def __init__(self, reader: ValueReader | None = None) -> None:
        self._reader = reader

    def decide(self, steps: Sequence[RankedStep]) -> list[Decision]:
        """Return for each step the action on its best-ranked element, with the further suggestions."""
        return [Decision(actions[0], actions) for actions in map(self.suggestions, steps)]

    def suggestions(self, step: RankedStep) -> list[Action]:
        """Return the best actions. Elements that do the same thing make one, with the sum of their probabilities."""
        groups = _best_groups(step)
        actions = self._actions_on(step.parsed, [max(group, key=_is_field_itself) for group in groups])
        # Merging must not put a later suggestion's score above an earlier one's.
        scores = accumulate((min(sum(step.top[element] for element in group), 1.0) for group in groups), min)
        return [replace(action, score=score) for action, score in zip(actions, scores, strict=True)]

    def action_on(self, parsed: ParsedSample, element: Element) -> Action:
        """Return what to do with this element."""
        return self._actions_on(parsed, [element])[0]

    def _actions_on(self, parsed: ParsedSample, elements: Sequence[Element]) -> list[Action]:
        read = self._reader.actions_on(parsed, elements) if self._reader else [None] * len(elements)
        return [
            _enter_after_typing(action or _usual_action(parsed, element), parsed, element)
            for action, element in zip(read, elements, strict=True)
        ]


def decision_for(action: Action, step: RankedStep) -> Decision:
    """Return the decision of a predictor that names one action. The further suggestions are the ranker's next best."""
    chosen = step.parsed.by_id[str(action.element)]
    action = replace(_enter_after_typing(action, step.parsed, chosen), score=step.top.get(chosen, 0))
    others = [other for other in BestRankedPredictor().suggestions(step) if other.element != action.element]
    return Decision(action, [action, *others][:SUGGESTIONS])


def _usual_action(parsed: ParsedSample, element: Element) -> Action:
    return Action(element.id, element.op, next(iter(likely_values(parsed, element)), "") if element.is_field else "")


def _enter_after_typing(action: Action, parsed: ParsedSample, element: Element) -> Action:
    """Turn a click on a field that was just filled into ENTER. Mind2Web writes Enter as a click, and a real click there
    would do nothing.
    """
    last = parsed.past[-1] if parsed.past else None
    was_just_filled = last is not None and last.op == TYPE and last.value != "" and last.value == element.value
    return replace(action, op=ENTER) if action.op == CLICK and element.is_text_field and was_just_filled else action


def _best_groups(step: RankedStep) -> list[list[Element]]:
    """Return the best elements, each with the later ones that do the same thing."""
    groups: dict[Element, list[Element]] = {}
    for element, probability in islice(step.top.items(), _MOST_MERGED):
        if not probability:  # It missed the shortlist, and so did all that follow.
            break
        first = next((other for other in groups if _does_the_same(step.parsed, element, other)), element)
        if first in groups or len(groups) < SUGGESTIONS:
            groups.setdefault(first, []).append(element)
    return list(groups.values())


def _is_field_itself(element: Element) -> bool:
    """Return whether an element is a field, as opposed to its label or caption."""
    return element.is_field and element.node.tag != "label"


def _does_the_same(parsed: ParsedSample, one: Element, other: Element) -> bool:
    """Return whether the two would make one action, as a link and its icon do, or a field and its caption."""
    return _stands_for(parsed, one, other) or _stands_for(parsed, other, one)


def _stands_for(parsed: ParsedSample, outer: Element, inner: Element) -> bool:
    says_the_same = outer.op == inner.op and inner.label in ("", outer.label)
    if says_the_same and outer.node in inner.node.iterancestors():
        return True
    return outer.label != "" and not outer.is_control and parsed.texts.caption(inner) == outer.label

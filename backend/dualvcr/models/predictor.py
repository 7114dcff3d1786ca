"""From the ranker's best elements to actions."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import accumulate, islice
from typing import Protocol, cast

from dualvcr.models.elements import Element
from dualvcr.models.mindact.texts import Choice, choice
from dualvcr.models.pipeline import Decision, Question, Scores
from dualvcr.models.scene import Scene
from dualvcr.models.settings import PredictorSettings
from dualvcr.models.values import choices
from dualvcr_replay.sample.model import Action, Op

SUGGESTIONS = 3

_MOST_MERGED = 50


class ValueReader(Protocol):
    def fill(self, scene: Scene, field: Element) -> tuple[Op, str] | None: ...


class RulePredictor:
    """Takes the ranker's order, and the operation from the kind of element. A reader decides for fields."""

    def __init__(self, reader: ValueReader | None = None) -> None:
        self._reader = reader

    def decide(self, questions: Sequence[Question]) -> list[Decision]:
        return [Decision(actions[0], actions) for actions in (self.suggestions(*each[:2]) for each in questions)]

    def suggestions(self, scene: Scene, scores: Scores) -> list[Action]:
        """Elements that do the same thing make one suggestion, with the sum of their chances."""
        groups: dict[Element, list[Element]] = {}
        for element in islice(scores, _MOST_MERGED):
            first = next((other for other in groups if _is_same_thing(scene, element, other)), element)
            if first in groups or len(groups) < SUGGESTIONS:
                groups.setdefault(first, []).append(element)
        # Merging must not put a later suggestion's score above an earlier one's.
        chances = accumulate((sum(scores[each] for each in group) for group in groups.values()), min)
        picked = zip((max(group, key=_is_field) for group in groups.values()), chances, strict=True)
        return [Action(each.id, *self.operation(scene, each), min(chance, 1)) for each, chance in picked]

    def operation(self, scene: Scene, element: Element) -> tuple[Op, str]:
        if element.op == "CLICK":
            return "CLICK", ""
        read = self._reader.fill(scene, element) if self._reader else None
        return read or (element.op, next(iter(choices(scene, element)), ""))


def multiple_choice(scene: Scene, group: Iterable[str], settings: PredictorSettings) -> Choice:
    sample = scene.sample
    return choice(scene.tree, sample, group, settings.history_length(sample.history), settings.siblings)


def chosen_action(scene: Scene, parsed: tuple[str, str, str] | None) -> Action | None:
    """An answer that names no operation gets the element's usual one."""
    if parsed is None:
        return None
    element, op, value = parsed
    return Action(element, cast("Op", op) or scene.by_id[element].op, value)


def led_by(action: Action, question: Question) -> Decision:
    """For a predictor that names one action. The other suggestions are the ranker's next best."""
    scene, scores, _ = question
    action = replace(action, score=scores.get(scene.by_id[action.element], 0))
    others = (each for each in RulePredictor().suggestions(scene, scores) if each.element != action.element)
    return Decision(action, [action, *others][:SUGGESTIONS])


def _is_field(element: Element) -> bool:
    """As against its label or caption."""
    return element.op != "CLICK" and element.node.tag != "label"


def _is_same_thing(scene: Scene, one: Element, other: Element) -> bool:
    """A link and its icon, or a field and its caption, would make two suggestions of one action."""
    return any(
        (
            outer.node in inner.node.iterancestors()
            and outer.op == inner.op
            and outer.label == (inner.label or outer.label)
        )
        or (outer.label != "" and not outer.is_control and scene.caption(inner) == outer.label)
        for outer, inner in ((one, other), (other, one))
    )

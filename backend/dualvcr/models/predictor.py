"""From the ranker's best elements to actions."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Protocol

from scipy.special import softmax

from dualvcr.models.elements import Element
from dualvcr.models.pipeline import Scores
from dualvcr.models.scene import Scene
from dualvcr.models.values import choices, mentions
from dualvcr.models.words import terms
from dualvcr_replay.sample.model import Action

SUGGESTIONS = 3
JUST_CLICK = "CLICK"
"""What a trained reader answers for a field that is only to be pressed."""

_TEMPERATURE = 2.0
_READER_WEIGHT = 0.5


class ValueReader(Protocol):
    def likelihoods(self, scene: Scene, pairs: Sequence[tuple[Element, str]]) -> list[float]: ...

    def answers(self, scene: Scene, fields: Sequence[Element]) -> list[str]: ...


class RulePredictor:
    """Takes the ranker's order, and the operation from the kind of element. A reader helps with the value."""

    def __init__(self, reader: ValueReader | None = None) -> None:
        self._reader = reader

    def decide(self, scene: Scene, scores: Scores) -> tuple[Action | None, list[Action]]:
        picked: list[Element] = []
        for element in scores:
            if len(picked) < SUGGESTIONS and not any(_is_same_thing(scene, element, other) for other in picked):
                picked.append(element)
        fields = [element for element in picked if element.op != "CLICK"]
        answers = dict(zip(fields, self._reader.answers(scene, fields), strict=True)) if self._reader else {}
        pressed = {field for field, answer in answers.items() if answer == JUST_CLICK}
        values = {field: value for field, answer in answers.items() if (value := _as_written(scene, field, answer))}
        values |= self._likeliest(scene, [field for field in fields if field not in values and field not in pressed])
        share = shares(scores)
        actions = [
            Action(each.id, "CLICK", "", share[each])
            if each in pressed
            else Action(each.id, each.op, values.get(each, ""), share[each])
            for each in picked
        ]
        return actions[0], actions

    def _likeliest(self, scene: Scene, fields: list[Element]) -> dict[Element, str]:
        weights = {(field, value): weight for field in fields for value, weight in choices(scene, field).items()}
        if self._reader and weights:
            for pair, likelihood in zip(weights, self._reader.likelihoods(scene, list(weights)), strict=True):
                weights[pair] += _READER_WEIGHT * likelihood
        best: dict[Element, str] = {}
        for field, value in sorted(weights, key=lambda pair: -weights[pair]):
            best.setdefault(field, value)
        return best


def shares(scores: Scores) -> dict[Element, float]:
    return dict(zip(scores, softmax([score / _TEMPERATURE for score in scores.values()]).tolist(), strict=True))


def _as_written(scene: Scene, field: Element, answer: str) -> str:
    """A reader's answer as the list spells it; nothing if it is no option, or the reader may have lost letters."""
    if field.op == "SELECT":
        return next((option for option in field.options if answer and terms(option) == terms(answer)), "")
    task = scene.sample.task
    return answer if mentions(task, answer) or task.isascii() else ""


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

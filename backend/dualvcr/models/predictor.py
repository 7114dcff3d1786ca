"""From the ranker's best elements to actions."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Protocol

from scipy.special import softmax

from dualvcr.models.elements import Element
from dualvcr.models.scene import Scene
from dualvcr.models.values import choices
from dualvcr_replay.sample.model import Action

SUGGESTIONS = 3
_TEMPERATURE = 2.0
_READER_WEIGHT = 0.5


class ValueReader(Protocol):
    def likelihoods(self, task: str, pairs: Sequence[tuple[str, str]]) -> list[float]: ...


class Predictor:
    """The operation follows from the kind of element. A reader, if there is one, helps to pick the value."""

    def __init__(self, reader: ValueReader | None = None) -> None:
        self._reader = reader

    def suggest(self, scene: Scene, scores: Mapping[Element, float]) -> list[Action]:
        """`scores` holds the top K, best first."""
        shares = dict(zip(scores, softmax([score / _TEMPERATURE for score in scores.values()]), strict=True))
        picked: list[Element] = []
        for element in scores:
            if len(picked) < SUGGESTIONS and not any(_is_same_thing(scene, element, other) for other in picked):
                picked.append(element)
        values = self._values(scene, [element for element in picked if element.op != "CLICK"])
        return [Action(element.id, element.op, values.get(element, ""), float(shares[element])) for element in picked]

    def _values(self, scene: Scene, fields: list[Element]) -> dict[Element, str]:
        weights = {(field, value): weight for field in fields for value, weight in choices(scene, field).items()}
        if self._reader and weights:
            pairs = [(scene.caption(field) or scene.name(field), value) for field, value in weights]
            for key, likelihood in zip(weights, self._reader.likelihoods(scene.sample.task, pairs), strict=True):
                weights[key] += _READER_WEIGHT * likelihood
        best: dict[Element, str] = {}
        for field, value in sorted(weights, key=lambda key: -weights[key]):
            best.setdefault(field, value)
        return best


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

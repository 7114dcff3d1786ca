"""Flan-T5 as a reader of which value a task means for a field."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from dualvcr.models.answering import Answerer
from dualvcr.models.elements import Element
from dualvcr.models.prompted import Row
from dualvcr.models.scene import Scene

_PROMPT_TOKENS = 256


@dataclass(frozen=True)
class FlanValueReader:
    network: Answerer
    is_trained: bool

    def likelihoods(self, scene: Scene, pairs: Sequence[tuple[Element, str]]) -> list[float]:
        fields = list(dict.fromkeys(field for field, _ in pairs))
        answers = [(fields.index(field), value) for field, value in pairs]
        return self.network.likelihoods([self.row(scene, field) for field in fields], answers)

    def answers(self, scene: Scene, fields: Sequence[Element]) -> list[str]:
        """Untrained, it too often repeats the question, and is better at judging given values."""
        return (
            self.network.answer([self.row(scene, field) for field in fields]) if self.is_trained else [""] * len(fields)
        )

    def row(self, scene: Scene, field: Element) -> Row:
        name = scene.caption(field) or scene.name(field) or "Search"
        earlier = f" Done: {'; '.join(scene.sample.history[-2:])[-200:]}" if self.is_trained else ""
        (ids,) = self.network.ids([f"Context: {scene.sample.task[:600]}{earlier}\nQuestion: {name}?\nAnswer:"])
        return Row(self.network.ended(ids, _PROMPT_TOKENS))

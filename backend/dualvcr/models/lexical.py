"""The ranker that needs no weights: BM25 between the task and each element, plus people's habits."""

from __future__ import annotations

from collections.abc import Sequence

from dualvcr.models.elements import Element
from dualvcr.models.habits import Habits
from dualvcr.models.scene import Scene
from dualvcr.models.words import bm25


class LexicalRanker:
    def score(self, scene: Scene, elements: Sequence[Element]) -> list[float]:
        habits, matches = Habits(scene), bm25(scene.sample.task, [scene.text(element) for element in elements])
        return [match + habits.bonus(element) for element, match in zip(elements, matches, strict=True)]

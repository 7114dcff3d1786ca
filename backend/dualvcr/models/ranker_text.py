"""The text that a ranker is fed."""

from __future__ import annotations

from dataclasses import dataclass

from dualvcr.models.elements import Element
from dualvcr.models.mindact import texts as mindact
from dualvcr.models.scene import Scene
from dualvcr.models.settings import RankerSettings

_PAST_WORDS = 5
_OWN_WORDS = 20


@dataclass(frozen=True)
class RankerText:
    scene: Scene
    settings: RankerSettings

    def query(self) -> str:
        sample = self.scene.sample
        if self.settings.text == "mindact":
            return mindact.ranker_query(sample, self.settings.history)
        past = self.scene.past[-self.settings.history :] if self.settings.history else []
        done = (
            " ".join([each.op.lower(), *each.name.split()[:_PAST_WORDS], *each.value.split()[:_PAST_WORDS]])
            for each in past
        )
        return " ; ".join((sample.task, *done))

    def neighbours(self, element: Element) -> list[Element]:
        return self.scene.neighbours(element, self.settings.neighbours, self.settings.neighbour_kind)

    def parts(self, element: Element) -> list[str]:
        """The candidate's text, then each neighbour's, nearest first."""
        scene, neighbours = self.scene, self.neighbours(element)
        if self.settings.text == "mindact":
            return [mindact.ranker_text(scene.tree, element.id), *(f"| {scene.brief(each)}" for each in neighbours)]
        own = " ".join(scene.text(element).split()[:_OWN_WORDS])
        entry = scene.wanted_entry(element)
        return [f"{own} > {entry}" if entry else own, *(f"| {each.label}" for each in neighbours)]

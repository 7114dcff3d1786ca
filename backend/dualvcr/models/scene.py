"""A sample, read once for all the stages of a model."""

from __future__ import annotations

from collections import Counter
from functools import cached_property

from dualvcr.models.elements import Element, describe
from dualvcr.models.neighbours import Neighbourhood
from dualvcr_replay.sample.history import PastAction
from dualvcr_replay.sample.model import Sample

NEIGHBOURS = 5
_DISTINCTION_WORDS = 8


class Scene:
    def __init__(self, sample: Sample) -> None:
        self.sample = sample
        self.elements = describe(sample.page)
        self.past = [action for text in sample.history if (action := PastAction.parse(text))]
        self._label_counts = Counter((element.role, element.label) for element in self.elements)
        self._neighbours: dict[Element, list[Element]] = {}
        self._captions: dict[Element, str] = {}

    def neighbours(self, element: Element) -> list[Element]:
        if element not in self._neighbours:
            self._neighbours[element] = self._neighbourhood.nearest(element, NEIGHBOURS)
        return self._neighbours[element]

    def caption(self, element: Element) -> str:
        """The text beside a field that tells people what it is for."""
        if element not in self._captions:
            self._captions[element] = self._neighbourhood.caption(element)
        return self._captions[element]

    def name(self, element: Element) -> str:
        """What a person would call the element."""
        caption, label = self.caption(element), element.label
        if caption and element.op == "SELECT":
            return caption
        return caption if label.casefold() in caption.casefold() else f"{caption} {label}".strip()

    def title(self, element: Element) -> str:
        """Its name, and what sets it apart from others of that name."""
        return " · ".join(filter(None, (self.name(element), self._distinction(element))))

    def text(self, element: Element) -> str:
        """The element as a ranker reads it."""
        return f"{element.role} {self.title(element)}".strip()

    def texts_by_rank(self, element: Element) -> list[str]:
        """The element's text, then each neighbour's, nearest first."""
        return [self.text(element), *(f"| {other.label}" for other in self.neighbours(element))]

    def has_twin(self, element: Element) -> bool:
        return self._label_counts[element.role, element.label] > 1

    def _distinction(self, element: Element) -> str:
        """What tells a control apart from others with the same words: the nearest words that differ."""
        if not element.is_control or not self.has_twin(element) or self.caption(element):
            return ""
        others = (other for other in self.neighbours(element) if not other.is_control)
        return next((" ".join(other.label.split()[:_DISTINCTION_WORDS]) for other in others), "")

    @cached_property
    def _neighbourhood(self) -> Neighbourhood:
        return Neighbourhood(self.elements)

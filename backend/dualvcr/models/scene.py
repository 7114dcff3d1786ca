"""A sample, read once for all the stages of a model."""

from __future__ import annotations

from collections import Counter
from functools import cached_property

from dualvcr.models.elements import Element, describe
from dualvcr.models.mindact.pruning import Tree
from dualvcr.models.mindact.texts import neighbour_text
from dualvcr.models.neighbours import Neighbourhood
from dualvcr.models.settings import NeighbourKind
from dualvcr_replay.sample.history import PastAction
from dualvcr_replay.sample.model import Sample

_DISTINCTION_RIVALS = 5
_DISTINCTION_WORDS = 8


class Scene:
    def __init__(self, sample: Sample) -> None:
        self.sample = sample
        self.elements = describe(sample.page)
        self.by_id = {element.id: element for element in self.elements}
        self.places = {element: place for place, element in enumerate(self.elements)}
        self.past = [action for text in sample.history if (action := PastAction.parse(text))]
        self._label_counts = Counter((element.role, element.label) for element in self.elements)
        self._neighbours: dict[tuple[Element, int, str], list[Element]] = {}
        self._briefs: dict[Element, str] = {}
        self._captions: dict[Element, str] = {}

    def neighbours(self, element: Element, count: int, kind: NeighbourKind = "visual") -> list[Element]:
        """Nearest first. An element with no box gets its neighbours from the tree."""
        key = element, count, kind
        if key not in self._neighbours:
            around = self._neighbourhood
            find = (
                around.at_random
                if kind == "random"
                else around.nearest
                if kind == "visual" and element.box
                else around.in_tree
            )
            self._neighbours[key] = find(element, count)
        return self._neighbours[key]

    def brief(self, element: Element) -> str:
        """The element as a neighbour, in MindAct's form."""
        if element not in self._briefs:
            self._briefs[element] = neighbour_text(self.tree, element.id)
        return self._briefs[element]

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

    def has_twin(self, element: Element) -> bool:
        return self._label_counts[element.role, element.label] > 1

    def _distinction(self, element: Element) -> str:
        """What tells a control apart from others with the same words: the nearest words that differ."""
        if not element.is_control or not self.has_twin(element) or self.caption(element):
            return ""
        others = (other for other in self.neighbours(element, _DISTINCTION_RIVALS) if not other.is_control)
        return next((" ".join(other.label.split()[:_DISTINCTION_WORDS]) for other in others), "")

    @cached_property
    def tree(self) -> Tree:
        return Tree(self.elements[0].node.getroottree().getroot())

    @cached_property
    def _neighbourhood(self) -> Neighbourhood:
        return Neighbourhood(self.elements)

"""A sample, read once for all the stages of a model."""

from __future__ import annotations

from collections import Counter
from functools import cached_property
from itertools import islice

from lxml import etree

from dualvcr.models.elements import Element, describe
from dualvcr.models.menus import Menus
from dualvcr.models.mindact.pruning import Tree
from dualvcr.models.mindact.texts import neighbour_text
from dualvcr.models.neighbours import Neighbourhood
from dualvcr.models.settings import NeighbourKind
from dualvcr.models.words import is_content, terms
from dualvcr_replay.sample.history import PastAction
from dualvcr_replay.sample.model import Sample

_DISTINCTION_RIVALS = 5
_DISTINCTION_WORDS = 8
_CARD_WORDS = 40
_CARD_LEVELS = 6


class Scene:
    """If it is `isolated`, each element is described by its own words alone, as in the ablation without neighbours."""

    def __init__(self, sample: Sample, *, isolated: bool = False) -> None:
        self.sample, self.isolated = sample, isolated
        self.elements = describe(sample.page)
        self.by_id = {element.id: element for element in self.elements}
        self.places = {element: place for place, element in enumerate(self.elements)}
        self.past = [action for text in sample.history if (action := PastAction.parse(text))]
        self._label_counts = Counter((element.role, element.label) for element in self.elements)
        self._neighbours: dict[tuple[Element, int, str], list[Element]] = {}
        self._briefs: dict[Element, str] = {}
        self._captions: dict[Element, str] = {}
        self._distinctions: dict[Element, str] = {}
        self._openings: dict[etree._Element, list[str]] = {}

    def neighbours(self, element: Element, count: int, kind: NeighbourKind = "visual") -> list[Element]:
        """Nearest first. An element with no box gets its neighbours from the tree."""
        if self.isolated:
            return []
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
            self._captions[element] = "" if self.isolated else self._neighbourhood.caption(element)
        return self._captions[element]

    def name(self, element: Element) -> str:
        """What a person would call the element."""
        caption, label = self.caption(element), element.label
        if not caption:
            return label
        if element.op == "SELECT" or not element.is_named:
            return caption
        return caption if label.casefold() in caption.casefold() else f"{caption} {label}".strip()

    def title(self, element: Element) -> str:
        """Its name, and what sets it apart from others of that name."""
        return " · ".join(filter(None, (self.name(element), self.distinction(element))))

    def text(self, element: Element) -> str:
        """The element as a ranker reads it."""
        return f"{element.role} {self.title(element)}".strip()

    def has_twin(self, element: Element) -> bool:
        return self._label_counts[element.role, element.label] > 1

    def distinction(self, element: Element) -> str:
        """What tells a control apart from others with the same words: those of its row or card, or the nearest."""
        if element not in self._distinctions:
            is_needed = element.is_control and self.has_twin(element) and not self.caption(element)
            words = (self._own_card(element) or self._nearest_other(element)) if is_needed and not self.isolated else []
            self._distinctions[element] = " ".join(words[:_DISTINCTION_WORDS])
        return self._distinctions[element]

    def card(self, element: Element) -> str:
        """The words of the smallest container that says more than the element, unless it says a great deal."""
        if self.isolated:
            return ""
        own = len(self._opening(element.node))
        words = next((each for each in map(self._opening, self._containers(element)) if len(each) > own), [])
        return " ".join(words) if len(words) < _CARD_WORDS else ""

    @cached_property
    def headings(self) -> dict[Element, tuple[Element, int]]:
        """For a control, the last plain text before it, and how many controls of its kind have come since."""
        found: dict[Element, tuple[Element, int]] = {}
        heading, counts, controls = None, Counter[str](), set[etree._Element]()
        for element in () if self.isolated else self.elements:
            if element.is_control:
                controls.add(element.node)
                if heading:
                    found[element] = heading, counts[element.role]
                    counts[element.role] += 1
            elif element.is_named and element.has_own_words and controls.isdisjoint(self._containers(element)):
                heading, counts = element, Counter()
        return found

    @cached_property
    def menus(self) -> Menus:
        return Menus(() if self.isolated else self.elements)

    def wanted_entry(self, head: Element) -> str:
        """The link in this element's menu that best fits what is left of the task, if any does."""
        return menu.likeliest(self._open_terms) if (menu := self.menus.by_head.get(head)) else ""

    @cached_property
    def _open_terms(self) -> set[str]:
        used = terms(" ".join(f"{each.name} {each.value}" for each in self.past))
        return set(filter(is_content, terms(self.sample.task))).difference(used)

    def _own_card(self, element: Element) -> list[str]:
        """The other words of the largest container that holds none of its twins."""
        key = element.role, element.label
        alone = [outer for outer in self._containers(element) if self._twins_inside[outer, key] == 1]
        own = set(element.label.split())
        return [word for word in self._opening(alone[-1]) if word not in own] if alone else []

    def _nearest_other(self, element: Element) -> list[str]:
        others = self.neighbours(element, _DISTINCTION_RIVALS)
        return next((other.label.split() for other in others if not self.has_twin(other)), [])

    def _opening(self, node: etree._Element) -> list[str]:
        if node not in self._openings:
            words = (word for text in node.itertext() for word in str(text).split())
            self._openings[node] = list(islice(words, _CARD_WORDS))
        return self._openings[node]

    @staticmethod
    def _containers(element: Element) -> list[etree._Element]:
        return list(islice(element.node.iterancestors(), _CARD_LEVELS))

    @cached_property
    def _twins_inside(self) -> Counter[tuple[etree._Element, tuple[str, str]]]:
        twins = filter(self.has_twin, self.elements)
        return Counter((outer, (twin.role, twin.label)) for twin in twins for outer in twin.node.iterancestors())

    @cached_property
    def tree(self) -> Tree:
        return Tree(self.elements[0].node.getroottree().getroot())

    @cached_property
    def _neighbourhood(self) -> Neighbourhood:
        return Neighbourhood(self.elements)

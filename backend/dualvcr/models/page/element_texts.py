"""The words around an element that tell people what it is: its caption, its card, and the heading above it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from itertools import chain, islice
from typing import NamedTuple

from lxml import etree

from dualvcr.models.page.captions import caption_of
from dualvcr.models.page.elements import Element
from dualvcr.models.page.neighbours import Neighbourhood

_DISTINCTION_NEIGHBOURS = 5
_DISTINCTION_WORDS = 8
_CARD_WORDS = 40
_CARD_LEVELS = 6


class Heading(NamedTuple):
    """The last plain text before a control."""

    element: Element
    controls_since: int
    """How many controls of the same role stand between the two."""


class ElementTexts:
    """Describes the elements of one page. Duplicates are elements with the same role and the same words."""

    def __init__(self, elements: Sequence[Element], neighbourhood: Neighbourhood) -> None:
        self._elements = elements
        self._neighbourhood = neighbourhood
        self._isolated = neighbourhood.isolated
        self._duplicate_counts = Counter((element.role, element.label) for element in elements)
        self._captions: dict[Element, str] = {}
        self._distinctions: dict[Element, str] = {}
        self._first_words: dict[etree._Element, list[str]] = {}

    def name(self, element: Element) -> str:
        """Return what a person would call the element."""
        caption, label = self.caption(element), element.label
        if not caption:
            return label
        if element.is_dropdown or not element.is_named or label.casefold() in caption.casefold():
            return caption
        return f"{caption} {label}".strip()

    def title(self, element: Element) -> str:
        """Return the element's name, and what sets it apart from others of that name."""
        return " · ".join(filter(None, (self.name(element), self.distinction(element))))

    def plain_text(self, element: Element) -> str:
        """Return the element as the lexical ranker and `lite` read it."""
        return f"{element.role} {self.title(element)}".strip()

    def caption(self, element: Element) -> str:
        """Return the text beside a field that tells people what it is for."""
        if element not in self._captions:
            self._captions[element] = "" if self._isolated else caption_of(element, self._neighbourhood)
        return self._captions[element]

    def has_duplicate(self, element: Element) -> bool:
        """Return whether another element has the same role and the same words."""
        return self._duplicate_counts[element.role, element.label] > 1

    def distinction(self, element: Element) -> str:
        """Return what tells a control from its duplicates: the words of its row or card, or else the nearest ones."""
        if element not in self._distinctions:
            words: list[str] = []
            if element.is_control and self.has_duplicate(element) and not self.caption(element) and not self._isolated:
                words = self._words_of_own_card(element) or self._words_of_nearest_unique(element)
            self._distinctions[element] = " ".join(words[:_DISTINCTION_WORDS])
        return self._distinctions[element]

    def card(self, element: Element) -> str:
        """Return the words of the smallest container that says more than the element, unless it says a great deal."""
        if self._isolated:
            return ""
        own_length = len(self._first_words_in(element.node))
        for container in _containers(element):
            words = self._first_words_in(container)
            if len(words) > own_length:
                return " ".join(words) if len(words) < _CARD_WORDS else ""
        return ""

    @cached_property
    def headings(self) -> dict[Element, Heading]:
        """Return the heading of each control that comes after some plain text."""
        headings: dict[Element, Heading] = {}
        last_text: Element | None = None
        controls_since = Counter[str]()
        controls = set[etree._Element]()
        for element in () if self._isolated else self._elements:
            if element.is_control:
                controls.add(element.node)
                if last_text:
                    headings[element] = Heading(last_text, controls_since[element.role])
                    controls_since[element.role] += 1
            elif element.is_named and element.has_own_words and controls.isdisjoint(_containers(element)):
                last_text, controls_since = element, Counter()
        return headings

    def _words_of_own_card(self, element: Element) -> list[str]:
        """Return the other words of the largest container that holds none of the element's duplicates."""
        cards = [
            container
            for container in _containers(element)
            if self.duplicates_inside[container, element.role, element.label] == 1
        ]
        own = set(element.label.split())
        return [word for word in self._first_words_in(cards[-1]) if word not in own] if cards else []

    def _words_of_nearest_unique(self, element: Element) -> list[str]:
        neighbours = self._neighbourhood.neighbours(element, _DISTINCTION_NEIGHBOURS)
        return next((other.label.split() for other in neighbours if not self.has_duplicate(other)), [])

    def _first_words_in(self, node: etree._Element) -> list[str]:
        if node not in self._first_words:
            words = chain.from_iterable(map(str.split, map(str, node.itertext())))
            self._first_words[node] = list(islice(words, _CARD_WORDS))
        return self._first_words[node]

    @cached_property
    def duplicates_inside(self) -> Counter[tuple[etree._Element, str, str]]:
        """Count the duplicates of each role and label that each container holds."""
        duplicates = filter(self.has_duplicate, self._elements)
        return Counter(
            (outer, duplicate.role, duplicate.label)
            for duplicate in duplicates
            for outer in duplicate.node.iterancestors()
        )


def _containers(element: Element) -> list[etree._Element]:
    return list(islice(element.node.iterancestors(), _CARD_LEVELS))

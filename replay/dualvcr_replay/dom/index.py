"""A snapshot, indexed for the questions that matching asks. Elements are given by their indices."""

from __future__ import annotations

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, cached_property
from itertools import islice
from typing import Literal

from dualvcr_replay.dom.geometry import Box
from dualvcr_replay.dom.names import NodeNames, holds_a_value, is_control, role_of
from dualvcr_replay.dom.snapshot import TEXT, Node, Snapshot
from dualvcr_replay.text.words import comparable

Kind = Literal["field", "list", "toggle", "file", "control", "plain"]
"""Only elements of one kind can stand for each other. A link and a button are both controls."""

_TOGGLE_ROLES = ("checkbox", "radio", "switch")
_TELLING_ATTRIBUTES = ("alt", "aria-label", "href", "placeholder", "title", "type")


class PageIndex:
    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot, self.nodes = snapshot, snapshot.nodes
        self.name, self.path = cache(self._name), cache(self._path)

    @cached_property
    def names(self) -> NodeNames:
        return NodeNames(self.nodes)

    @cached_property
    def texts(self) -> Mapping[int, str]:
        """All the words that it shows, by their node: texts, pictures' descriptions and what fields hold."""
        shown = ((index, _words_shown(node)) for index, node in enumerate(self.nodes) if node.box)
        return {index: " ".join(words.split()) for index, words in shown if words.strip()}

    @cached_property
    def content(self) -> list[object]:
        """It is equal for two pages that differ only in their layout, ids and classes."""
        return [
            (
                node.parent,
                node.tag,
                node.text,
                node.value,
                node.box is None,
                *map(node.attributes.get, _TELLING_ATTRIBUTES),
            )
            for node in self.nodes
        ]

    def box(self, index: int) -> Box | None:
        box = self.nodes[index].box
        return Box(*box) if box else None

    def kind(self, element: int) -> Kind:
        return _kind_of(self.nodes[element])

    def is_pressable(self, element: int) -> bool:
        """A plain element may show its hand cursor only under the pointer, and so count in one snapshot alone."""
        kind = self.kind(element)
        return kind == "control" or (kind == "plain" and self.nodes[element].clickable)

    def of_kind(self, kind: Kind) -> Sequence[int]:
        """Those that can be acted on."""
        return self._by_kind.get(kind, ())

    def extent(self, index: int) -> range:
        """The node and all in it."""
        return range(index, self._ends[index])

    def ancestors(self, index: int) -> Iterator[int]:
        return islice(self.names.lineage(index), 1, None)

    def texts_in(self, nodes: range) -> list[int]:
        places = self._text_nodes
        return places[bisect_left(places, nodes.start) : bisect_left(places, nodes.stop)]

    def twins(self, element: int) -> Sequence[int]:
        """The elements that a person could take for it, itself included. Of nested ones, only one counts."""
        kind, called = self.kind(element), self._called(element)
        alike = [each for each in self._like(element) if self._called(each) == called]
        apart = [each for each in alike if each not in self.extent(element) and element not in self.extent(each)]
        return sorted({element, *(apart if kind not in ("control", "plain") else self.innermost(apart))})

    def peers(self, element: int) -> list[int]:
        """The elements at the end of the same path of tags, as the entries of a list are. It is one of them."""
        tag, path = self.nodes[element].tag, self.path(element)
        same_tag = (each for each in self.of_kind(self.kind(element)) if self.nodes[each].tag == tag)
        return sorted({element, *(each for each in same_tag if self.path(each) == path)})

    def innermost(self, elements: Sequence[int]) -> list[int]:
        """Those of the elements, given in order, that hold none of the others."""
        following = [*elements[1:], len(self.nodes)]
        return [each for each, next_ in zip(elements, following, strict=False) if next_ not in self.extent(each)]

    def first_text(self, element: int) -> str:
        return next((comparable(self.texts[each]) for each in self.texts_in(self.extent(element))), "")

    def _like(self, element: int) -> Sequence[int]:
        """Naming every plain element would be slow."""
        others = self.of_kind(kind := self.kind(element))
        if kind != "plain":
            return others
        tag, first = self.nodes[element].tag, self.first_text(element)
        return [each for each in others if self.nodes[each].tag == tag and self.first_text(each) == first]

    def _called(self, element: int) -> tuple[str, str]:
        """Icons are told apart by their classes."""
        name = self.name(element)
        return comparable(name), "" if name else self.nodes[element].attributes.get("class", "")

    def _name(self, element: int) -> str:
        """Its accessible name, or a field's caption."""
        if not holds_a_value(self.nodes[element]):
            return self.names.name(element)
        naming = self.names.naming(element)
        return naming.name or naming.caption

    def _path(self, element: int) -> tuple[str, ...]:
        """Its tag, then those of its ancestors."""
        return tuple(self.nodes[each].tag for each in self.names.lineage(element))

    @cached_property
    def _by_kind(self) -> Mapping[Kind, list[int]]:
        elements = defaultdict(list)
        for index, node in enumerate(self.nodes):
            # Pages hide these two kinds, and draw something of their own in their place.
            is_replaced = node.tag == "input" and _kind_of(node) in ("toggle", "file") and self.nodes[node.parent].box
            if node.tag != TEXT and (node.box or is_replaced):
                elements[_kind_of(node)].append(index)
        return elements

    @cached_property
    def _ends(self) -> list[int]:
        ends = list(range(1, len(self.nodes) + 1))
        for index in reversed(range(1, len(ends))):
            parent = self.nodes[index].parent
            ends[parent] = max(ends[parent], ends[index])
        return ends

    @cached_property
    def _text_nodes(self) -> list[int]:
        return list(self.texts)


def _kind_of(node: Node) -> Kind:
    if not is_control(node):
        return "field" if holds_a_value(node) else "plain"
    if node.tag == "select":
        return "list"
    if node.tag == "input" and node.attributes.get("type", "").lower() == "file":
        return "file"
    return "toggle" if role_of(node) in _TOGGLE_ROLES else "field" if holds_a_value(node) else "control"


def _words_shown(node: Node) -> str:
    return node.text or node.value or (node.attributes.get("alt", "") if node.tag == "img" else "")

"""The index of a page: its elements by kind, name and path, and its texts. A node is given by its index."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, cached_property

from dualvcr_replay.dom.geometry import Box
from dualvcr_replay.dom.names import NodeNames
from dualvcr_replay.dom.roles import Kind, holds_a_value, kind_of
from dualvcr_replay.dom.snapshot import TEXT, Node, Snapshot
from dualvcr_replay.text.words import comparable

_CONTENT_ATTRIBUTES = ("alt", "aria-label", "data-icon", "href", "placeholder", "title", "type")
_NUMBERED_NAME = re.compile(r"(?P<words>\D+?) #?(?P<number>\d+)")


class PageIndex:
    """Answers questions about one page. Each table is built when it is first needed, in linear time."""

    def __init__(self, snapshot: Snapshot, ids: Sequence[str] | None = None) -> None:
        """`ids` are those that actions use for the nodes, if they are not the indices."""
        self.snapshot, self.nodes, self._ids = snapshot, snapshot.nodes, ids
        self.name = cache(self._name)

    def id_of(self, node: int) -> str:
        """Return the id by which an action names this node."""
        return str(node) if self._ids is None else self._ids[node]

    def node_of(self, id_: str) -> int | None:
        """Return the node that an action's id names, or None if the page has none."""
        if self._ids is None:
            return int(id_) if id_.isdecimal() and int(id_) < len(self.nodes) else None
        return self._ids.index(id_) if id_ in self._ids else None

    @cached_property
    def names(self) -> NodeNames:
        return NodeNames(self.nodes)

    @cached_property
    def texts(self) -> Mapping[int, str]:
        """All the words that the page shows, by their node: texts, pictures' descriptions and what fields hold."""
        shown = ((index, _words_shown(node)) for index, node in enumerate(self.nodes) if node.box)
        return {index: collapsed for index, text in shown if text and (collapsed := " ".join(text.split()))}

    @cached_property
    def comparable_texts(self) -> Mapping[int, str]:
        return {node: comparable(text) for node, text in self.texts.items()}

    def has_same_content(self, other: PageIndex) -> bool:
        """Tell whether two pages differ at most in their layout, ids and classes."""
        return len(self.nodes) == len(other.nodes) and all(map(_is_same_content, self.nodes, other.nodes))

    def box(self, node: int) -> Box | None:
        box = self.nodes[node].box
        return Box(*box) if box else None

    def classes(self, element: int) -> set[str]:
        return set(self.nodes[element].attributes.get("class", "").split())

    def kind(self, element: int) -> Kind:
        return kind_of(self.nodes[element])

    def of_kind(self, kind: Kind) -> Sequence[int]:
        """Return the elements of a kind that can be acted on, in document order."""
        return self._by_kind.get(kind, ())

    def is_pressable(self, element: int) -> bool:
        """Tell whether an element is a control, or showed the hand cursor when the snapshot was taken."""
        kind = self.kind(element)
        return kind == "control" or (kind == "plain" and self.nodes[element].clickable)

    @cached_property
    def pressable(self) -> list[int]:
        plain = (element for element in self.of_kind("plain") if self.nodes[element].clickable)
        return sorted((*self.of_kind("control"), *plain))

    def subtree(self, node: int) -> range:
        """Return the node and all the nodes in it."""
        return range(node, self._ends[node])

    def ancestors(self, node: int) -> Iterator[int]:
        """Yield the node's ancestors, innermost first."""
        while (node := self.nodes[node].parent) >= 0:
            yield node

    def path(self, node: int) -> tuple[str, ...]:
        """Return the node's tag, then those of its ancestors."""
        return self._paths[node]

    def text_nodes(self, nodes: range) -> list[int]:
        """Return those of the nodes that show words."""
        indices = self._text_indices
        return indices[bisect_left(indices, nodes.start) : bisect_left(indices, nodes.stop)]

    def texts_of(self, element: int) -> list[str]:
        """Return the texts that an element shows."""
        return [self.texts[node] for node in self.text_nodes(self.subtree(element))]

    def first_text(self, element: int) -> str:
        """Return the first text that an element shows, made comparable, or ""."""
        indices = self._text_indices
        first = bisect_left(indices, element)
        is_inside = first < len(indices) and indices[first] < self._ends[element]
        return self.comparable_texts[indices[first]] if is_inside else ""

    def icon(self, element: int) -> frozenset[str]:
        """Return what tells an icon from others: the shapes that it draws, and its test id without numbers."""
        attributes = (self.nodes[node].attributes for node in self.subtree(element))
        marks = ((own.get("data-icon", ""), own.get("data-testid", "").rstrip("0123456789")) for own in attributes)
        return frozenset(mark for pair in marks for mark in pair if mark)

    def duplicates(self, element: int) -> list[int]:
        """Return the elements that a person could take for this one, itself included. Of nested ones, one counts."""
        kind, identity = self.kind(element), self._identity(element)
        others = self.of_kind(kind)
        if kind == "plain":  # Naming every plain element would be slow.
            tag, first = self.nodes[element].tag, self.first_text(element)
            others = [other for other in others if self.nodes[other].tag == tag and self.first_text(other) == first]
        nested = {*self.ancestors(element), *self.subtree(element)}
        apart = [other for other in others if other not in nested and self._identity(other) == identity]
        return sorted({element, *(self.innermost(apart) if kind in ("control", "plain") else apart)})

    def siblings(self, element: int) -> list[int]:
        """Return the elements of its kind and path, as the entries of a list are, itself included."""
        path = self.path(element)
        return sorted({element, *(other for other in self.of_kind(self.kind(element)) if self._paths[other] is path)})

    def innermost(self, elements: Sequence[int]) -> list[int]:
        """Return those of the elements, given in order, that hold none of the others."""
        following = [*elements[1:], len(self.nodes)]
        return [element for element, after in zip(elements, following, strict=False) if after >= self._ends[element]]

    def _identity(self, element: int) -> object:
        """Return what duplicates share: their name, or with none their classes and their icon."""
        if name := self.name(element):
            return comparable(name)
        return self.nodes[element].attributes.get("class", ""), self.icon(element)

    def _name(self, element: int) -> str:
        """Return the accessible name, or the caption of a field that has none."""
        if holds_a_value(self.nodes[element]):
            naming = self.names.naming(element)
            name = naming.name or naming.caption
        else:
            name = self.names.name(element)
        return self._without_row_number(element, name)

    def _without_row_number(self, element: int, name: str) -> str:
        """Drop the number from a hidden label such as "Select item 36" if its row shows it. The row tells it apart."""
        numbered = _NUMBERED_NAME.fullmatch(name)
        if not numbered or name != self.nodes[element].attributes.get("aria-label") or self.texts_of(element):
            return name
        beside = next(filter(None, map(self.texts_of, self.ancestors(element))), [])
        is_in_row = len(beside) > 1 and numbered["number"] in (text.lstrip("#") for text in beside)
        return numbered["words"] if is_in_row else name

    @cached_property
    def _paths(self) -> list[tuple[str, ...]]:
        """Equal paths are one object, so that deep pages take little memory and compare quickly."""
        paths: list[tuple[str, ...]] = []
        known: dict[tuple[str, int], tuple[str, ...]] = {}
        for node in self.nodes:
            outer = paths[node.parent] if paths else ()
            paths.append(known.get(key := (node.tag, id(outer))) or known.setdefault(key, (node.tag, *outer)))
        return paths

    @cached_property
    def _by_kind(self) -> Mapping[Kind, list[int]]:
        elements = defaultdict(list)
        for index, node in enumerate(self.nodes):
            if node.tag == TEXT:
                continue
            kind = kind_of(node)
            # Pages hide these two kinds, and draw something of their own in their place.
            if node.box or (node.tag == "input" and kind in ("toggle", "file") and self.nodes[node.parent].box):
                elements[kind].append(index)
        return elements

    @cached_property
    def _ends(self) -> list[int]:
        ends = list(range(1, len(self.nodes) + 1))
        for index in reversed(range(1, len(ends))):
            if ends[index] > ends[parent := self.nodes[index].parent]:
                ends[parent] = ends[index]
        return ends

    @cached_property
    def _text_indices(self) -> list[int]:
        return list(self.texts)


def _words_shown(node: Node) -> str:
    return node.text or node.value or (node.attributes.get("alt", "") if node.tag == "img" else "")


def _is_same_content(ours: Node, theirs: Node) -> bool:
    if (ours.parent, ours.tag, ours.text, ours.value) != (theirs.parent, theirs.tag, theirs.text, theirs.value):
        return False
    return (ours.box is None) == (theirs.box is None) and (
        ours.attributes == theirs.attributes
        or all(ours.attributes.get(name) == theirs.attributes.get(name) for name in _CONTENT_ATTRIBUTES)
    )

"""The accessible names of a snapshot's elements.

The extension applies the same rules to the live page, where it also knows the style sheets.
tests/extension/test_naming.py holds the two together.
"""

from __future__ import annotations

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from dualvcr_replay.dom.roles import holds_a_value, input_type, is_control, is_field, is_link, role_of
from dualvcr_replay.dom.snapshot import TEXT, Node, Rect

_LONGEST_NAME = 200
_LONGEST_CAPTION = 50
_CAPTION_LEVELS = 4
_MOST_VISITS = 500

_DEFAULT_LABELS = {"submit": "Submit", "reset": "Reset", "image": "Submit", "file": "Choose File"}
_INLINE_TAGS = {
    *("a", "abbr", "b", "bdi", "cite", "code", "em", "font", "i", "label", "mark"),
    *("s", "small", "span", "strong", "sub", "sup", "time", "u"),
}


class Naming(NamedTuple):
    role: str
    name: str
    caption: str = ""
    """For a field with no name, the words that stand beside it."""


class NodeNames:
    """Names the nodes of one snapshot, which are given by their indices."""

    def __init__(self, nodes: Sequence[Node]) -> None:
        self.nodes = nodes
        self.children = defaultdict[int, list[int]](list)
        # Ids do not reach into other frames, so these are keyed by the root of the node's own document.
        self._frames: list[int] = []
        self._by_id: dict[tuple[int, str], int] = {}
        self._labels_for = defaultdict[tuple[int, str], list[int]](list)
        for index, node in enumerate(nodes):
            self.children[node.parent].append(index)
            frame = index if node.tag == "html" or node.parent < 0 else self._frames[node.parent]
            self._frames.append(frame)
            if "id" in node.attributes:
                self._by_id.setdefault((frame, node.attributes["id"]), index)
            if node.tag == "label" and "for" in node.attributes:
                self._labels_for[frame, node.attributes["for"]].append(index)

        self._has_labels = any(node.tag == "label" for node in nodes)
        self._is_drawn = [node.box is not None for node in nodes]
        for index in reversed(range(1, len(nodes))):
            self._is_drawn[nodes[index].parent] |= self._is_drawn[index]

    def naming(self, element: int) -> Naming:
        """Return the role and name that the recorder gives to a press on this element: those of its control."""
        control = self.control_around(element)
        name = self.name(control)
        caption = self._text_beside(control) if not name and holds_a_value(self.nodes[control]) else ""
        return Naming(role_of(self.nodes[control]), name, caption)

    def control_around(self, element: int) -> int:
        """Return the control that a press on the element operates, or else the element itself."""
        return next((other for other in self.lineage(element) if is_control(self.nodes[other])), element)

    def name(self, element: int, *, from_content: bool = True) -> str:
        """Return the accessible name, from the first of its sources that has words."""
        node = self.nodes[element]
        attributes = node.attributes
        shows_its_name = from_content and not holds_a_value(node)
        if shows_its_name and (text := self._only_text(element)):
            return text
        sources: tuple[Callable[[], str], ...] = (
            lambda: self._words_of(self._labelled_by(element), element),
            lambda: attributes.get("aria-label", ""),
            lambda: self._words_of(self._labels(element), element),
            lambda: _native_name(node),
            lambda: self._words_in(element, element) if shows_its_name else "",
            lambda: attributes.get("title", ""),
            lambda: attributes.get("placeholder") or attributes.get("aria-placeholder", ""),
        )
        return next(filter(None, (" ".join(source().split()) for source in sources)), "")[:_LONGEST_NAME]

    def labellers(self, element: int) -> list[int]:
        """Return the other elements that give the element its name."""
        return self._labelled_by(element) or self._labels(element)

    def is_drawn(self, index: int) -> bool:
        """Tell whether the node, or anything in it, has a box."""
        return self._is_drawn[index]

    def subtree(self, root: int) -> Iterator[int]:
        stack = [root]
        while stack:
            index = stack.pop()
            yield index
            stack.extend(reversed(self.children[index]))

    def lineage(self, index: int) -> Iterator[int]:
        """Yield the node, then its ancestors."""
        while index >= 0:
            yield index
            index = self.nodes[index].parent

    def _only_text(self, element: int) -> str:
        """Return the name of an element that holds one text and has no other source. Most buttons and links do."""
        children, attributes = self.children[element], self.nodes[element].attributes
        if len(children) != 1 or "aria-label" in attributes or "aria-labelledby" in attributes:
            return ""
        is_labelled = self._has_labels and self._labels(element)
        return "" if is_labelled else " ".join(self.nodes[children[0]].text.split())[:_LONGEST_NAME]

    def _labelled_by(self, element: int) -> list[int]:
        keys = (
            (self._frames[element], id_) for id_ in self.nodes[element].attributes.get("aria-labelledby", "").split()
        )
        return [self._by_id[key] for key in keys if key in self._by_id]

    def _labels(self, element: int) -> list[int]:
        """Return the labels that name the element by its id, or that are around it."""
        nodes = self.nodes
        if not _is_labelable(nodes[element]):
            return []
        key = self._frames[element], nodes[element].attributes.get("id", "")
        labels = list(self._labels_for.get(key, ())) if self._by_id.get(key) == element else []
        for outer in self.lineage(element):
            if nodes[outer].tag == "label" and "for" not in nodes[outer].attributes:
                first_control = next(other for other in self.subtree(outer) if _is_labelable(nodes[other]))
                if first_control == element:
                    labels.append(outer)
        return sorted(other for other in labels if self.is_drawn(other) or not self.is_drawn(element))

    def _text_beside(self, field: int) -> str:
        """Return the few words that stand just before a field, in a cell or row that holds no other field."""
        nodes = self.nodes
        for holder in islice(self.lineage(field), _CAPTION_LEVELS):
            controls = (node for node in self.subtree(holder) if _is_form_control(nodes[node]))
            if holder != field and len(list(islice(controls, 2))) > 1:
                break
            siblings = self.children[nodes[holder].parent]
            earlier = siblings[: bisect_left(siblings, holder)]
            for sibling in reversed(earlier):
                if any(_ends_a_caption(nodes[other]) for other in self.subtree(sibling)):
                    return ""
                if words := " ".join(self._words_in(sibling, field).split()):
                    return words if len(words) <= _LONGEST_CAPTION else ""
        return ""

    def _words_of(self, elements: Iterable[int], named: int) -> str:
        return " ".join(
            self.nodes[other].attributes.get("aria-label") or self._words_in(other, named) for other in elements
        )

    def _words_in(self, root: int, named: int) -> str:
        """Return the first words inside a node, for the name of `named`."""
        words = ""
        previous: Rect | None = None
        for piece in islice(self._pieces(root, named), _MOST_VISITS):
            # A snapshot drops the spaces between elements, so only the boxes tell whether two texts are one word.
            words += piece.text if touch(previous, piece.box) else f" {piece.text}"
            previous = piece.box
        return words

    def _pieces(self, root: int, named: int) -> Iterator[Node]:
        """Yield a node's texts in order. An inner element's name and the edge of a block come with no box."""
        skips_hidden = self.is_drawn(root)
        stack: list[int | None] = [root]
        while stack:
            index = stack.pop()
            if index is None:
                yield Node(root)
                continue
            node = self.nodes[index]
            is_hidden = node.attributes.get("aria-hidden") == "true" or not self.is_drawn(index)
            if node.tag == TEXT:
                yield node
            elif index != root and (index == named or (skips_hidden and is_hidden and node.tag != "title")):
                continue
            elif index != root and (own := self._name_as_a_part(index)) is not None:
                yield Node(root, text=own)
            else:
                if node.tag not in _INLINE_TAGS:
                    yield Node(root)
                    stack.append(None)
                stack.extend(reversed(self.children[index]))

    def _name_as_a_part(self, index: int) -> str | None:
        """Return what an element adds to the name around it, or None if its content speaks for it."""
        node = self.nodes[index]
        if is_field(node):
            chosen = (other for other in self.subtree(index) if self.nodes[other].checked)
            return node.value or " ".join(self._words_in(other, other) for other in chosen)
        has_content = bool(self.children[index])
        own = node.attributes.get("aria-label", "").strip() or _native_name(node)
        return own or (None if has_content or node.tag in _INLINE_TAGS else node.attributes.get("title", ""))


def _native_name(node: Node) -> str:
    """Return the name that HTML gives to pictures, and to buttons that are inputs."""
    attributes = node.attributes
    if node.tag in ("img", "area"):
        return attributes.get("alt", "")
    if node.tag != "input" or input_type(node) not in ("button", *_DEFAULT_LABELS):
        return ""
    pictured = attributes.get("alt") if input_type(node) == "image" else None
    return pictured or attributes.get(
        "value", "" if "title" in attributes else _DEFAULT_LABELS.get(input_type(node), "")
    )


def touch(left: Rect | None, right: Rect | None) -> bool:
    """Tell whether the second box begins where the first ends, on the same line."""
    if left is None or right is None:
        return False
    return abs(left[0] + left[2] - right[0]) < 0.5 and abs(left[1] - right[1]) < left[3]


def _is_form_control(node: Node) -> bool:
    return node.tag in ("select", "textarea") or (node.tag == "input" and input_type(node) != "hidden")


def _is_labelable(node: Node) -> bool:
    return node.tag == "button" or _is_form_control(node)


def _ends_a_caption(node: Node) -> bool:
    return node.tag == "h1" or is_link(node) or _is_labelable(node)

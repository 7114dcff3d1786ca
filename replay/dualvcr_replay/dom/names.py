"""An element's role and accessible name, read from a snapshot.

This is the rule of extension/content/dom/names.js, which reads the live page, less what only style sheets know.
tests/extension/test_naming.py holds the two together.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from dualvcr_replay.dom.snapshot import TEXT, Node, Rect

_LONGEST_NAME = 200
_LONGEST_CAPTION = 50
_CAPTION_LEVELS = 4
_MOST_VISITS = 500

_ROLES_BY_TAG = {"textarea": "textbox", "select": "combobox"}
_ROLES_BY_TYPE = {
    "checkbox": "checkbox",
    "radio": "radio",
    "search": "searchbox",
    "number": "spinbutton",
    "range": "slider",
}
_DEFAULT_LABELS = {"submit": "Submit", "reset": "Reset", "image": "Submit", "file": "Choose File"}
_BUTTON_TYPES = {"button", "submit", "reset", "image", "checkbox", "radio", "file"}
_CONTROL_TAGS = {"button", "input", "select", "textarea", "label", "summary"}
_CONTROL_ROLES = {
    *("button", "link", "checkbox", "radio", "switch", "tab", "option"),
    *("menuitem", "menuitemcheckbox", "menuitemradio", "treeitem", "combobox"),
}
_ROLES_THAT_HOLD_A_VALUE = {"combobox", "listbox", "searchbox", "slider", "spinbutton", "textbox"}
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

        self._is_drawn = [node.box is not None for node in nodes]
        for index in reversed(range(1, len(nodes))):
            self._is_drawn[nodes[index].parent] |= self._is_drawn[index]

    def naming(self, element: int) -> Naming:
        """As the recorder would write it for a press on this element: of the control that holds it, if one does."""
        control = self.control_around(element)
        name = self.name(control)
        caption = self._text_beside(control) if not name and holds_a_value(self.nodes[control]) else ""
        return Naming(role_of(self.nodes[control]), name, caption)

    def control_around(self, element: int) -> int:
        """The control that a press on the element operates, or else the element itself."""
        return next((each for each in self.lineage(element) if is_control(self.nodes[each])), element)

    def name(self, element: int, *, from_content: bool = True) -> str:
        """The first source that has words gives the name."""
        node = self.nodes[element]
        attributes = node.attributes
        shows_its_name = from_content and not holds_a_value(node)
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
        """The other elements that give it its name."""
        return self._labelled_by(element) or self._labels(element)

    def is_drawn(self, index: int) -> bool:
        """Whether the node, or anything in it, has a box."""
        return self._is_drawn[index]

    def subtree(self, root: int) -> Iterator[int]:
        stack = [root]
        while stack:
            index = stack.pop()
            yield index
            stack.extend(reversed(self.children[index]))

    def lineage(self, index: int) -> Iterator[int]:
        """The node, then its ancestors."""
        while index >= 0:
            yield index
            index = self.nodes[index].parent

    def _labelled_by(self, element: int) -> list[int]:
        keys = (
            (self._frames[element], id_) for id_ in self.nodes[element].attributes.get("aria-labelledby", "").split()
        )
        return [self._by_id[key] for key in keys if key in self._by_id]

    def _labels(self, element: int) -> list[int]:
        """The labels that name the element by its id, or that are around it."""
        nodes = self.nodes
        if not _is_labelable(nodes[element]):
            return []
        labels = list(self._labels_for.get((self._frames[element], nodes[element].attributes.get("id", "")), ()))
        for outer in self.lineage(element):
            if nodes[outer].tag == "label" and "for" not in nodes[outer].attributes:
                first_control = next(each for each in self.subtree(outer) if _is_labelable(nodes[each]))
                if first_control == element:
                    labels.append(outer)
        return sorted(each for each in labels if self.is_drawn(each) or not self.is_drawn(element))

    def _text_beside(self, field: int) -> str:
        """The few words that stand just before a field, in a cell or row that holds no other field."""
        nodes = self.nodes
        for holder in islice(self.lineage(field), _CAPTION_LEVELS):
            if holder != field and sum(_is_form_control(nodes[each]) for each in self.subtree(holder)) > 1:
                break
            earlier = [each for each in self.children[nodes[holder].parent] if each < holder]
            for sibling in reversed(earlier):
                if any(_ends_a_caption(nodes[each]) for each in self.subtree(sibling)):
                    return ""
                if words := " ".join(self._words_in(sibling, field).split()):
                    return words if len(words) <= _LONGEST_CAPTION else ""
        return ""

    def _words_of(self, elements: Iterable[int], named: int) -> str:
        return " ".join(
            self.nodes[each].attributes.get("aria-label") or self._words_in(each, named) for each in elements
        )

    def _words_in(self, root: int, named: int) -> str:
        """The first words inside a node, for the name of `named`."""
        words = ""
        previous: Rect | None = None
        for piece in islice(self._pieces(root, named), _MOST_VISITS):
            # A snapshot drops the spaces between elements, so only the boxes tell whether two texts are one word.
            words += piece.text if touch(previous, piece.box) else f" {piece.text}"
            previous = piece.box
        return words

    def _pieces(self, root: int, named: int) -> Iterator[Node]:
        """Its texts in order. An inner element's own name, and the edge of a block, come as texts with no box."""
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
        """What an element gives to a name that it lies in. None if its content speaks for it."""
        node = self.nodes[index]
        if _is_field(node):
            chosen = (each for each in self.subtree(index) if self.nodes[each].checked)
            return node.value or " ".join(self._words_in(each, each) for each in chosen)
        has_content = bool(self.children[index])
        own = node.attributes.get("aria-label", "").strip() or _native_name(node)
        return own or (None if has_content or node.tag in _INLINE_TAGS else node.attributes.get("title", ""))


def role_of(node: Node) -> str:
    """Its ARIA role if it is a control or declares one, and else its tag."""
    declared = node.attributes.get("role", "").split()
    if declared and declared[0] not in ("presentation", "none"):
        return declared[0]
    if node.tag == "input":
        return _ROLES_BY_TYPE.get(_type(node), "button" if _type(node) in _BUTTON_TYPES else "textbox")
    if _is_link(node):
        return "link"
    return "textbox" if _is_editor(node) else _ROLES_BY_TAG.get(node.tag, node.tag)


def is_control(node: Node) -> bool:
    has_role = node.attributes.get("role") in _CONTROL_ROLES
    return has_role or node.tag in _CONTROL_TAGS or _is_link(node) or _is_editor(node)


def holds_a_value(node: Node) -> bool:
    """Whether what it shows is its value, and not its name."""
    return _is_field(node) or role_of(node) in _ROLES_THAT_HOLD_A_VALUE


def _native_name(node: Node) -> str:
    """The name that HTML gives to pictures, and to buttons that are inputs."""
    attributes = node.attributes
    if node.tag in ("img", "area"):
        return attributes.get("alt", "")
    if node.tag != "input" or _type(node) not in ("button", *_DEFAULT_LABELS):
        return ""
    pictured = attributes.get("alt") if _type(node) == "image" else None
    return pictured or attributes.get("value", "" if "title" in attributes else _DEFAULT_LABELS.get(_type(node), ""))


def touch(left: Rect | None, right: Rect | None) -> bool:
    """Whether the second box begins where the first ends, on the same line."""
    if left is None or right is None:
        return False
    return abs(left[0] + left[2] - right[0]) < 0.5 and abs(left[1] - right[1]) < left[3]


def _type(node: Node) -> str:
    return node.attributes.get("type", "").lower()


def _is_link(node: Node) -> bool:
    return node.tag in ("a", "area") and "href" in node.attributes


def _is_editor(node: Node) -> bool:
    return node.attributes.get("contenteditable", "false") != "false"


def _is_form_control(node: Node) -> bool:
    return node.tag in ("select", "textarea") or (node.tag == "input" and _type(node) != "hidden")


def _is_field(node: Node) -> bool:
    """Whether it holds a typed or chosen value."""
    if node.tag == "input":
        return _type(node) not in _BUTTON_TYPES
    return node.tag in ("select", "textarea") or _is_editor(node)


def _is_labelable(node: Node) -> bool:
    return node.tag == "button" or _is_form_control(node)


def _ends_a_caption(node: Node) -> bool:
    return node.tag == "h1" or _is_link(node) or _is_labelable(node)

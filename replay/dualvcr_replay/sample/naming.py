"""What a line of history calls an element, read from a snapshot.

This is the rule of extension/content/naming.js, which reads the live page. tests/browser/test_naming.py holds the two
together.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from dualvcr_replay.sample.snapshot import TEXT, Node, Rect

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
_BUTTON_TYPES = {"button", "submit", "reset", "image", "checkbox", "radio", "file"}
_CONTROL_TAGS = {"button", "input", "select", "textarea", "label", "summary"}
_CONTROL_ROLES = {
    *("button", "link", "checkbox", "radio", "switch", "tab", "option"),
    *("menuitem", "menuitemcheckbox", "menuitemradio", "treeitem", "combobox"),
}
_INLINE_TAGS = {
    *("a", "abbr", "b", "bdi", "cite", "code", "em", "font", "i", "label", "mark"),
    *("s", "small", "span", "strong", "sub", "sup", "time", "u"),
}


class RoleAndName(NamedTuple):
    role: str
    name: str


def role_and_name(nodes: Sequence[Node], element: int) -> RoleAndName:
    """As the recorder would write them for a press on this element: of the control that holds it, if one does."""
    document = _Document(nodes)
    control = next((each for each in document.lineage(element) if _is_control(nodes[each])), element)
    return RoleAndName(_role(nodes[control]), document.name(control)[:_LONGEST_NAME])


def _role(node: Node) -> str:
    declared = node.attributes.get("role", "").split()
    if declared and declared[0] not in ("presentation", "none"):
        return declared[0]
    if node.tag == "input":
        return _ROLES_BY_TYPE.get(_type(node), "button" if _type(node) in _BUTTON_TYPES else "textbox")
    if _is_link(node):
        return "link"
    return "textbox" if _is_editor(node) else _ROLES_BY_TAG.get(node.tag, node.tag)


class _Document:
    """A snapshot's nodes, with the questions that naming asks of the DOM. Nodes are given by their indices."""

    def __init__(self, nodes: Sequence[Node]) -> None:
        self._nodes = nodes
        self._children = defaultdict[int, list[int]](list)
        for index, node in enumerate(nodes):
            self._children[node.parent].append(index)

    def name(self, element: int) -> str:
        """The first source that has words gives the name."""
        node = self._nodes[element]
        attributes = node.attributes
        is_button_input = node.tag == "input" and _type(node) in ("button", "submit", "reset")
        sources = (
            self._words_of(self._labelled_by(element)),
            attributes.get("aria-label", ""),
            self._words_of(self._labels(element)),
            attributes.get("value", "") if is_button_input else self._words_in(element),
            attributes.get("placeholder", ""),
            attributes.get("title", ""),
            self._text_beside(element) if _is_field(node) else "",
        )
        return next((" ".join(source.split()) for source in sources if source.strip()), "")

    def lineage(self, index: int) -> Iterator[int]:
        """The node, then its ancestors."""
        while index >= 0:
            yield index
            index = self._nodes[index].parent

    def _subtree(self, root: int) -> Iterator[int]:
        stack = [root]
        while stack:
            index = stack.pop()
            yield index
            stack.extend(reversed(self._children[index]))

    def _frame_of(self, index: int) -> int:
        """The root of the node's own document. Ids do not reach into other frames."""
        return next((each for each in self.lineage(index) if self._nodes[each].tag == "html"), 0)

    def _with_attribute(self, name: str, value: str, near: int) -> Iterator[int]:
        frame = self._frame_of(near)
        for index in self._subtree(frame):
            if self._nodes[index].attributes.get(name) == value and self._frame_of(index) == frame:
                yield index

    def _labelled_by(self, element: int) -> Iterator[int]:
        for id_ in self._nodes[element].attributes.get("aria-labelledby", "").split():
            yield from islice(self._with_attribute("id", id_, element), 1)

    def _labels(self, element: int) -> list[int]:
        """The labels that name the element by its id, or that are around it."""
        nodes = self._nodes
        if not _is_labelable(nodes[element]):
            return []
        id_ = nodes[element].attributes.get("id")
        labels = list(self._with_attribute("for", id_, element)) if id_ else []
        for outer in self.lineage(element):
            if nodes[outer].tag == "label" and "for" not in nodes[outer].attributes:
                first_control = next(each for each in self._subtree(outer) if _is_labelable(nodes[each]))
                if first_control == element:
                    labels.append(outer)
        return sorted(each for each in labels if nodes[each].tag == "label")

    def _text_beside(self, field: int) -> str:
        """The few words that stand just before a field, in a cell or row that holds no other field."""
        nodes = self._nodes
        for holder in islice(self.lineage(field), _CAPTION_LEVELS):
            if holder != field and sum(_is_form_control(nodes[each]) for each in self._subtree(holder)) > 1:
                break
            earlier = [each for each in self._children[nodes[holder].parent] if each < holder]
            for sibling in reversed(earlier):
                if any(_ends_a_caption(nodes[each]) for each in self._subtree(sibling)):
                    return ""
                if words := " ".join(self._words_in(sibling).split()):
                    return words if len(words) <= _LONGEST_CAPTION else ""
        return ""

    def _words_of(self, elements: Iterable[int]) -> str:
        return " ".join(map(self._words_in, elements))

    def _words_in(self, root: int) -> str:
        """The first words drawn inside a node, leaving out what fields hold."""
        words = ""
        previous: Rect | None = None
        for piece in islice(self._pieces(root), _MOST_VISITS):
            # A snapshot drops the spaces between elements, so only the boxes tell whether two texts are one word.
            words += piece.text if _touch(previous, piece.box) else f" {piece.text}"
            previous = piece.box
        return words

    def _pieces(self, root: int) -> Iterator[Node]:
        """Its texts in order. A picture's `alt` and the edge of a block come as texts with no box."""
        skips_hidden = self._is_drawn(root)
        stack: list[int | None] = [root]
        while stack:
            index = stack.pop()
            if index is None:
                yield Node(root)
                continue
            node = self._nodes[index]
            if node.tag == TEXT:
                yield node
            elif not _is_field(node) and (not skips_hidden or self._is_drawn(index)):
                if node.tag not in _INLINE_TAGS:
                    yield Node(root, text=node.attributes.get("alt", ""))
                    stack.append(None)
                stack.extend(reversed(self._children[index]))

    def _is_drawn(self, index: int) -> bool:
        return any(self._nodes[each].box for each in self._subtree(index))


def _touch(left: Rect | None, right: Rect | None) -> bool:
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


def _is_control(node: Node) -> bool:
    has_role = node.attributes.get("role") in _CONTROL_ROLES
    return has_role or node.tag in _CONTROL_TAGS or _is_link(node) or _is_editor(node)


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

"""A snapshot as a tree in Mind2Web's vocabulary of tags and attributes."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache

from dualvcr_replay.dom.geometry import Box
from dualvcr_replay.dom.snapshot import TEXT, Node, Snapshot

SALIENT_ATTRIBUTES = frozenset(
    {
        *("alt", "aria_description", "aria_label", "aria_role", "label", "name", "placeholder", "role"),
        *("title", "type", "value", "input_checked", "input_value", "option_selected", "text_value"),
    }
)
_LIVE_STATE = {"input_checked", "input_value", "option_selected", "text_value"}
_COPIED_ATTRIBUTES = {name.replace("_", "-"): name for name in SALIENT_ATTRIBUTES - _LIVE_STATE | {"class", "id"}}

# libxml2 refuses documents more than 256 deep unless asked, and other tools read our exports with it.
DEEPEST_PARENT = 240
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


@dataclass(slots=True, eq=False)
class TreeNode:
    """A node of a snapshot, linked to its parent and its children."""

    id: int
    tag: str
    text: str
    attributes: dict[str, str]
    box: Box | None
    parent: TreeNode | None
    depth: int
    is_reachable: bool
    """Sites hide things left of the page or above it. A right-to-left page really extends to the left."""
    children: list[TreeNode] = field(default_factory=list)
    is_part: bool = False
    """Whether it is one of several things to press in a clickable container. `parts.mark_parts` sets this."""

    @property
    def is_text(self) -> bool:
        """Return whether it is a text node."""
        return self.tag == "text"

    def lineage(self) -> Iterator[TreeNode]:
        """Yield this node, then its ancestors."""
        node: TreeNode | None = self
        while node:
            yield node
            node = node.parent

    def descendants(self) -> Iterator[TreeNode]:
        """Yield all the nodes inside this one, in document order."""
        for child in self.children:
            yield child
            yield from child.descendants()


def build_tree(snapshot: Snapshot) -> list[TreeNode]:
    """Return every node of the snapshot as a `TreeNode`, at its own index. Parents come before their children."""
    nodes: list[TreeNode] = []
    left_edge = min(snapshot.viewport[0], 0)
    for index, node in enumerate(snapshot.nodes):
        parent = nodes[node.parent] if index else None
        if parent and parent.depth > DEEPEST_PARENT + (node.tag == TEXT):
            parent = parent.parent
        box = Box(*node.box) if node.box else None
        is_reachable = box is not None and box.right > left_edge and box.bottom > 0
        depth = parent.depth + 1 if parent else 0
        nodes.append(
            TreeNode(
                index, _xml_tag(node.tag), xml_text(node.text), _attributes(node), box, parent, depth, is_reachable
            )
        )
        if parent:
            parent.children.append(nodes[-1])
    return nodes


@lru_cache(maxsize=1024)
def _xml_tag(tag: str) -> str:
    if tag == TEXT:
        return "text"
    name = re.sub(r"[^a-z0-9_-]", "-", tag.lower()[:100])
    if name == "text":  # SVG has an element of this name.
        return "svg-text"
    return name if name[:1].isalpha() else f"_{name}"


def xml_text(text: str) -> str:
    """Return a text without the characters that XML forbids, and with plain spaces for non-breaking ones."""
    return text if text.isprintable() else _NOT_IN_XML.sub("", text).replace("\xa0", " ")


def _attributes(node: Node) -> dict[str, str]:
    attributes = {
        _COPIED_ATTRIBUTES[name]: xml_text(value)
        for name, value in node.attributes.items()
        if name in _COPIED_ATTRIBUTES
    }
    if node.attributes.get("contenteditable", "false") != "false":
        attributes.setdefault("role", "textbox")
    if node.value is not None:
        attributes["text_value" if node.tag == "textarea" else "input_value"] = xml_text(node.value)
    if node.checked:
        attributes["option_selected" if node.tag == "option" else "input_checked"] = "true"
    if node.clickable:
        attributes["is_clickable"] = "true"
    return attributes

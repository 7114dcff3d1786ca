"""The separate controls inside an element that is clickable as a whole, such as the words of a toolbar.

Children inherit the hand cursor, and one listener can serve them all, so a snapshot marks only their container.
`controlOf` in extension/content/dom/controls.js must never choose a target that holds several of these parts.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from dualvcr_replay.dom.roles import Trait, roles_with
from dualvcr_replay.sample.tree import TreeNode

_CONTROL_TAGS = {"a", "area", "button", "input", "label", "option", "select", "summary", "textarea"}
_CONTROL_ROLES = roles_with(Trait.CONTROL | Trait.TAKES_TEXT)
_INDIVISIBLE_TAGS = {"svg", "pre", "code"}
_HEADINGS = {"h1", "h2", "h3", "h4", "h5", "h6"}
_FORMATTING = {"b", "strong", "i", "em", "mark", "small", "sub", "sup", "u"}
_SMALLEST_ICON = 8
"""In pixels. The bars of a menu icon are thinner."""


def mark_parts(nodes: Sequence[TreeNode]) -> None:
    """Set `is_part` on each separate part of a clickable container, and pass `is_clickable` on to it.

    A container with links or buttons in it may be a whole page that listens for clicks. Its parts are not called
    clickable, or every paragraph would look like a control.
    """
    with_text, with_control, with_editor = set[TreeNode | None](), set[TreeNode | None](), set[TreeNode | None]()
    for node in reversed(nodes):
        if node in with_text or (node.is_text and node.box):
            with_text.add(node.parent)
        if node in with_control or _is_control(node):
            with_control.add(node.parent)
        if node in with_editor or node.tag == "textarea":
            with_editor.add(node.parent)

    undivided: set[TreeNode | None] = set()
    containers: dict[TreeNode | None, TreeNode] = {}
    for node in nodes:
        if node.parent in undivided or node.tag in _INDIVISIBLE_TAGS or _is_control(node):
            undivided.add(node)
            continue
        container = node if "is_clickable" in node.attributes else containers.get(node.parent)
        if container is None or container in with_editor:  # A code editor draws its tokens around a text area.
            continue
        containers[node] = container
        for part in _separate_children(node, with_text):
            part.is_part = not _is_control(part)
            if part.is_part and container not in with_control:
                part.attributes["is_clickable"] = "true"


def _separate_children(parent: TreeNode, with_text: set[TreeNode | None]) -> list[TreeNode]:
    """Return the children that stand for different things. An icon and its label, or a card's lines, stand for one."""
    drawn = [child for child in parent.children if not child.is_text]
    has_own_words = any(child.is_text and any(map(str.isalnum, child.text)) for child in parent.children)
    labels = [child for child in drawn if child in with_text and not (has_own_words and child.tag in _FORMATTING)]
    icons = _side_by_side([child for child in drawn if child not in with_text and _has_icon_size(child)])
    tags = Counter(child.tag for child in labels)
    if not _HEADINGS.isdisjoint(tags):
        labels = [child for child in labels if tags[child.tag] > 1]
    if len(labels) > 1:
        return labels + icons
    if len(icons) > 1:
        return icons
    # An icon with a name of its own, beside other words, does something else than they do.
    is_beside_words = parent in with_text
    return [icon for icon in icons if is_beside_words and not {"title", "aria_label"}.isdisjoint(icon.attributes)]


def _side_by_side(icons: list[TreeNode]) -> list[TreeNode]:
    """Return no icons if they are all layers of one picture."""
    boxes = [icon.box for icon in icons if icon.box]
    return [] if len(boxes) > 1 and all(map(boxes[0].holds_centre_of, boxes)) else icons


def _has_icon_size(node: TreeNode) -> bool:
    return node.box is not None and min(node.box.width, node.box.height) >= _SMALLEST_ICON


def _is_control(node: TreeNode) -> bool:
    return node.tag in _CONTROL_TAGS or node.attributes.get("role") in _CONTROL_ROLES

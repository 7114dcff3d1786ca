"""A page as indented lines of roles and names, in the notation of BrowserGym's accessibility trees."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from dualvcr_replay.dom.names import NodeNames
from dualvcr_replay.dom.roles import holds_a_value, is_control, role_of
from dualvcr_replay.dom.snapshot import TEXT, Node

_ROLES_BY_TAG = {
    **dict.fromkeys(("h1", "h2", "h3", "h4", "h5", "h6"), "heading"),
    **dict.fromkeys(("ul", "ol"), "list"),
    **dict.fromkeys(("img", "svg"), "image"),
    **{tag: tag for tag in ("article", "button", "dialog", "form", "main", "option", "table")},
    "aside": "complementary",
    "fieldset": "group",
    "footer": "contentinfo",
    "header": "banner",
    "iframe": "Iframe",
    "label": "LabelText",
    "li": "listitem",
    "nav": "navigation",
    "p": "paragraph",
    "summary": "button",
    "td": "cell",
    "th": "columnheader",
    "tr": "row",
}
_STATES = ("checked", "expanded", "pressed", "selected")
_DEEPEST_INDENT = 40


def tree_text(names: NodeNames, ids: Mapping[int, str], title: str, url: str) -> str:
    """Return the visible part of a page as an accessibility tree.

    `ids` holds the id of each candidate, by its index among the nodes.
    """
    root = f"RootWebArea {title!r}" + (f", url={url!r}" if url else "")
    return "\n".join([root, *_lines(names, ids)] if names.nodes else [root])


def _lines(names: NodeNames, ids: Mapping[int, str]) -> Iterator[str]:
    has_boxes = names.is_drawn(0)  # Some sources have none.
    stack = [(0, 1, "")]
    while stack:
        index, depth, said = stack.pop()
        node, indent = names.nodes[index], "\t" * min(depth, _DEEPEST_INDENT)
        if has_boxes and not names.is_drawn(index) and not _is_in_a_list(names, index):
            continue
        if node.tag == TEXT:
            if (words := " ".join(node.text.split())) not in said:
                yield f"{indent}StaticText {words!r}"
            continue
        role = _role(node)
        if role != "generic" or index in ids:
            name = names.name(index, from_content=role == "option" or (is_control(node) and node.tag != "label"))
            head = f"[{ids[index]}] {role} {name!r}" if index in ids else f"{role} {name!r}"
            yield indent + ", ".join([head, *_properties(node)])
            depth, said = depth + 1, name or said
        stack.extend((child, depth, said) for child in reversed(names.children[index]))


def _is_in_a_list(names: NodeNames, index: int) -> bool:
    """Return whether a node is an option or a group of options, which have no box until their list opens."""
    return names.nodes[index].tag in ("option", "optgroup")


def _role(node: Node) -> str:
    role = role_of(node)
    return _ROLES_BY_TAG.get(role, "generic") if role == node.tag else role


def _properties(node: Node) -> Iterator[str]:
    attributes = node.attributes
    if node.value and holds_a_value(node):
        yield f"value={node.value!r}"
    if node.checked:
        yield "selected=True" if node.tag == "option" else "checked='true'"
    yield from (f"{state}={attributes[f'aria-{state}']!r}" for state in _STATES if f"aria-{state}" in attributes)
    if "disabled" in attributes:
        yield "disabled=True"
    if attributes.get("href"):
        yield f"url={attributes['href']!r}"

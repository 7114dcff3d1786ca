"""An accessibility tree in the vocabulary of Mind2Web's cleaned HTML, which is what models read."""

from __future__ import annotations

from collections.abc import Sequence

from lxml import etree

from dualvcr_replay.dom.roles import Trait, roles_with
from dualvcr_replay.formats.browsergym.tree import TreeLine
from dualvcr_replay.sample.page import NODE_ID, Candidate
from dualvcr_replay.sample.tree import DEEPEST_PARENT, xml_text

_INPUT_TYPES = {
    "textbox": "text",
    "searchbox": "search",
    "spinbutton": "number",
    "slider": "range",
    "checkbox": "checkbox",
    "radio": "radio",
}
_TAGS = {
    **dict.fromkeys(_INPUT_TYPES, "input"),
    **{
        role: role
        for role in ("article", "button", "code", "form", "main", "mark", "option", "strong", "table", "time")
    },
    "DisclosureTriangle": "summary",
    "LabelText": "label",
    "banner": "header",
    "cell": "td",
    "columnheader": "th",
    "contentinfo": "footer",
    "heading": "h2",
    "image": "img",
    "link": "a",
    "list": "ul",
    "listitem": "li",
    "navigation": "nav",
    "paragraph": "p",
    "row": "tr",
    "rowheader": "th",
}
_CONTROL_ROLES = roles_with(Trait.CONTROL | Trait.HOLDS_VALUE) | {"DisclosureTriangle"}
_TEXT_ROLES = ("StaticText", "ListMarker")


def cleaned_page(lines: Sequence[TreeLine]) -> tuple[str, list[Candidate]]:
    """Convert a tree to cleaned HTML, and return that with its candidates: every node that has an id."""
    root, candidates = etree.Element("html"), []
    open_nodes = [(-1, root)]
    names: dict[etree._Element, str] = {}
    for line, following in zip(lines, [*lines[1:], None], strict=False):
        while open_nodes[-1][0] >= line.depth:
            open_nodes.pop()
        parent = open_nodes[min(len(open_nodes) - 1, DEEPEST_PARENT)][1]
        if line.role in _TEXT_ROLES:
            _add_text(parent, line.name)
        elif line.role != "RootWebArea":
            attributes = attributes_of(line)
            node = etree.SubElement(parent, tag_of(line), ({NODE_ID: line.id} if line.id else {}) | attributes)
            open_nodes.append((line.depth, node))
            # The tree leaves out a text that only repeats its parent's name.
            if not _is_named_from_outside(line) and not (following and following.depth > line.depth):
                _add_text(node, line.name)
            elif line.name and line.role in _CONTROL_ROLES:
                names[node] = xml_text(line.name)
            if line.id:
                clickable = {"is_clickable": "true"} if line.role in _CONTROL_ROLES else {}
                candidates.append(Candidate(line.id, tag_of(line), None, attributes | clickable))
    for node, name in names.items():
        inside = "".join(descendant.text or descendant.get("alt", "") for descendant in node.iter())
        if "".join(name.split()) != "".join(inside.split()):
            node.set("aria_label", name)
    etree.indent(root)
    return etree.tostring(root, encoding="unicode"), candidates


def tag_of(line: TreeLine) -> str:
    """Return the HTML tag that stands for a node's role."""
    if line.role == "combobox":  # A native list announces a menu.
        return "select" if line.properties.get("hasPopup") == "menu" else "input"
    return _TAGS.get(line.role, "div")


def attributes_of(line: TreeLine) -> dict[str, str]:
    """Return a node's role, name and state as Mind2Web's attributes."""
    tag, properties = tag_of(line), line.properties
    attributes = {
        "role": line.role if line.role not in (*_TAGS, "generic") and tag != "select" else "",
        "type": _INPUT_TYPES.get(line.role, ""),
        "alt" if tag == "img" else "aria_label": line.name if _is_named_from_outside(line) else "",
        "input_value": properties.get("value", "") if tag == "input" else "",
        "input_checked": "true" if properties.get("checked") == "true" else "",
        "option_selected": "true" if properties.get("selected") == "True" and tag == "option" else "",
    }
    return {name: xml_text(value) for name, value in attributes.items() if value}


def _is_named_from_outside(line: TreeLine) -> bool:
    """Return whether a node's name comes from a label or an attribute, and not from text inside it."""
    return tag_of(line) in ("input", "select", "img")


def _add_text(parent: etree._Element, text: str) -> None:
    if words := " ".join(xml_text(text).split()):
        etree.SubElement(parent, "text").text = words

"""The table of ARIA roles, and the role and kind of a snapshot's element."""

from __future__ import annotations

from enum import Flag, auto
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from dualvcr_replay.dom.snapshot import Node


class Trait(Flag):
    CONTROL = auto()
    """It is made to be pressed, and a press on anything inside it operates it."""
    HOLDS_VALUE = auto()
    """What it shows is its value, and not its name."""
    TAKES_TEXT = auto()
    TOGGLE = auto()
    NAMED_BY_CONTENT = auto()
    MIND2WEB_CLICKABLE = auto()
    """Mind2Web's cleaning counts it as clickable."""
    MODEL_CONTROL = auto()
    """The models' features count it as a control. Trained weights depend on this column."""


_PRESSED = Trait.CONTROL | Trait.NAMED_BY_CONTENT
_IN_BOTH = Trait.MIND2WEB_CLICKABLE | Trait.MODEL_CONTROL
ROLES = {
    **dict.fromkeys(("button", "link", "menuitem", "option", "tab", "treeitem"), _PRESSED | _IN_BOTH),
    **dict.fromkeys(("checkbox", "radio"), _PRESSED | Trait.TOGGLE | _IN_BOTH),
    **dict.fromkeys(("menuitemcheckbox", "menuitemradio"), _PRESSED | Trait.TOGGLE),
    "switch": _PRESSED | Trait.TOGGLE | Trait.MODEL_CONTROL,
    "combobox": Trait.CONTROL | Trait.HOLDS_VALUE | _IN_BOTH,
    "searchbox": Trait.HOLDS_VALUE | Trait.TAKES_TEXT | _IN_BOTH,
    "textbox": Trait.HOLDS_VALUE | Trait.TAKES_TEXT | Trait.MODEL_CONTROL,
    "listbox": Trait.HOLDS_VALUE | Trait.MIND2WEB_CLICKABLE,
    **dict.fromkeys(("slider", "spinbutton"), Trait.HOLDS_VALUE),
    "gridcell": Trait.NAMED_BY_CONTENT | Trait.MODEL_CONTROL,
    **dict.fromkeys(("cell", "columnheader", "heading", "row", "rowheader", "tooltip"), Trait.NAMED_BY_CONTENT),
}


def roles_with(traits: Trait) -> frozenset[str]:
    """Return the roles that have any of these traits."""
    return frozenset(role for role, own in ROLES.items() if own & traits)


Kind = Literal["field", "list", "toggle", "file", "control", "plain"]
"""Only elements of one kind can stand for each other. A link and a button are both controls."""

HEADING_TAGS = ("h1", "h2", "h3", "h4", "h5", "h6")

_CONTROL_ROLES, _VALUE_ROLES, _TOGGLE_ROLES = map(roles_with, (Trait.CONTROL, Trait.HOLDS_VALUE, Trait.TOGGLE))
_CONTROL_TAGS = {"button", "input", "select", "textarea", "label", "summary"}
_BUTTON_TYPES = {"button", "submit", "reset", "image", "checkbox", "radio", "file"}
_ROLES_BY_TAG = {"textarea": "textbox", "select": "combobox"}
_ROLES_BY_TYPE = {
    "checkbox": "checkbox",
    "radio": "radio",
    "search": "searchbox",
    "number": "spinbutton",
    "range": "slider",
}


def role_of(node: Node) -> str:
    """Return an element's ARIA role if it is a control or declares one, and otherwise its tag."""
    declared = node.attributes.get("role", "").split()
    if declared and declared[0] not in ("presentation", "none"):
        return declared[0]
    if node.tag == "input":
        return _ROLES_BY_TYPE.get(input_type(node), "button" if input_type(node) in _BUTTON_TYPES else "textbox")
    if is_link(node):
        return "link"
    return "textbox" if _is_editor(node) else _ROLES_BY_TAG.get(node.tag, node.tag)


def kind_of(node: Node) -> Kind:
    """Return the kind of an element."""
    if not node.attributes and node.tag not in _CONTROL_TAGS:
        return "plain"
    if not is_control(node):
        return "field" if holds_a_value(node) else "plain"
    if node.tag == "select":
        return "list"
    if node.tag == "input" and input_type(node) == "file":
        return "file"
    return "toggle" if role_of(node) in _TOGGLE_ROLES else "field" if holds_a_value(node) else "control"


def is_control(node: Node) -> bool:
    """Tell whether an element is made to be operated."""
    return (
        node.tag in _CONTROL_TAGS or node.attributes.get("role") in _CONTROL_ROLES or is_link(node) or _is_editor(node)
    )


def holds_a_value(node: Node) -> bool:
    """Tell whether what an element shows is its value, and not its name."""
    return is_field(node) or ("role" in node.attributes and role_of(node) in _VALUE_ROLES)


def is_field(node: Node) -> bool:
    """Tell whether an element is a native field or an editor, and so holds a typed or chosen value."""
    if node.tag == "input":
        return input_type(node) not in _BUTTON_TYPES
    return node.tag in ("select", "textarea") or _is_editor(node)


def is_link(node: Node) -> bool:
    """Tell whether an element is a link with an address."""
    return node.tag in ("a", "area") and "href" in node.attributes


def is_submit_button(node: Node) -> bool:
    """Tell whether a press on the element sends its form, if it is in one."""
    return node.attributes.get("type", "submit" if node.tag == "button" else "").lower() == "submit"


def input_type(node: Node) -> str:
    """Return the `type` attribute in lower case."""
    return node.attributes.get("type", "").lower()


def _is_editor(node: Node) -> bool:
    return node.attributes.get("contenteditable", "false") != "false"

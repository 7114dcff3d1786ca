"""What each candidate says about itself, in plain words."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice

from lxml import etree

from dualvcr_replay.sample.geometry import Box
from dualvcr_replay.sample.model import Op
from dualvcr_replay.sample.page import Candidate, Page, is_bare

_LONGEST_LABEL = 24
_LONGEST_WORD = 60
_NAMING_ATTRIBUTES = ("aria_label", "alt", "placeholder", "title", "label", "aria_description")
_PRESSED_INPUTS = {"button", "submit", "reset", "image", "file", "checkbox", "radio"}
_ROLES_BY_TAG = {"a": "link", "select": "dropdown", "textarea": "textbox", "img": "image", "svg": "icon"}
_CONTROL_TAGS = {"a", "button", "input", "select", "textarea", "summary"}
_CONTROL_ROLES = {
    *("button", "link", "checkbox", "radio", "switch", "tab", "option", "menuitem"),
    *("treeitem", "combobox", "searchbox", "textbox", "gridcell"),
}


@dataclass(frozen=True, slots=True, eq=False)
class Element:
    id: str
    node: etree._Element
    box: Box | None
    attributes: Mapping[str, str]
    role: str
    label: str
    is_named: bool
    """Whether the label is meant for people. If nothing is, a name meant for scripts stands in."""
    op: Op
    is_control: bool
    """Whether it is made to be acted on, as against text and containers."""
    has_own_words: bool
    """As against a container, which only repeats the words of what lies in it."""

    @property
    def is_checked(self) -> bool:
        return self._field.get("input_checked") == "true"

    @property
    def is_toggle(self) -> bool:
        return self.role in ("checkbox", "radio", "switch")

    @property
    def value(self) -> str:
        """What the field holds now."""
        if _is_editor(self.node):
            return words_in(self.node)
        return self._field.get("input_value") or self._field.get("text_value") or ""

    @property
    def options(self) -> list[str]:
        return [words_in(option) or option.get("label", "") for option in self.node.iter("option")]

    @property
    def chosen(self) -> str:
        return next((words_in(option) for option in self.node.iter("option") if option.get("option_selected")), "")

    @property
    def _field(self) -> etree._Element:
        return _field_of(self.node)


@lru_cache(1)
def describe(page: Page) -> Sequence[Element]:
    """The last page is kept, since the server asks again to name the elements that a model has picked."""
    # Where a source does not say what is clickable, nothing can be ruled out.
    knows_clickable = any("is_clickable" in candidate.attributes for candidate in page.candidates)
    return [_element(candidate, page.node(candidate.id), knows_clickable) for candidate in page.candidates]


def _field_of(node: etree._Element) -> etree._Element:
    """A label stands for the field inside it, and Mind2Web often names it as the target."""
    return next(node.iter("input", "select", "textarea"), node) if node.tag == "label" else node


def _label(node: etree._Element) -> str:
    """The first words that name the element or lie inside it."""
    words = (word[:_LONGEST_WORD] for phrase in _phrases(node) for word in phrase.split())
    return " ".join(islice(words, _LONGEST_LABEL))


def _scripts_name(node: etree._Element, attributes: Mapping[str, str]) -> str:
    is_icon = node.tag not in ("input", "textarea", "select")
    icon_names = (attributes.get("id"), attributes.get("class")) if is_icon else ()
    return next(filter(None, (node.get("name"), node.get("class"), *icon_names)), "")[:_LONGEST_WORD]


def words_in(node: etree._Element) -> str:
    return " ".join(" ".join(map(str, node.itertext())).split())


def _is_editor(node: etree._Element) -> bool:
    """What lies inside a rich-text editor is its value, not its name."""
    return node.get("role") == "textbox" and node.tag not in ("input", "textarea")


def _phrases(root: etree._Element) -> Iterator[str]:
    seen: set[str] = set()
    for node in [root] if _is_editor(root) else root.iter(etree.Element):
        for phrase in (*_names(node), node.text):
            if phrase and (key := phrase.strip().lower()) not in seen:
                seen.add(key)
                yield phrase


def _names(node: etree._Element) -> Sequence[str | None]:
    if is_bare(node):
        return ()
    shown_value = node.get("value") if node.tag == "input" and node.get("type") in ("submit", "button") else None
    return (*map(node.get, _NAMING_ATTRIBUTES), shown_value)


def _element(candidate: Candidate, node: etree._Element, knows_clickable: bool) -> Element:
    field = _field_of(node)
    tag = candidate.tag if field is node else str(field.tag)
    kind, role = field.get("type", "").lower(), field.get("role", "")
    op: Op = "CLICK"
    if tag == "select":
        op, role = "SELECT", ""
    elif tag == "input" and kind in _PRESSED_INPUTS:
        role = role or (kind if kind in ("checkbox", "radio") else "button")
    elif tag in ("input", "textarea") or role in ("textbox", "searchbox"):
        op, role = "TYPE", "search box" if "search" in kind + role else "textbox"
    is_control = tag in _CONTROL_TAGS or role in _CONTROL_ROLES or "is_clickable" in candidate.attributes
    role = role or _ROLES_BY_TAG.get(tag, tag if tag in _CONTROL_TAGS else "")
    is_control = is_control or op != "CLICK" or not knows_clickable
    name = _label(node)
    label = name or _scripts_name(node, candidate.attributes)
    return Element(
        candidate.id,
        node,
        candidate.box,
        candidate.attributes,
        role,
        label,
        bool(name),
        op,
        is_control,
        has_own_words=bool(label) and (is_control or len(node) == 0 or node.find("text") is not None),
    )

"""What each candidate says about itself, in plain words."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from weakref import WeakKeyDictionary

from lxml import etree

from dualvcr_replay.dom.geometry import Box
from dualvcr_replay.dom.roles import Trait, roles_with
from dualvcr_replay.episode.operations import CLICK, SELECT, TYPE
from dualvcr_replay.sample.page import Candidate, Page, is_bare
from dualvcr_replay.text.values import format_of

_LONGEST_LABEL = 24
_LONGEST_WORD = 60
_NAMING_ATTRIBUTES = ("aria_label", "alt", "placeholder", "title", "label", "aria_description")
_PRESSED_INPUTS = {"button", "submit", "reset", "image", "file", "checkbox", "radio"}
_ROLES_BY_TAG = {"a": "link", "select": "dropdown", "textarea": "textbox", "img": "image", "svg": "icon"}
_CONTROL_TAGS = {"a", "button", "input", "select", "textarea", "summary"}
_CONTROL_ROLES = roles_with(Trait.MODEL_CONTROL)


@dataclass(frozen=True, slots=True, eq=False)
class Element:
    """A candidate, with its parsed node and what can be read from that."""

    id: str
    node: etree._Element
    box: Box | None
    attributes: Mapping[str, str]
    role: str
    label: str
    is_named: bool
    """Whether the label is meant for people. If nothing is, a name meant for scripts stands in."""
    op: str
    """What is usually done with an element of its kind."""
    is_control: bool
    """Whether it is made to be acted on, as against text and containers."""
    has_own_words: bool
    """False for a container, which only repeats the words of what lies in it."""

    @property
    def is_field(self) -> bool:
        """Return whether it takes a typed or chosen value."""
        return self.op != CLICK

    @property
    def is_text_field(self) -> bool:
        """Return whether it takes typed text."""
        return self.op == TYPE

    @property
    def is_dropdown(self) -> bool:
        """Return whether it is a native list of options."""
        return self.op == SELECT

    @property
    def input_type(self) -> str:
        """Return the `type` attribute of its field, in lower case."""
        return self._field.get("type", "").lower()

    @property
    def is_checked(self) -> bool:
        """Return whether its checkbox or radio button is checked."""
        return self._field.get("input_checked") == "true"

    @property
    def is_toggle(self) -> bool:
        """Return whether it is a checkbox, a radio button or a switch."""
        return self.role in ("checkbox", "radio", "switch")

    @property
    def value(self) -> str:
        """Return what the field holds now."""
        if _is_editor(self.node):
            return words_in(self.node)
        return self._field.get("input_value") or self._field.get("text_value") or ""

    @property
    def options(self) -> list[str]:
        """Return the words of each of its options."""
        return [words_in(option) or option.get("label", "") for option in self.node.iter("option")]

    @property
    def chosen(self) -> str:
        """Return the option that a dropdown shows now."""
        return next((words_in(option) for option in self.node.iter("option") if option.get("option_selected")), "")

    def value_format(self, name: str) -> str:
        """Return the format that the field wants, as `format_of` gives it. Its name may hold a hint."""
        return format_of(self.input_type, f"{self.label} {name}")

    @property
    def _field(self) -> etree._Element:
        return _field_of(self.node)


# The server asks for a page's elements again, to name those that a model has picked.
_ELEMENTS_BY_PAGE: WeakKeyDictionary[Page, list[Element]] = WeakKeyDictionary()


def elements_of(page: Page) -> Sequence[Element]:
    """Return the page's candidates as elements, in document order."""
    if page not in _ELEMENTS_BY_PAGE:
        knows_clickable = any("is_clickable" in candidate.attributes for candidate in page.candidates)
        _ELEMENTS_BY_PAGE[page] = [
            _element(candidate, page.node(candidate.id), knows_clickable) for candidate in page.candidates
        ]
    return _ELEMENTS_BY_PAGE[page]


def _field_of(node: etree._Element) -> etree._Element:
    """Return the node, or for a label the field inside it. Mind2Web often names the label as the target."""
    return next(node.iter("input", "select", "textarea"), node) if node.tag == "label" else node


def _label(node: etree._Element) -> str:
    """Return the first words that name the element or lie inside it."""
    words = (word[:_LONGEST_WORD] for phrase in _phrases(node) for word in phrase.split())
    return " ".join(islice(words, _LONGEST_LABEL))


def _name_for_scripts(node: etree._Element, attributes: Mapping[str, str]) -> str:
    """Return what the markup calls an element that shows people no words."""
    is_icon = node.tag not in ("input", "textarea", "select")
    icon_names = (attributes.get("id"), attributes.get("class")) if is_icon else ()
    return next(filter(None, (node.get("name"), node.get("class"), *icon_names)), "")[:_LONGEST_WORD]


def words_in(node: etree._Element) -> str:
    """Return all the text inside a node, with single spaces."""
    return " ".join(" ".join(map(str, node.itertext())).split())


def _is_editor(node: etree._Element) -> bool:
    """Return whether a node is a rich-text editor. What lies inside one is its value, not its name."""
    return node.get("role") == "textbox" and node.tag not in ("input", "textarea")


def _phrases(root: etree._Element) -> Iterator[str]:
    """Yield the names and texts in an element, each once."""
    seen: set[str] = set()
    for node in [root] if _is_editor(root) else root.iter(etree.Element):
        for phrase in (node.text,) if is_bare(node) else (*_names(node), node.text):
            if phrase and (key := phrase.strip().lower()) not in seen:
                seen.add(key)
                yield phrase


def _names(node: etree._Element) -> Sequence[str | None]:
    shown_value = node.get("value") if node.tag == "input" and node.get("type") in ("submit", "button") else None
    return (*map(node.get, _NAMING_ATTRIBUTES), shown_value)


def _element(candidate: Candidate, node: etree._Element, knows_clickable: bool) -> Element:
    field = _field_of(node)
    tag = candidate.tag if field is node else str(field.tag)
    op, own_role = _operation_and_role(tag, field)
    is_control = (
        op != CLICK
        or tag in _CONTROL_TAGS
        or own_role in _CONTROL_ROLES
        or "is_clickable" in candidate.attributes
        or not knows_clickable  # Where a source does not say what is clickable, nothing can be ruled out.
    )
    name = _label(node)
    label = name or _name_for_scripts(node, candidate.attributes)
    return Element(
        id=candidate.id,
        node=node,
        box=candidate.box,
        attributes=candidate.attributes,
        role=own_role or _ROLES_BY_TAG.get(tag, tag if tag in _CONTROL_TAGS else ""),
        label=label,
        is_named=bool(name),
        op=op,
        is_control=is_control,
        has_own_words=bool(label) and (is_control or len(node) == 0 or node.find("text") is not None),
    )


def _operation_and_role(tag: str, field: etree._Element) -> tuple[str, str]:
    """Return the usual operation for an element, and the role that its attributes give it, if they give one."""
    kind, role = field.get("type", "").lower(), field.get("role", "")
    if tag == "select":
        return SELECT, ""
    if tag == "input" and kind in _PRESSED_INPUTS:
        return CLICK, role or (kind if kind in ("checkbox", "radio") else "button")
    if tag in ("input", "textarea") or role in ("textbox", "searchbox"):
        return TYPE, "search box" if "search" in kind + role else "textbox"
    return CLICK, role

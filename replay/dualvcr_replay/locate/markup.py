"""What the markup says of an element, apart from its words: its identifiers, its neighbours and its form."""

from __future__ import annotations

import re

from dualvcr_replay.dom.index import PageIndex
from dualvcr_replay.dom.roles import is_submit_button
from dualvcr_replay.text.words import comparable

_IDENTIFYING_ATTRIBUTES = ("id", "name", "autocomplete", "data-testid")


def identifiers(page: PageIndex, element: int) -> set[tuple[str, str]]:
    """Return the attributes by which scripts and servers know an element.

    One with a digit is left out, since it is often only a count that another row can get.
    """
    attributes, is_field = page.nodes[element].attributes, page.kind(element) in ("field", "list")
    found = {(name, attributes[name]) for name in _IDENTIFYING_ATTRIBUTES if attributes.get(name)}
    if attributes.get("href", "#").partition("#")[0] and not attributes["href"].startswith("javascript:"):
        found.add(("href", attributes["href"]))
    if attributes.get("type") in ("email", "password", "tel"):
        found.add(("type", attributes["type"]))
    counted = {(name, value) for name, value in found if re.search(r"\d", value) and not (is_field and name == "name")}
    return found - counted - {("autocomplete", "off"), ("autocomplete", "on")}


def is_unique(page: PageIndex, attribute: str, value: str) -> bool:
    """Tell whether an identifier stands for one thing on its page. Links to one address all do the same."""
    return attribute == "href" or sum(node.attributes.get(attribute) == value for node in page.nodes) == 1


def adjacent_texts(page: PageIndex, element: int) -> tuple[str, str]:
    """Return the text before an element and the one after it, apart from its own label."""
    own, name = page.subtree(element), comparable(page.name(element))
    sides = reversed(page.text_nodes(range(own.start))), page.text_nodes(range(own.stop, len(page.nodes)))
    before, after = (
        next((text for node in side if (text := page.comparable_texts[node]) != name), "") for side in sides
    )
    return before, after


def form_around(page: PageIndex, element: int) -> range:
    """Return the nodes of the element's form, or none."""
    return next((page.subtree(outer) for outer in page.ancestors(element) if page.nodes[outer].tag == "form"), range(0))


def sends_a_form(page: PageIndex, element: int) -> bool:
    """Tell whether an element is a button that submits the form around it."""
    return is_submit_button(page.nodes[element]) and bool(form_around(page, element))


def fields_sent_by(page: PageIndex, element: int) -> set[str]:
    """Return the names of a form's fields, if the element is the only button that sends that form."""
    form = form_around(page, element) if is_submit_button(page.nodes[element]) else range(0)
    if [node for node in form if page.nodes[node].box and is_submit_button(page.nodes[node])] != [element]:
        return set()
    fields = (node for node in form if node != element and page.nodes[node].tag in ("input", "select", "textarea"))
    return {name for field in fields for name in (page.name(field), page.nodes[field].attributes.get("name")) if name}


def without_badges(page: PageIndex, element: int) -> str:
    """Return an element's texts without those that are only a number, as the count in "Issues 4" is."""
    return comparable(" ".join(text for text in page.texts_of(element) if not re.fullmatch(r"[\d,.()+k ]+", text)))

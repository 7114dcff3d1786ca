"""Playwright's locators, each as Python source with the nodes of a snapshot that it would match."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache, cached_property

from dualvcr.browser.script.expressions import NO_VARIABLES, Variables, literal
from dualvcr_replay.dom.index import PageIndex
from dualvcr_replay.dom.roles import Trait, role_of, roles_with
from dualvcr_replay.dom.snapshot import TEXT

FRAME_TAGS = ("iframe", "frame")

_ROLES_BY_TAG = {
    **dict.fromkeys(("h1", "h2", "h3", "h4", "h5", "h6"), "heading"),
    **{tag: tag for tag in ("article", "button", "dialog", "img", "main")},
    "fieldset": "group",
    "li": "listitem",
    "nav": "navigation",
    "tr": "row",
}
_NAMED_BY_CONTENT = roles_with(Trait.NAMED_BY_CONTENT)
_OWNERS = {"tr": ("table",), "li": ("ul", "ol")}
"""An element loses its role if the one that owns it is only for presentation."""
_WORD = re.compile(r"[A-Za-z_][A-Za-z0-9_-]*")
_PLAIN_VALUE = re.compile(r"[\w .:/\[\]-]+", re.ASCII)


@dataclass(frozen=True)
class Query:
    source: str
    """A chain of calls, such as `.get_by_role("link")`."""
    matches: frozenset[int]

    def nth(self, element: int) -> Query:
        index = sorted(self.matches).index(element)
        return Query(self.source + (f".nth({index})" if index else ".first"), frozenset([element]))


class Document:
    """One frame of a snapshot. No locator reaches from one frame into another."""

    def __init__(self, page: PageIndex, root: int, tab: str, variables: Variables) -> None:
        """`tab` is the program's name for the page."""
        self.page, self.root, self.tab, self.variables = page, root, tab, variables
        self._text = cache(self._text_of)

    @classmethod
    def holding(cls, page: PageIndex, node: int, tab: str, variables: Variables = NO_VARIABLES) -> Document:
        """Return the frame that a node is in."""
        parents = ((other, page.nodes[other].parent) for other in page.names.lineage(node))
        root = next(other for other, parent in parents if parent < 0 or page.nodes[parent].tag in FRAME_TAGS)
        return cls(page, root, tab, variables)

    @cached_property
    def elements(self) -> list[int]:
        page, own = self.page, {self.root}
        for index in page.subtree(self.root):
            parent = page.nodes[index].parent
            if parent in own and page.nodes[parent].tag not in FRAME_TAGS and page.nodes[index].tag != TEXT:
                own.add(index)
        return sorted(own)

    def role(self, element: int) -> str | None:
        """Return an element's role, or None where Playwright might give it another or none."""
        node = self.page.nodes[element]
        if declared := node.attributes.get("role", "").split():
            return declared[0] if declared[0] not in ("none", "presentation") and declared[0].isalpha() else None
        if "list" in node.attributes and node.tag == "input":
            return "combobox"
        if node.tag == "select" and (
            "multiple" in node.attributes or node.attributes.get("size", "1") not in ("0", "1")
        ):
            return "listbox"
        owners = (self.page.nodes[outer] for outer in self.page.ancestors(element))
        owner = next((outer for outer in owners if outer.tag in _OWNERS.get(node.tag, ())), None)
        if owner and owner.attributes.get("role") in ("none", "presentation"):
            return None
        is_native = node.tag in ("input", "select", "textarea") or role_of(node) == "link"
        return role_of(node) if is_native else _ROLES_BY_TAG.get(node.tag)

    def by_role(self, role: str, name: str = "", *, exact: bool = True) -> Query:
        def fits(element: int) -> bool:
            if self.role(element) != role or not self.is_exposed(element):
                return False
            own = self.page.names.name(element, from_content=role in _NAMED_BY_CONTENT) if name else ""
            return _has(own, name, exact=exact)

        named = f", name={self._words(name, exact=exact)}" if name else ""
        return self._query(f".get_by_role({literal(role)}{named})", fits)

    def by_counted_name(self, role: str, name: str) -> Query:
        """Match a name with or without a count after it."""
        pattern = re.compile(rf"{re.escape(name)}\s*\(?[\d,.k]*\)?")
        exposed = self.by_role(role).matches
        source = f".get_by_role({literal(role)}, name=with_any_count({literal(name)}))"
        return Query(source, frozenset(other for other in exposed if pattern.fullmatch(self.page.names.name(other))))

    def by_label(self, label: str, *, exact: bool) -> Query:
        def fits(element: int) -> bool:
            labels = [self.page.nodes[element].attributes.get("aria-label", "")]
            labels += map(self._text, self.page.names.labellers(element))
            return any(_has(other, label, exact=exact) for other in labels)

        return self._query(f".get_by_label({self._words(label, exact=exact)})", fits)

    def by_text(self, text: str, *, exact: bool) -> Query:
        """Match the innermost elements that have a text."""
        holders = [other for other in self.elements if _has(self._text(other), text, exact=exact)]
        return Query(f".get_by_text({self._words(text, exact=exact)})", frozenset(self.page.innermost(holders)))

    def by_hint(self, attribute: str, text: str) -> Query:
        """Match by a placeholder, a title or an image's description."""
        method = {"alt": "alt_text"}.get(attribute, attribute)
        return self._query(
            f".get_by_{method}({self._words(text, exact=True)})",
            lambda other: _has(self.page.nodes[other].attributes.get(attribute, ""), text, exact=True),
        )

    def by_markup(self, element: int) -> Iterable[Query]:
        """Yield CSS selectors that match an element, the steadiest first, and none that would need escaping."""
        node, nodes = self.page.nodes[element], self.page.nodes
        tag = node.tag if _WORD.fullmatch(node.tag) else "*"

        def css(selector: str, fits: Callable[[dict[str, str]], bool]) -> Query:
            source = f".locator({literal(selector)})"
            return self._query(source, lambda other: tag in ("*", nodes[other].tag) and fits(nodes[other].attributes))

        if _PLAIN_VALUE.fullmatch(name := node.attributes.get("name", "")):
            yield css(f"{tag}[name='{name}']", lambda attributes: attributes.get("name") == name)
        if _WORD.fullmatch(id_ := node.attributes.get("id", "")):
            yield css(f"{tag}#{id_}", lambda attributes: attributes.get("id") == id_)
        # The classes that a script adds for the pointer or the focus come last, and may be absent in a rerun.
        if _WORD.fullmatch(first := next(iter(node.attributes.get("class", "").split()), "")):
            yield css(f"{tag}.{first}", lambda attributes: first in attributes.get("class", "").split())
        yield css(tag, lambda _: True)

    def having(self, outer: Query, text: str, element: int) -> Query:
        """Match those of the outer elements that hold a text in the way in which this one does."""
        inside = self.page.subtree(element)[1:]
        # To Playwright, the texts of a row run into each other, and then a whole word is none.
        ways = (self.by_text(text, exact=exact) for exact in (True, False) if exact or self.variables.occur_in(text))
        if own := next((way for way in ways if any(match in inside for match in way.matches)), None):
            holders = {other for match in own.matches for other in self.page.ancestors(match)}
            return Query(f"{outer.source}.filter(has={self.tab}{own.source})", outer.matches & holders)
        holding = (other for other in outer.matches if _has(self._text(other), text, exact=False))
        return Query(f"{outer.source}.filter(has_text={self._words(text, exact=False)})", frozenset(holding))

    def within(self, outer: Query, inner: Query) -> Query:
        inside = (other for other in inner.matches if not outer.matches.isdisjoint(self.page.ancestors(other)))
        return Query(outer.source + inner.source, frozenset(inside))

    def children(self, outer: Query, tag: str) -> Query:
        nodes = self.page.nodes
        source = f"{outer.source}.locator({literal(f':scope > {tag}')})"
        return self._query(source, lambda other: nodes[other].tag == tag and nodes[other].parent in outer.matches)

    def visible(self, query: Query) -> Query:
        drawn = (other for other in query.matches if (box := self.page.box(other)) and box.width and box.height)
        return Query(f'{query.source}.locator("visible=true")', frozenset(drawn))

    def parents(self, inner: Query) -> Query:
        return Query(
            f'{inner.source}.locator("..")', frozenset(self.page.nodes[other].parent for other in inner.matches)
        )

    def is_exposed(self, element: int) -> bool:
        """Tell whether assistive technology, and so `get_by_role`, sees it."""
        is_hidden = (
            self.page.nodes[other].attributes.get("aria-hidden") == "true" for other in self.page.names.lineage(element)
        )
        return self.page.names.is_drawn(element) and not any(is_hidden)

    def _words(self, text: str, *, exact: bool) -> str:
        """Write the arguments by which a locator matches a text. An input inside a text matches whole words."""
        source = self.variables.text(text)
        return (
            f"{source}, exact=True" if exact else f"whole_words({source})" if self.variables.occur_in(text) else source
        )

    def _query(self, source: str, fits: Callable[[int], bool]) -> Query:
        return Query(source, frozenset(filter(fits, self.elements)))

    def _text_of(self, element: int) -> str:
        """Return an element's text. Hidden text counts too, as it does for Playwright."""
        node = self.page.nodes[element]
        if node.tag == "input" and node.attributes.get("type") in ("button", "submit"):
            return node.attributes.get("value", "")
        inside = () if node.tag in FRAME_TAGS else self.page.subtree(element)
        return "".join(self.page.nodes[other].text for other in inside)


def _has(text: str, wanted: str, *, exact: bool) -> bool:
    """Compare without spaces, as a snapshot has none between elements. That can only find too many."""
    text, wanted = "".join(text.split()), "".join(wanted.split())
    return text == wanted if exact else wanted.lower() in text.lower()

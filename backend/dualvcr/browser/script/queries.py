"""Playwright's locators, each as Python source with the nodes of a snapshot that it would match."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache, cached_property

from dualvcr_replay.dom.index import PageIndex
from dualvcr_replay.dom.names import role_of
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
_NAMED_BY_CONTENT = {
    *("button", "cell", "checkbox", "columnheader", "gridcell", "heading", "link", "menuitem", "menuitemcheckbox"),
    *("menuitemradio", "option", "radio", "row", "rowheader", "switch", "tab", "tooltip", "treeitem"),
}
_WORD = re.compile(r"[A-Za-z_][A-Za-z0-9_-]*")
_PLAIN_VALUE = re.compile(r"[\w .:/\[\]-]+", re.ASCII)


def literal(text: str) -> str:
    """Python source for exactly this text, on one line."""
    if '"' in text and "'" not in text:
        return repr(text)
    return '"' + "".join('\\"' if char == '"' else repr(char)[1:-1] for char in text) + '"'


@dataclass(frozen=True)
class Query:
    source: str
    """A chain of calls, such as `.get_by_role("link")`."""
    matches: frozenset[int]

    def nth(self, element: int) -> Query:
        place = sorted(self.matches).index(element)
        return Query(self.source + (f".nth({place})" if place else ".first"), frozenset([element]))


class Document:
    """One frame of a snapshot. No locator reaches from one frame into another."""

    def __init__(self, page: PageIndex, root: int, tab: str) -> None:
        """`tab` is the program's name for the page."""
        self.page, self.root, self.tab = page, root, tab
        self._text = cache(self._text_of)

    @classmethod
    def holding(cls, page: PageIndex, node: int, tab: str) -> Document:
        parents = ((each, page.nodes[each].parent) for each in page.names.lineage(node))
        root = next(each for each, parent in parents if parent < 0 or page.nodes[parent].tag in FRAME_TAGS)
        return cls(page, root, tab)

    @cached_property
    def elements(self) -> list[int]:
        page, own = self.page, {self.root}
        for index in page.extent(self.root):
            parent = page.nodes[index].parent
            if parent in own and page.nodes[parent].tag not in FRAME_TAGS and page.nodes[index].tag != TEXT:
                own.add(index)
        return sorted(own)

    def role(self, element: int) -> str | None:
        """None where Playwright might give it another role than we do, or none."""
        node = self.page.nodes[element]
        if declared := node.attributes.get("role", "").split():
            return declared[0] if declared[0] not in ("none", "presentation") and declared[0].isalpha() else None
        is_native = node.tag in ("input", "select", "textarea") or role_of(node) == "link"
        return role_of(node) if is_native else _ROLES_BY_TAG.get(node.tag)

    def by_role(self, role: str, name: str = "", *, exact: bool = True) -> Query:
        def fits(element: int) -> bool:
            if self.role(element) != role or not self.is_exposed(element):
                return False
            own = self.page.names.name(element, from_content=role in _NAMED_BY_CONTENT) if name else ""
            return _has(own, name, exact=exact)

        named = f", name={literal(name)}{_exactly(exact)}" if name else ""
        return self._query(f".get_by_role({literal(role)}{named})", fits)

    def by_label(self, label: str, *, exact: bool) -> Query:
        def fits(element: int) -> bool:
            labels = [self.page.nodes[element].attributes.get("aria-label", "")]
            labels += map(self._text, self.page.names.labellers(element))
            return any(_has(each, label, exact=exact) for each in labels)

        return self._query(f".get_by_label({literal(label)}{_exactly(exact)})", fits)

    def by_text(self, text: str, *, exact: bool) -> Query:
        """The innermost elements that have it."""
        holders = [each for each in self.elements if _has(self._text(each), text, exact=exact)]
        return Query(f".get_by_text({literal(text)}{_exactly(exact)})", frozenset(self.page.innermost(holders)))

    def by_hint(self, attribute: str, text: str) -> Query:
        """By a placeholder, a title or an image's description."""
        method = {"alt": "alt_text"}.get(attribute, attribute)
        return self._query(
            f".get_by_{method}({literal(text)}, exact=True)",
            lambda each: _has(self.page.nodes[each].attributes.get(attribute, ""), text, exact=True),
        )

    def by_markup(self, element: int) -> Iterable[Query]:
        """CSS selectors that match it, the steadiest first. Names that would need escaping are passed over."""
        node, nodes = self.page.nodes[element], self.page.nodes
        tag = node.tag if _WORD.fullmatch(node.tag) else "*"

        def css(selector: str, fits: Callable[[dict[str, str]], bool]) -> Query:
            source = f".locator({literal(selector)})"
            return self._query(source, lambda each: tag in ("*", nodes[each].tag) and fits(nodes[each].attributes))

        if _PLAIN_VALUE.fullmatch(name := node.attributes.get("name", "")):
            yield css(f"{tag}[name='{name}']", lambda attributes: attributes.get("name") == name)
        if _WORD.fullmatch(id_ := node.attributes.get("id", "")):
            yield css(f"{tag}#{id_}", lambda attributes: attributes.get("id") == id_)
        # The classes that a script adds for the pointer or the focus come last, and may be absent in a rerun.
        if _WORD.fullmatch(first := next(iter(node.attributes.get("class", "").split()), "")):
            yield css(f"{tag}.{first}", lambda attributes: first in attributes.get("class", "").split())
        yield css(tag, lambda _: True)

    def having(self, outer: Query, text: str) -> Query:
        """Those of the outer elements that hold the text: as an element of its own, if it stands in one."""
        own = self.by_text(text, exact=True)
        if own.matches:
            holders = {each for match in own.matches for each in self.page.ancestors(match)}
            return Query(f"{outer.source}.filter(has={self.tab}{own.source})", outer.matches & holders)
        holding = (each for each in outer.matches if _has(self._text(each), text, exact=False))
        return Query(f"{outer.source}.filter(has_text={literal(text)})", frozenset(holding))

    def within(self, outer: Query, inner: Query) -> Query:
        inside = (each for each in inner.matches if not outer.matches.isdisjoint(self.page.ancestors(each)))
        return Query(outer.source + inner.source, frozenset(inside))

    def visible(self, query: Query) -> Query:
        drawn = (each for each in query.matches if (box := self.page.box(each)) and box.width and box.height)
        return Query(f'{query.source}.locator("visible=true")', frozenset(drawn))

    def parents(self, inner: Query) -> Query:
        return Query(f'{inner.source}.locator("..")', frozenset(self.page.nodes[each].parent for each in inner.matches))

    def is_exposed(self, element: int) -> bool:
        """Whether assistive technology, and so `get_by_role`, sees it."""
        is_hidden = (
            self.page.nodes[each].attributes.get("aria-hidden") == "true" for each in self.page.names.lineage(element)
        )
        return self.page.names.is_drawn(element) and not any(is_hidden)

    def _query(self, source: str, fits: Callable[[int], bool]) -> Query:
        return Query(source, frozenset(filter(fits, self.elements)))

    def _text_of(self, element: int) -> str:
        """Hidden text counts too, as it does for Playwright."""
        node = self.page.nodes[element]
        if node.tag == "input" and node.attributes.get("type") in ("button", "submit"):
            return node.attributes.get("value", "")
        inside = () if node.tag in FRAME_TAGS else self.page.extent(element)
        return "".join(self.page.nodes[each].text for each in inside)


def _has(text: str, wanted: str, *, exact: bool) -> bool:
    """Spaces are left out, as a snapshot has none between elements. That can only find too many."""
    text, wanted = "".join(text.split()), "".join(wanted.split())
    return text == wanted if exact else wanted.lower() in text.lower()


def _exactly(exact: bool) -> str:
    return ", exact=True" * exact

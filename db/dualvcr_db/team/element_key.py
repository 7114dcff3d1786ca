"""Telling whether two people acted on the same element, each on their own copy of a page."""

from __future__ import annotations

import zlib
from collections.abc import Iterable

from pydantic import BaseModel

from dualvcr_replay.dom.index import PageIndex
from dualvcr_replay.episode.capture import BrowserCapture, Capture
from dualvcr_replay.locate.rows import row_texts, stable_texts
from dualvcr_replay.locate.target import Target, describe, is_entry, link_address
from dualvcr_replay.text.words import comparable

_HEADING_TAGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_SITE_WIDE = ("header", "nav", "footer", "banner", "navigation", "contentinfo")
_ICON_ATTRIBUTES = ("class", "href")
_LONGEST_CONTEXT = 200


class Icon(BaseModel):
    """What an element with no name is known by."""

    marks: set[str]
    """The tags, classes and addresses of it and its parts."""
    order: int
    """Its index among the icons beside it that have the same marks."""

    def fits(self, other: Icon) -> bool:
        """Return whether both describe the same icon."""
        return self.order == other.order and _are_nested(self.marks, other.marks)


class Subject(BaseModel):
    """What a page is about, for an element that it has only once, such as a product's "Add to cart"."""

    link: int | None
    address: int
    heading: int
    nearby: set[int]

    def fits(self, other: Subject) -> bool:
        """Tell whether the subject is the same. An address alone does not decide, as it may hold a visit's id."""
        if self.link is not None and self.link == other.link:
            return True
        is_in_one_place = (self.address, self.link) == (other.address, other.link)
        return self.heading == other.heading and (is_in_one_place or self.nearby == other.nearby)


class ElementKey(BaseModel):
    """What tells an element from others of its name. Storing it spares the team's page from reading every page."""

    needs: set[int] = set()
    words: set[int] = set()
    """The checksums of the words in its row."""
    place: int | None = None
    """For duplicates that no words tell apart: their part of the page, and their order in it."""
    icon: Icon | None = None
    subject: Subject | None = None
    context: str = ""
    """The same, in words for a reviewer."""

    @classmethod
    def of(cls, capture: Capture, element: str | int | None, task: str) -> ElementKey:
        """Compute the key of an element. It is empty if there is no element, or if the page is not a snapshot."""
        if element is None or not isinstance(capture, BrowserCapture):
            return cls()
        page = PageIndex(capture.snapshot)
        target = describe(page, page.names.control_around(int(element)), task)
        own, alike = target.element, sorted([*target.indistinct_duplicates, target.element])
        needs_place = len(target.rows) > 1 and (len(alike) > 1 or not target.row_words)
        icon = None if target.name else _icon(page, own)
        heading = _heading(page, own) if _depends_on_its_page(target) else None
        classes = (page.nodes[index].attributes.get("class", "") for index in page.subtree(own)) if icon else ()
        return cls(
            needs=_checksums(map(comparable, target.row_words.texts)),
            words=_checksums(row_texts(page, target.row)),
            place=_checksum(link_address(page, own) or f"{page.path(own)} {alike.index(own)}") if needs_place else None,
            icon=icon,
            subject=None if heading is None else _subject(target, heading),
            context=" · ".join(filter(None, (*classes, *target.row_words.texts, heading)))[:_LONGEST_CONTEXT],
        )

    def fits(self, other: ElementKey) -> bool:
        """Tell whether both are of the same element. Rows may be in another order for each person."""
        return (
            (None in (self.place, other.place) or self.place == other.place)
            and self.needs <= other.words
            and other.needs <= self.words
            and (not self.icon or not other.icon or self.icon.fits(other.icon))
            and (not self.subject or not other.subject or self.subject.fits(other.subject))
        )


def _icon(page: PageIndex, element: int) -> Icon:
    def marks_of(icon: int) -> set[str]:
        parts = [page.nodes[index] for index in page.subtree(icon)]
        values = (part.attributes.get(name, "") for part in parts for name in _ICON_ATTRIBUTES)
        return {part.tag for part in parts}.union(*map(str.split, values))

    own = marks_of(element)
    group = next((ancestor for ancestor in page.ancestors(element) if page.text_nodes(page.subtree(ancestor))), 0)
    earlier = (sibling for sibling in page.siblings(element) if group < sibling < element and not page.name(sibling))
    return Icon(marks=own, order=sum(_are_nested(own, marks_of(sibling)) for sibling in earlier))


def _are_nested(ours: set[str], theirs: set[str]) -> bool:
    """Tell whether one set holds the other. Hovering or focus may have added a class for one person."""
    return ours <= theirs or theirs <= ours


def _depends_on_its_page(target: Target) -> bool:
    """Tell whether only the page says what the element acts on. A site's menu does the same on every page."""
    page, element = target.page, target.element
    around = (page.nodes[ancestor] for ancestor in page.ancestors(element))
    is_site_wide = any(node.attributes.get("role", node.tag) in _SITE_WIDE for node in around)
    is_title = bool(target.name) and page.nodes[element].tag != "button" and is_entry(page, element)
    return not (is_site_wide or is_title or (len(target.rows) > 1 and target.row_words))


def _heading(page: PageIndex, element: int) -> str:
    """Return the main heading and the nearest one before the element, or else the page's title."""
    earlier = [index for index, node in enumerate(page.nodes[:element]) if node.tag in _HEADING_TAGS and node.box]
    main = [index for index in earlier if page.nodes[index].tag == "h1"]
    texts = (
        text for heading in dict.fromkeys(main[-1:] + earlier[-1:]) for text in page.text_nodes(page.subtree(heading))
    )
    return " ".join(page.texts[text] for text in texts) or page.snapshot.title


def _subject(target: Target, heading: str) -> Subject:
    page, link = target.page, link_address(target.page, target.element)
    untyped = target.row._replace(texts=tuple(index for index in target.row.texts if page.nodes[index].value is None))
    return Subject(
        link=_checksum(link) if link else None,
        address=_checksum(page.snapshot.url),
        heading=_checksum(comparable(heading)),
        nearby=_checksums(stable_texts(page, untyped)),
    )


def _checksum(text: str) -> int:
    return zlib.crc32(text.encode())


def _checksums(texts: Iterable[str]) -> set[int]:
    return set(map(_checksum, texts))

"""A page as lines of HTML for a chat model, and those lines in chunks. Only candidates show their ids."""

from __future__ import annotations

import textwrap
from collections.abc import Iterable, Iterator, Sequence
from html import escape
from itertools import islice
from typing import NamedTuple

from lxml import etree

from dualvcr.models.page.elements import Element, words_in
from dualvcr.models.page.parsed_sample import ParsedSample
from dualvcr.models.settings import ChatSettings
from dualvcr_replay.sample.page import NODE_ID

_BYTES_PER_TOKEN = 3
_LONGEST_TEXT = 240
_LONGEST_ATTRIBUTE = 120
_MOST_OPTIONS = 60
_NEIGHBOUR_WORDS = 8
_WRAPPERS = ("div", "span")


class Line(NamedTuple):
    """One line of a page's HTML."""

    text: str
    element: str = ""
    """The id of the candidate that starts here."""
    owner: str = ""
    """The opening tag of the nearest candidate around it."""


Chunk = Sequence[Line]


def estimated_tokens(text: str) -> int:
    """Guess a text's length in tokens, since endpoints do not give out their tokenizers."""
    return len(text.encode()) // _BYTES_PER_TOKEN + 1


def snippet(chunk: Chunk) -> str:
    """Join a chunk's lines into text.

    A chunk that starts inside a candidate, such as a long list, begins with its tag.
    """
    return "\n".join(filter(None, (chunk[0].owner, *(line.text for line in chunk))))


def page_chunks(parsed: ParsedSample, settings: ChatSettings) -> list[Chunk]:
    """Split the whole page into chunks that fit the settings, and return them in document order."""
    chunks: list[list[Line]] = []
    room, most_lines = 0, 2 * settings.window + 1 if settings.window else None
    for line in _page_lines(parsed):
        cost = estimated_tokens(line.text)
        if cost > room or len(chunks[-1]) == most_lines:
            chunks.append([])
            room = settings.chunk_tokens
        chunks[-1].append(line)
        room -= cost
    return list(chunks)


def best_first(chunks: Iterable[Chunk], order: Sequence[Element]) -> list[Chunk]:
    """Sort chunks by the best element of each. One with no candidate is dropped, as it has no action to name."""
    ranks = {element.id: rank for rank, element in enumerate(order)}
    useful = (chunk for chunk in chunks if any(line.element or line.owner for line in chunk))
    return sorted(useful, key=lambda chunk: min(ranks.get(line.element, len(ranks)) for line in chunk))


def with_neighbours(element: Element, neighbours: Sequence[Element]) -> Line:
    """Return one candidate as a line of its own, followed by the first words of its neighbours."""
    options = islice(element.options if element.is_dropdown else (), _MOST_OPTIONS)
    inside = "".join(f"<option>{_text(option)}</option>" for option in options) or _text(element.label)
    near = " | ".join(_text(" ".join(neighbour.label.split()[:_NEIGHBOUR_WORDS])) for neighbour in neighbours)
    whole = f"{_opening(element.node, element.id)}{inside}</{element.node.tag!s}>"
    return Line(f"{whole} next to: {near}" if near else whole, element.id)


def _page_lines(parsed: ParsedSample) -> Iterator[Line]:
    """Yield the page's lines in document order.

    A short element takes one line, and a wrapper that says nothing takes none.
    """
    ids = {element.node: element.id for element in parsed.elements}
    stack: list[tuple[etree._Element | str, str]] = [(parsed.elements[0].node.getroottree().getroot(), "")]
    while stack:
        node, owner = stack.pop()
        if isinstance(node, str):
            yield Line(node, "", owner)
            continue
        id_ = ids.get(node, "")
        opening, closing = _opening(node, id_), f"</{node.tag!s}>"
        is_bare = not id_ and (node.tag == "text" or (node.tag in _WRAPPERS and opening == f"<{node.tag!s}>"))
        if not is_bare and all(child.tag == "text" for child in node) and len(words_in(node)) <= _LONGEST_TEXT:
            yield Line(opening + _text(words_in(node)) + closing, id_, owner)
            continue
        if not is_bare:
            yield Line(opening, id_, owner)
        inside = [*_contents(node), *([] if is_bare else [closing])]
        stack.extend((part, opening if id_ else owner) for part in reversed(inside))


def _contents(node: etree._Element) -> Iterator[etree._Element | str]:
    yield from _wrapped(node.text)
    for child in node:
        if isinstance(child.tag, str):
            yield child
        yield from _wrapped(child.tail)


def _wrapped(text: str | None) -> Iterator[str]:
    return map(_text, textwrap.wrap(" ".join(text.split()), _LONGEST_TEXT) if text and not text.isspace() else ())


def _opening(node: etree._Element, id_: str) -> str:
    attributes = {NODE_ID: id_} | {name: value for name, value in node.items() if name != NODE_ID}
    pairs = (f' {name}="{_text(value[:_LONGEST_ATTRIBUTE])}"' for name, value in attributes.items() if value)
    return f"<{node.tag!s}{''.join(pairs)}>"


def _text(text: str) -> str:
    """Escape a page's words, so that they can neither pass for an element nor end the snippet."""
    return escape(" ".join(text.split()), quote=False).replace('"', "&quot;")

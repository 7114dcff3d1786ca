"""For an element, the most readable locator that matches it alone on the recorded page."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import chain, islice

from dualvcr.browser.script.queries import Document, Query
from dualvcr_replay.dom.index import PageIndex
from dualvcr_replay.locate.target import describe
from dualvcr_replay.sample.model import MASK
from dualvcr_replay.text.words import comparable

_SCOPE_ROLES = ("alertdialog", "article", "dialog", "group", "listitem", "main", "navigation", "row")
_LEVELS = 12
_LEVELS_OF_A_CAPTION = 3
_PIECES = 3
_LONGEST_TEXT = 80


def locator_for(page: PageIndex, element: int, tab: str, task: str, recorded_name: str | None = None) -> str:
    """The recorded name has what a style sheet adds to it, as icon fonts do. A snapshot lacks that part."""
    has_styled_name = recorded_name is not None and comparable(recorded_name) != comparable(page.names.name(element))
    document = Document.holding(page, element, tab)
    return scope_of(document, task) + _unique(document, element, task, has_styled_name).source


def scope_of(document: Document, task: str) -> str:
    """The page, or the way from it into the frame."""
    frame = document.page.nodes[document.root].parent
    return document.tab if frame < 0 else locator_for(document.page, frame, document.tab, task) + ".content_frame"


def _unique(document: Document, element: int, task: str, has_styled_name: bool) -> Query:
    """Words come before markup. An element that is known by its row is sought in that row, even if it is alone."""
    wanted = describe(document.page, element, task)
    needed = [each for each in wanted.row_needs.texts if _is_written(document, each)]
    worded = [each for each in _by_words(document, element, has_styled_name) if element in each.matches]
    marked = list(document.by_markup(element))
    role = document.role(element)
    bare = [document.by_role(role)] if role and document.is_exposed(element) else []
    options = chain(
        _in_rows(document, element, [*worded, *bare, *marked], needed),
        worded,
        map(document.visible, worded),
        _in_parts(document, element, worded),
        _beside_caption(document, element, bare),
        marked,
        _in_parts(document, element, marked),
    )
    return next((each for each in options if each.matches == {element}), None) or (worded or marked)[0].nth(element)


def _by_words(document: Document, element: int, has_styled_name: bool) -> Iterator[Query]:
    page, attributes = document.page, document.page.nodes[element].attributes
    role, kind = document.role(element), page.kind(element)
    is_labelled = bool(page.names.labellers(element)) or "aria-label" in attributes
    # A tooltip is the name only while there is no content, and a style sheet's counts as that.
    is_hint_hidden = has_styled_name and not page.first_text(element) and not is_labelled
    for words, exact in () if is_hint_hidden else _wordings(page, element):
        if kind in ("field", "list", "file") and is_labelled:
            yield document.by_label(words, exact=exact)
        elif role and kind not in ("field", "file"):
            yield document.by_role(role, words, exact=exact and not has_styled_name)
        if kind in ("control", "plain"):
            yield document.by_text(words, exact=exact)
    for hint in ("placeholder", "alt", "title"):
        if attributes.get(hint) and MASK not in attributes[hint]:
            yield document.by_hint(hint, attributes[hint])


def _wordings(page: PageIndex, element: int) -> list[tuple[str, bool]]:
    """Words of its name, and whether they are all of it. Between two nodes, a snapshot does not know the spaces."""
    name = page.names.name(element)
    nodes = (each for source in page.names.labellers(element) or [element] for each in page.extent(source))
    pieces = [words for each in nodes if (words := " ".join(page.nodes[each].text.split()))]
    if name == page.nodes[element].attributes.get("aria-label") or pieces in ([], [name]):
        wordings = [(name[:_LONGEST_TEXT], len(name) <= _LONGEST_TEXT)]
    else:
        longest = sorted((each for each in pieces if each in name), key=len, reverse=True)
        wordings = [(each[:_LONGEST_TEXT], False) for each in longest[:_PIECES] or [name]]
    return [(words, exact) for words, exact in wordings if words and MASK not in words]


def _in_rows(document: Document, element: int, inner: Sequence[Query], texts: Sequence[str]) -> Iterator[Query]:
    for outer in islice(document.page.ancestors(element), _LEVELS) if texts else ():
        for container in _containers(document, outer):
            row = reduce(document.having, texts, container)
            if outer in row.matches:
                yield from (document.within(row, each) for each in inner)


def _beside_caption(document: Document, element: int, inner: Sequence[Query]) -> Iterator[Query]:
    """For a field that no label names."""
    page, caption = document.page, document.page.names.naming(element).caption
    earlier = (page.texts[each] for each in page.texts_in(range(element)) if page.nodes[each].text)
    piece = next((each for each in earlier if caption.startswith(each) and MASK not in each), None)
    around = document.by_text(piece, exact=True) if piece else None
    for _ in range(_LEVELS_OF_A_CAPTION):
        if around := around and document.parents(around):
            yield from (document.within(around, each) for each in inner)


def _in_parts(document: Document, element: int, inner: Sequence[Query]) -> Iterator[Query]:
    """Within a part of the page: by its role if that will do, and else by its markup."""
    outers = [each for each in document.page.ancestors(element) if each >= document.root]
    by_role = (document.by_role(role) for role in map(document.role, outers) if role in _SCOPE_ROLES and role)
    for part in chain(by_role, chain.from_iterable(map(document.by_markup, outers))):
        yield from (document.within(part, each) for each in inner)


def _containers(document: Document, outer: int) -> Iterator[Query]:
    """What matches it and the others of its list."""
    if (role := document.role(outer)) and role in _SCOPE_ROLES:
        yield document.by_role(role)
    yield from (each for each in document.by_markup(outer) if "#" not in each.source)


def _is_written(document: Document, text: str) -> bool:
    """A field's value and a picture's description are no text to Playwright."""
    return MASK not in text and bool(document.by_text(text, exact=False).matches)

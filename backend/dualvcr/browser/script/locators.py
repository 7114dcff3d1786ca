"""Choosing the most readable locator that matches an element alone on the recorded page."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import partial, reduce
from itertools import chain, islice

from dualvcr.browser.script.expressions import NO_VARIABLES, Variables
from dualvcr.browser.script.queries import Document, Query
from dualvcr_replay.dom.index import PageIndex
from dualvcr_replay.locate.rows import is_row
from dualvcr_replay.locate.target import Target, describe
from dualvcr_replay.sample.model import MASK
from dualvcr_replay.text.words import comparable, has_phrase
from dualvcr_replay.workflow.substitution import Substitution, Swap

_SCOPE_ROLES = ("alertdialog", "article", "dialog", "group", "listitem", "main", "navigation", "row")
_COUNT_IN_BRACKETS = re.compile(r" ?\(\d+\)$")
_LEVELS = 12
_LEVELS_OF_A_CAPTION = 3
_LEVELS_OF_A_LIST = 3
_PIECES = 3
_MOST_OPTIONS = 20
_LONGEST_TEXT = 80


def locator_for(
    page: PageIndex,
    element: int,
    tab: str,
    task: str,
    recorded_name: str | None = None,
    variables: Variables = NO_VARIABLES,
) -> str:
    """Write the locator of an element. It uses the `variables` wherever their words identify the element.

    The recorded name has what a style sheet adds to it, as icon fonts do. A snapshot lacks that part.
    """
    has_styled_name = recorded_name is not None and comparable(recorded_name) != comparable(page.names.name(element))
    document = Document.holding(page, element, tab, variables)
    return scope_of(document, task) + _unique(document, element, task, has_styled_name).source


def group_locator(target: Target, tab: str, task: str, variables: Variables) -> str:
    """Write a locator that matches a target's whole group, in the rows that have the variables' words."""
    document, members = Document.holding(target.page, target.element, tab, variables), set(target.group)
    plain = Document.holding(target.page, target.element, tab)
    inner = [
        *(_by_words(plain, target.element, False) if target.has_duplicates else ()),
        *plain.by_markup(target.element),
    ]
    options = chain(
        _in_rows(document, target.element, inner, list(variables.sources)),
        inner,
        _in_parts(plain, target.element, inner),
    )
    return scope_of(document, task) + next((query for query in options if query.matches == members), inner[0]).source


def markup_locator(page: PageIndex, element: int, tab: str) -> str:
    """Write a locator that uses none of an element's words, for a box or a value whose words change."""
    document = Document.holding(page, element, tab)
    marked = list(document.by_markup(element))
    unique = (query for query in chain(marked, _in_parts(document, element, marked)) if query.matches == {element})
    return scope_of(document, "") + (next(unique, None) or marked[-1].nth(element)).source


def scope_of(document: Document, task: str) -> str:
    """Write the page, or the way from it into the frame."""
    frame = document.page.nodes[document.root].parent
    return document.tab if frame < 0 else locator_for(document.page, frame, document.tab, task) + ".content_frame"


def _unique(document: Document, element: int, task: str, has_styled_name: bool) -> Query:
    """Choose a query. Words come before markup, and an element that is known by its row is sought in that row."""
    page, variables = document.page, document.variables
    target = describe(page, element, task)
    row = [page.texts[text] for text in target.row.texts]
    in_row = [words for words in variables.sources if any(has_phrase(text, words) for text in row)]
    is_named_by_input = any(map(variables.occur_in, (target.name, *page.texts_of(element))))
    fixed_words = Substitution([Swap(words, "\n") for words in variables.sources])(task)
    kept = (
        text
        for text in target.row_words.texts
        if not variables.occur_in(text) and (not variables.sources or has_phrase(fixed_words, text))
    )
    needed = [] if is_named_by_input else [text for text in (*in_row, *kept) if _is_written(document, text)]
    wordings = chain(_by_counted_name(document, element, task), _by_words(document, element, has_styled_name))
    worded = [query for query in wordings if element in query.matches]
    marked = list(document.by_markup(element))
    role = document.role(element)
    bare = [document.by_role(role)] if role and document.is_exposed(element) else []
    holding = [
        document.having(query, words, element)
        for words in variables.sources
        if is_named_by_input
        for query in (*bare, *marked)
    ]
    # A card's name runs its texts together, and then "Reviews" would also match "Reviews 2024".
    texts = list(map(comparable, page.texts_of(element)))
    has_input_as_title = len(texts) > 1 and any(comparable(words) in texts for words in variables.sources)
    options = chain(
        _in_rows(document, element, [*worded, *bare, *marked], needed),
        holding if role == "row" or has_input_as_title else (),
        worded,
        map(document.visible, worded),
        holding,
        _in_parts(document, element, [*worded, *holding]),
        _in_rows_by_position(document, element, [*worded, *marked], needed),
        _beside_caption(document, element, bare),
        marked,
        _in_parts(document, element, marked),
    )
    unique = list(
        islice((query for query in options if query.matches == {element}), _MOST_OPTIONS if variables.sources else 1)
    )
    with_inputs = (query for query in unique if any(source in query.source for source in variables.sources.values()))
    return next(with_inputs, next(iter(unique), None)) or (worded or marked)[0].nth(element)


def _in_rows_by_position(
    document: Document, element: int, inner: Sequence[Query], texts: Sequence[str]
) -> Iterator[Query]:
    """Match one of several like icons in a row by its position there."""
    rows = (row for row in _rows(document, element, texts) if len(row.matches) == 1)
    in_rows = (document.within(row, query) for row in rows for query in inner if element in query.matches)
    return (query.nth(element) for query in sorted(in_rows, key=lambda query: len(query.matches))[:1])


def _by_counted_name(document: Document, element: int, task: str) -> Iterator[Query]:
    """Match a link into a record of the task, such as its Issues. Another record may have a count beside that."""
    page = document.page
    name = re.sub(r"\s*\(?\d+\)?$", "", page.names.name(element))
    owners = page.nodes[element].attributes.get("href", "").split("/")[1:-1]
    is_of_a_record = any(has_phrase(task, owner) for owner in owners)
    if is_of_a_record and name and MASK not in name and not document.variables.occur_in(name):
        yield document.by_counted_name("link", name)


def _by_words(document: Document, element: int, has_styled_name: bool) -> Iterator[Query]:
    page, attributes = document.page, document.page.nodes[element].attributes
    role, kind = document.role(element), page.kind(element)
    is_labelled = bool(page.names.labellers(element)) or "aria-label" in attributes
    # A tooltip is the name only while there is no content, and a style sheet's counts as that.
    is_hint_hidden = has_styled_name and not page.first_text(element) and not is_labelled
    for words, exact in () if is_hint_hidden else _wordings(document, element):
        if kind in ("field", "list", "file") and is_labelled:
            # To Playwright, what a text area holds is part of the label around it.
            is_around = any(element in page.subtree(label) for label in page.names.labellers(element))
            yield document.by_label(words, exact=exact and not (is_around and page.nodes[element].tag == "textarea"))
        elif role and kind not in ("field", "file"):
            yield document.by_role(role, words, exact=exact and not has_styled_name)
        if kind in ("control", "plain"):
            yield document.by_text(words, exact=exact)
    for hint in ("placeholder", "alt", "title"):
        if attributes.get(hint) and MASK not in attributes[hint]:
            yield document.by_hint(hint, attributes[hint])


def _wordings(document: Document, element: int) -> list[tuple[str, bool]]:
    """List words of an element's name, and whether they are all of it. A snapshot lacks the spaces between nodes."""
    page, name = document.page, document.page.names.name(element)
    # What else the name says of an input's value differs from one value to the next.
    is_entry_with_details = " " in name and document.role(element) != "button"
    inputs = [
        (words, False)
        for words in document.variables.sources
        if has_phrase(name, words) and comparable(words) != comparable(name) and is_entry_with_details
    ]
    nodes = (node for source in page.names.labellers(element) or [element] for node in page.subtree(source))
    pieces = [words for node in nodes if (words := " ".join(page.nodes[node].text.split()))]
    if name == page.nodes[element].attributes.get("aria-label") or pieces in ([], [name]):
        wordings = [(name[:_LONGEST_TEXT], len(name) <= _LONGEST_TEXT)]
        if (uncounted := _COUNT_IN_BRACKETS.sub("", name)) != name and not document.variables.occur_in(name):
            wordings.insert(0, (uncounted[:_LONGEST_TEXT], False))
        elif name.startswith(f"{page.name(element)} "):  # It ends with the number of its row.
            wordings = [(page.name(element), False)]
    else:
        # A count beside a name, as in "Issues 4", soon changes.
        longest = sorted((piece for piece in pieces if piece in name and not piece.isdecimal()), key=len, reverse=True)
        wordings = [(piece[:_LONGEST_TEXT], False) for piece in longest[:_PIECES] or [name]]
    return [(words, exact) for words, exact in (*inputs, *wordings) if words and MASK not in words]


def _in_rows(document: Document, element: int, inner: Sequence[Query], texts: Sequence[str]) -> Iterator[Query]:
    return (document.within(row, query) for row in _rows(document, element, texts) for query in inner)


def _rows(document: Document, element: int, texts: Sequence[str]) -> Iterator[Query]:
    """Yield what matches an element's row by these texts. Nothing larger will do, as it would have other rows' too."""
    page, row_size = document.page, 0
    for outer in islice(page.ancestors(element), _LEVELS) if texts else ():
        held = page.texts_of(outer)
        if not all(any(has_phrase(own, text) for own in held) for text in texts):
            continue
        if len(held) > (row_size := row_size or len(held)) and not is_row(page, outer):
            return
        for container in _containers(document, outer):
            row = reduce(partial(document.having, element=outer), texts, container)
            yield from [row] if outer in row.matches else ()


def _beside_caption(document: Document, element: int, inner: Sequence[Query]) -> Iterator[Query]:
    """Match a field that no label names by the words beside it."""
    page, caption = document.page, document.page.names.naming(element).caption
    earlier = (page.texts[node] for node in page.text_nodes(range(element)) if page.nodes[node].text)
    piece = next((text for text in earlier if caption.startswith(text) and MASK not in text), None)
    around = document.by_text(piece, exact=True) if piece else None
    for _ in range(_LEVELS_OF_A_CAPTION):
        if around := around and document.parents(around):
            yield from (document.within(around, query) for query in inner)


def _in_parts(document: Document, element: int, inner: Sequence[Query]) -> Iterator[Query]:
    """Match within a part of the page: by its role if that will do, and else by its markup."""
    outers = [node for node in document.page.ancestors(element) if node >= document.root]
    by_role = (document.by_role(role) for role in map(document.role, outers) if role in _SCOPE_ROLES and role)
    for part in chain(by_role, chain.from_iterable(map(document.by_markup, outers))):
        yield from (document.within(part, query) for query in inner)


def _containers(document: Document, outer: int) -> Iterator[Query]:
    """Yield what matches a row and the others of its list."""
    if (role := document.role(outer)) and role in _SCOPE_ROLES:
        yield document.by_role(role)
    yield from (query for query in document.by_markup(outer) if "#" not in query.source)
    # Plain rows have only their list to tell them from the elements around them.
    node = document.page.nodes[outer]
    if node.parent >= document.root and node.tag.isalnum():
        yield from (document.children(query, node.tag) for query in document.by_markup(node.parent))
    for part in (part for part in islice(document.page.ancestors(outer), _LEVELS_OF_A_LIST) if part >= document.root):
        lists = (query for query in document.by_markup(part) if query.matches == {part})
        yield from (document.within(query, list(document.by_markup(outer))[-1]) for query in islice(lists, 1))


def _is_written(document: Document, text: str) -> bool:
    """Tell whether Playwright sees a text. A field's value and a picture's description are none to it."""
    return MASK not in text and bool(document.by_text(text, exact=False).matches)

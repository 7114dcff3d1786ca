"""The lines by which a program reads from the page: an output, or the id of the record that it has created."""

from __future__ import annotations

import re
from collections.abc import Sequence

from dualvcr.browser.script.expressions import Variables, literal
from dualvcr.browser.script.locators import locator_for, markup_locator
from dualvcr.browser.script.queries import Document
from dualvcr_replay.dom.index import PageIndex
from dualvcr_replay.text.words import find_phrase, has_phrase
from dualvcr_replay.workflow.model import Output
from dualvcr_replay.workflow.named_outputs import column_of, item_of
from dualvcr_replay.workflow.outputs import ANSWER, row_around
from dualvcr_replay.workflow.tables import items_like, path_down

_PLAIN_CLASS = re.compile(r"[a-zA-Z][\w-]*")
_NEXT_TEXT = 'locator("xpath=following::*[normalize-space(text())][1]")'


def printing_source(output: Output, tab: str, variables: Variables) -> str:
    """Write the statement that prints an output: the answer by itself, and any other after its name."""
    source = _value_source(output, tab, variables) if output.kind == "value" else _items_source(output, tab)
    is_answer = output.name == ANSWER and output.kind == "value"
    return f"print({source})" if is_answer else f"print_output({literal(output.name)}, {source})"


def _items_source(output: Output, tab: str) -> str:
    """Write an expression for the rows of a table, one of its columns, or the items of a list."""
    page, container = output.page, markup_locator(output.page, output.nodes[0], tab)
    if output.kind == "table":
        return f"read_table({container})"
    if column := column_of(output):
        return f"[row[{literal(column)}] for row in read_table({container})]"
    item = item_of(output)
    shared = set.intersection(*map(page.classes, items_like(page, item, page, output.nodes[0])))
    selector = page.nodes[item].tag + "".join(f".{name}" for name in sorted(shared) if _PLAIN_CLASS.fullmatch(name))
    return f"read_list({container}, {literal(selector)}, {literal(_path_selector(page, item, output.part))})"


def _value_source(output: Output, tab: str, variables: Variables) -> str:
    """Write an expression for a value: by its row, by the words around it, by its label, or else by its markup."""
    page, node = output.page, output.nodes[0]
    holder, text = (page.nodes[node].parent, page.texts[node]) if node in page.texts else (node, output.example)
    if page.nodes[node].value is not None:
        return f"{locator_for(page, node, tab, '', variables=variables)}.input_value()"
    whole = text if holder == node else " ".join(page.texts_of(holder))
    start, end = next(iter(find_phrase(whole, output.example)), (0, len(whole)))
    pattern = f"{_pattern(whole[:start], variables)}(.+?){_pattern(whole[end:], variables)}$"
    rows = [
        row
        for words in variables.sources
        if not has_phrase(text, words) and (row := row_around(page, node, words)) is not None
    ]
    labels = [page.texts[label] for label in page.text_nodes(range(holder))[-1:]]
    document = Document.holding(page, node, tab, variables)
    if rows:
        locator = locator_for(page, rows[0], tab, "", variables=variables) + _path_locator(page, rows[0], holder)
    elif (
        labels
        and not re.search(r"\d", labels[0])
        and len((label := document.by_text(labels[0], exact=True)).matches) == 1
    ):
        locator = f"{tab}{label.source}.{_NEXT_TEXT}"
    else:
        locator = markup_locator(page, holder, tab)
    return f"read({locator}{f', {literal(pattern)}' if (start, end) != (0, len(whole)) else ''})"


def id_source(id_: str, pages: Sequence[PageIndex], tab: str) -> tuple[PageIndex, str] | None:
    """Return the first page that tells a new record's id, in its address or a text of its own, and how to read it."""
    for page in pages:
        if found := re.search(rf"(/[\w-]+/){re.escape(id_)}(?![^/?#])", page.snapshot.url):
            return page, f"read_address({tab}, {literal(re.escape(found[1]) + '([^/?#]+)')})"
        for text in page.texts.values():
            for start, end in find_phrase(text, id_)[:1]:
                pattern = f"^{_pattern(text[:start], Variables())}(\\w*\\d\\w*){_pattern(text[end:], Variables())}$"
                if sum(bool(re.match(pattern, other)) for other in page.texts.values()) == 1:
                    return page, f"read({tab}.get_by_text(re.compile({literal(pattern)})), {literal(pattern)})"
    return None


def _pattern(words: str, variables: Variables) -> str:
    """Make a pattern for the words around a value, in which numbers, inputs and a plural s may differ."""
    for example in variables.sources:
        words = words.replace(example, "\0")
    pieces = re.findall(r"\d+|\s+|[^\W\d]+|.", words)
    special = {"\0": ".+"}
    return "".join(
        special.get(piece)
        or (
            r"\d+" if piece.isdecimal() else r"\s*" if piece.isspace() else re.escape(piece) + "?" * piece.endswith("s")
        )
        for piece in pieces
    )


def _path_locator(page: PageIndex, outer: int, inner: int) -> str:
    """Write the way from an element down to one inside it, by tags and positions."""
    return f".locator({literal(_path_selector(page, outer, inner))})" if inner != outer else ""


def _path_selector(page: PageIndex, outer: int, inner: int) -> str:
    levels = (f"{tag}:nth-of-type({position + 1})" for tag, position in path_down(page, outer, inner))
    return " > ".join([":scope", *levels])

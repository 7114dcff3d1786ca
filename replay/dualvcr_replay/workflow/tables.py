"""Reading the lists and tables of a page, and finding the one around an element."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import count, islice, takewhile
from typing import NamedTuple

from dualvcr_replay.dom.index import PageIndex
from dualvcr_replay.dom.names import touch
from dualvcr_replay.dom.snapshot import TEXT
from dualvcr_replay.locate.rows import is_row

_TABLE = ("table", "grid", "treegrid")
_ROW = ("tr", "row")
_HEADING_CELL = ("th", "columnheader")
_CELL = (*_HEADING_CELL, "td", "cell", "gridcell", "rowheader")
_LIST = ("ul", "ol", "list", "listbox")
_LEVELS_IN_AN_ITEM = 5
_UNTITLED = "column "


class Table(NamedTuple):
    headings: list[str]
    """Each is unique. A column without a heading is called "column 1" and so on."""
    rows: list[dict[str, str]]
    heading_of: dict[int, str]
    """The heading of each cell, by its node."""


def text_of(page: PageIndex, element: int) -> str:
    """Return all that an element shows, on one line. Parts of one word, as in 12<sup>50</sup>, stay together."""
    line, previous = "", None
    for index in page.text_nodes(page.subtree(element)):
        node = page.nodes[index]
        is_one_word = previous and touch(previous.box, node.box) and not (previous.text[-1:] + node.text[:1]).count(" ")
        line += ("" if is_one_word or not line else " ") + page.texts[index]
        previous = node
    return line


def is_table(page: PageIndex, element: int) -> bool:
    """Tell whether an element is a table, by its tag or its role."""
    return _is(page, element, _TABLE)


def table_around(page: PageIndex, element: int) -> int | None:
    """Return the table that an element is or lies in, or else the only one in it. Return None if there is none."""
    around = [outer for outer in page.names.lineage(element) if is_table(page, outer)]
    inside = [] if around else list(_outermost(page, element, _TABLE))
    return around[0] if around else inside[0] if len(inside) == 1 else None


def read_table(page: PageIndex, table: int) -> Table:
    """Read the rows that a table shows, without its headings, its footer and notes such as "No results"."""
    in_footer = {row for footer in _outermost(page, table, ("tfoot",)) for row in page.subtree(footer)}
    rows = [
        cells
        for row in _outermost(page, table, _ROW)
        if row not in in_footer and (cells := [cell for cell in _outermost(page, row, _CELL) if page.box(cell)])
    ]
    header = list(takewhile(lambda cells: _are_headings(page, cells), rows))
    columns = max(reversed(header or rows), key=len, default=[])
    titles = [text_of(page, cell) if header else "" for cell in columns]
    headings = _unique([title or f"{_UNTITLED}{number}" for number, title in enumerate(titles, start=1)])
    body = [cells for cells in rows[len(header) :] if len(cells) > 1 or len(columns) == 1]
    heading_of = {
        cell: headings[position if len(cells) == len(columns) else _column_under(page, cell, columns)]
        for cells in (columns, *body)
        for position, cell in enumerate(cells)
    }
    records = [
        dict.fromkeys(headings, "") | {heading_of[cell]: text_of(page, cell) for cell in cells} for cells in body
    ]
    # A column with neither heading nor text holds tick boxes or icons.
    kept = [
        heading
        for heading, title in zip(headings, titles, strict=True)
        if title or any(record[heading] for record in records)
    ]
    return Table(kept, [{heading: record[heading] for heading in kept} for record in records], heading_of)


def column_heading(page: PageIndex, element: int) -> str:
    """Return the heading of the table's column in which an element lies, or "" if it lies in none."""
    table = next((outer for outer in page.ancestors(element) if is_table(page, outer)), None)
    heading_of = {} if table is None else read_table(page, table).heading_of
    heading = next((heading_of[outer] for outer in page.ancestors(element) if outer in heading_of), "")
    return "" if heading.startswith(_UNTITLED) else heading


def item_around(page: PageIndex, element: int) -> int | None:
    """Return the item of a list that an element is or lies in. For the list itself return its first, or else None."""
    children = _child_elements(page, element)
    if _is(page, element, _LIST) and children:
        return children[0]
    around = [outer for outer in islice(page.names.lineage(element), _LEVELS_IN_AN_ITEM) if outer > 0]
    if marked := [outer for outer in around if is_row(page, outer)]:
        return marked[0]
    counts = {item: len(items_like(page, item, page, page.nodes[item].parent)) for item in (*around, *children[-1:])}
    return max((item for item in counts if counts[item] > 1), key=counts.__getitem__, default=None)


def items_like(recorded: PageIndex, item: int, page: PageIndex, container: int) -> list[int]:
    """Return the children of a container that are of the same kind as an item of a recorded page."""
    tag, classes = recorded.nodes[item].tag, recorded.classes(item)
    alike = [child for child in _child_elements(page, container) if page.nodes[child].tag == tag]
    if is_row(recorded, item):
        return alike
    return [child for child in alike if classes & page.classes(child) or classes == page.classes(child)]


def path_down(page: PageIndex, outer: int, inner: int) -> list[tuple[str, int]]:
    """Return the way from an element to one inside it: each level's tag, and its place among those of that tag."""
    levels = takewhile(lambda node: node != outer, page.names.lineage(inner))
    tags = ((node, page.nodes[node].tag) for node in levels)
    return [(tag, _children_with_tag(page, page.nodes[node].parent, tag).index(node)) for node, tag in tags][::-1]


def follow_path(page: PageIndex, element: int, path: Sequence[tuple[str, int]]) -> int | None:
    """Return the element to which a result of `path_down` leads from this one, or None if there is none."""
    for tag, position in path:
        children = _children_with_tag(page, element, tag)
        if position >= len(children):
            return None
        element = children[position]
    return element


def _is(page: PageIndex, element: int, tags_and_roles: Sequence[str]) -> bool:
    node = page.nodes[element]
    return node.tag in tags_and_roles or node.attributes.get("role") in tags_and_roles


def _outermost(page: PageIndex, element: int, tags_and_roles: Sequence[str]) -> Iterator[int]:
    """Yield the elements of some kinds inside an element, without those inside one of them or in a further table."""
    index, end = element + 1, page.subtree(element).stop
    while index < end:
        if is_wanted := _is(page, index, tags_and_roles):
            yield index
        is_nested_table = page.nodes[index].tag == "table" and page.nodes[element].tag == "table"
        index = page.subtree(index).stop if is_wanted or is_nested_table else index + 1


def _are_headings(page: PageIndex, cells: Sequence[int]) -> bool:
    is_in_head = page.path(cells[0])[2:3] == ("thead",)
    marked = [cell for cell in cells if _is(page, cell, _HEADING_CELL)]
    # The corner above the rows' own headings is often an empty plain cell.
    is_corner = len(cells) > 2 and not page.texts_of(cells[0])
    return is_in_head or marked == list(cells) or (is_corner and marked == list(cells[1:]))


def _column_under(page: PageIndex, cell: int, columns: Sequence[int]) -> int:
    """Return the position of the column in which a cell begins. Snapshots have no `colspan` or `rowspan`."""
    left = {node: box.x for node in (cell, *columns) if (box := page.box(node))}
    return min(range(len(columns)), key=lambda position: abs(left[columns[position]] - left[cell]))


def _unique(titles: Sequence[str]) -> list[str]:
    """Number the titles that repeat an earlier one."""
    unique: list[str] = []
    for title in titles:
        numbered = (f"{title} {number}" if number > 1 else title for number in count(1))
        unique.append(next(name for name in numbered if name not in unique))
    return unique


def _child_elements(page: PageIndex, element: int) -> list[int]:
    children = page.names.children[element]
    return [child for child in children if page.nodes[child].tag != TEXT and page.texts_of(child)]


def _children_with_tag(page: PageIndex, element: int, tag: str) -> list[int]:
    return [child for child in page.names.children[element] if page.nodes[child].tag == tag]

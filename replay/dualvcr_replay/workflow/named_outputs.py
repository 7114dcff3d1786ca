"""The outputs that a person has pointed at and named: values, lists and tables."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from dualvcr_replay.dom.index import PageIndex
from dualvcr_replay.episode.capture import BrowserCapture
from dualvcr_replay.episode.episode import Step
from dualvcr_replay.episode.operations import ANSWERS_TO_DIALOGS
from dualvcr_replay.errors import UserError
from dualvcr_replay.locate.markup import identifiers
from dualvcr_replay.text.words import comparable, dice, find_phrase
from dualvcr_replay.workflow.corrections import NamedOutput
from dualvcr_replay.workflow.effects import gist
from dualvcr_replay.workflow.model import Output, OutputKind, OutputValue, Workflow
from dualvcr_replay.workflow.outputs import label_of, read_output, row_around
from dualvcr_replay.workflow.substitution import Substitution
from dualvcr_replay.workflow.tables import (
    follow_path,
    is_table,
    item_around,
    items_like,
    path_down,
    read_table,
    table_around,
    text_of,
)

_LEVELS_OF_MARKUP = 3
_LEAST_SHARED_HEADINGS = 0.5
_LEAST_SCORE = 3
_CLEAR_LEAD = 0.5


def pointed_output(name: str, kind: OutputKind, page: PageIndex, element: int) -> Output:
    """Return the output that is meant by pointing at an element. Raise UserError if there is none of this kind."""
    if not page.snapshot.has_element(element):
        raise UserError("that element is not on the page")
    if kind == "value":
        if not (text := text_of(page, element)):
            raise UserError("that element shows no text")
        texts = page.text_nodes(page.subtree(element))
        is_one_text = len(texts) == 1 and find_phrase(text, text)
        return Output(name, text, 0, page, (texts[0] if is_one_text else element,))
    table = table_around(page, element)
    if table is not None and (kind == "table" or _column_of(page, table, element)):
        return Output(name, "", 0, page, (table,), kind, element)
    if kind == "table":
        raise UserError("that element is in no table; if its rows only look like one, name them as a list")
    if (item := item_around(page, element)) is None:
        raise UserError("that element is in no list")
    return Output(name, "", 0, page, (page.nodes[item].parent,), kind, max(item, element))


def with_named_outputs(workflow: Workflow, named: Iterable[NamedOutput]) -> Workflow:
    """Add the outputs whose steps are still there. One with the name of the answer takes its place."""
    outputs = {output.name: output for output in (*workflow.outputs, *_placed(workflow, named))}
    return replace(workflow, outputs=tuple(outputs.values()))


def read_any_output(
    output: Output, page: PageIndex, substitution: Substitution, values: Sequence[str]
) -> OutputValue | None:
    """Read an output of any kind from a live page. Return None if its place is missing or in doubt."""
    if output.nodes[0] in output.page.texts:
        return read_output(output, page, substitution, values)
    # A page that was cut short would give a part of a list for the whole.
    element = None if page.snapshot.truncated else _find_container(output, page, substitution, values)
    return None if element is None else _read(output, page, element)


def recorded_value(output: Output) -> OutputValue | None:
    """Return what an output was in the demonstration."""
    return output.example if output.kind == "value" else _read(output, output.page, output.nodes[0])


def summary_of(output: Output) -> str:
    """Say what kind of thing an output was in the demonstration, and how large, with no text of the page."""
    size = len(recorded_value(output) or ())
    unit = {"list": "item", "table": "row"}.get(output.kind)
    return f"a {output.kind} of {size} {unit}{'s' * (size != 1)}" if unit else "a value"


def map_output(value: OutputValue, change: Callable[[str], str]) -> OutputValue:
    """Return a value with `change` applied to every text in it, a table's headings too."""
    if isinstance(value, str):
        return change(value)
    rows = [{change(key): change(cell) for key, cell in row.items()} for row in value if isinstance(row, dict)]
    return rows or [change(item) for item in value if isinstance(item, str)]


def column_of(output: Output) -> str | None:
    """Return the heading of the column that a list is, or None if the list is in no table."""
    page, container = output.page, output.nodes[0]
    return _column_of(page, container, output.part) if output.kind == "list" and is_table(page, container) else None


def item_of(output: Output) -> int:
    """Return the item of a list in which the person pointed."""
    page = output.page
    return next(node for node in page.names.lineage(output.part) if page.nodes[node].parent == output.nodes[0])


def page_of(step: Step) -> PageIndex | None:
    """Return the index of a step's page, or None if that is no snapshot."""
    return PageIndex(step.capture.snapshot) if isinstance(step.capture, BrowserCapture) else None


def _placed(workflow: Workflow, named: Iterable[NamedOutput]) -> Iterator[Output]:
    recorded = {step.id: (number, step) for number, step in enumerate(workflow.episode.steps, start=1)}
    readable = [step for step in workflow.steps if step.op not in ANSWERS_TO_DIALOGS]
    for place in (place for place in named if place.step in recorded):
        number, own = recorded[place.step]
        # Its own step may have been folded into a later one, as a press on a pager is.
        step = next((step for step in readable if step.number >= number), None)
        if step and (page := step.page if step.number == number else page_of(own)):
            with suppress(UserError):
                yield replace(pointed_output(place.name, place.kind, page, place.node), step=step.number)


def _column_of(page: PageIndex, table: int, element: int) -> str | None:
    heading_of = read_table(page, table).heading_of
    return next((heading_of[node] for node in page.names.lineage(element) if node in heading_of), None)


def _read(output: Output, page: PageIndex, container: int) -> OutputValue | None:
    if output.kind == "value":
        return text_of(page, container)
    if output.kind == "table":
        return read_table(page, container).rows
    if column := column_of(output):
        table = read_table(page, container)
        return [row[column] for row in table.rows] if column in table.headings else None
    item = item_of(output)
    path, items = path_down(output.page, item, output.part), items_like(output.page, item, page, container)
    # An item without that part, such as one whose name is no link, is read whole rather than lost.
    return [text_of(page, follow_path(page, other, path) or other) for other in items]


def _find_container(output: Output, page: PageIndex, substitution: Substitution, values: Sequence[str]) -> int | None:
    """Return the one element of a live page that is clearly the recorded container, or None."""
    recorded, own = output.page, output.nodes[0]
    in_row = [value for value in values if output.kind == "value" and row_around(recorded, own, value) is not None]
    scores = {
        element: _similarity(recorded, own, page, element, substitution)
        for element in _with_tag(page, recorded.nodes[own].tag)
        if all(row_around(page, element, substitution(value)) is not None for value in in_row)
    }
    best = [element for element, score in scores.items() if score > max(_LEAST_SCORE, *scores.values()) - _CLEAR_LEAD]
    if len(best) != 1:
        return None
    # When a list is missing, its neighbour moves into its place.
    others = () if in_row else (other for other in _with_tag(recorded, recorded.nodes[own].tag) if other != own)
    is_another = any(_similarity(recorded, other, page, best[0], substitution) > scores[best[0]] for other in others)
    return None if is_another else best[0]


def _similarity(recorded: PageIndex, own: int, page: PageIndex, element: int, substitution: Substitution) -> float:
    """Score an element by its headings, the text before it, its markup and its place. What it holds may be anything."""
    score = 0.0
    if is_table(recorded, own):
        headings = dice(*(set(read_table(*table).headings) for table in ((recorded, own), (page, element))))
        if headings < _LEAST_SHARED_HEADINGS:
            return 0
        score += 2 * headings
    label = comparable(substitution(label_of(recorded, own)))
    return (
        score
        + 2 * (gist(label) == gist(label_of(page, element)))
        + 2 * bool(identifiers(recorded, own) & identifiers(page, element))
        + dice(_classes_around(recorded, own), _classes_around(page, element))
        + (recorded.path(own) == page.path(element))
        + (_place(recorded, own) == _place(page, element))
    )


def _with_tag(page: PageIndex, tag: str) -> list[int]:
    return [index for index, node in enumerate(page.nodes) if node.tag == tag and node.box]


def _classes_around(page: PageIndex, element: int) -> set[tuple[int, str]]:
    around = enumerate(islice(page.names.lineage(element), _LEVELS_OF_MARKUP))
    return {(level, name) for level, outer in around for name in page.classes(outer)}


def _place(page: PageIndex, element: int) -> list[tuple[str, int]]:
    """Return the way down to an element from a few levels above it."""
    *_, outer = islice(page.names.lineage(element), _LEVELS_OF_MARKUP + 1)
    return path_down(page, outer, element)

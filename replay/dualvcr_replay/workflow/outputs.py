"""Where on the page an answer stood, and what stands there in another run."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from itertools import islice, takewhile

from dualvcr_replay.dom.index import PageIndex
from dualvcr_replay.dom.roles import role_of
from dualvcr_replay.episode.operations import DONE
from dualvcr_replay.locate.rows import is_row
from dualvcr_replay.sample.model import MASK
from dualvcr_replay.text.words import comparable, dice, find_phrase, has_phrase, is_content, terms, words
from dualvcr_replay.workflow.effects import shown_on
from dualvcr_replay.workflow.meanings import units_of
from dualvcr_replay.workflow.model import Output, WorkflowStep
from dualvcr_replay.workflow.substitution import Substitution

ANSWER = "answer"

_TABLE_ROLES = ("table", "grid", "treegrid")
_MOST_PLACES = 50
_MOST_TEXTS_IN_A_ROW = 30
_LEVELS_OF_MARKUP = 3
_LEAST_SCORE = 3
_CLEAR_LEAD = 0.5
_LEAST_SHARE_OF_LAYOUT = 0.9


def find_answer(steps: Sequence[WorkflowStep], task: str, values: Sequence[str]) -> Output | None:
    """Find the recorded answer on the latest page that shows it. `values` are those of the task's inputs."""
    answer = steps[-1].recorded.action.value.strip().rstrip(".") if steps[-1].op == DONE else ""
    with_pages = [(step.number, step.page) for step in steps if step.page]
    for number, page in reversed(with_pages) if answer and MASK not in answer else ():
        nodes = list(islice((node for node, text in page.texts.items() if has_phrase(text, answer)), _MOST_PLACES))
        scores = {node: _likelihood(page, node, answer, task, values, with_pages[0][1]) for node in nodes}
        if best := [node for node in nodes if scores[node] == max(scores.values())]:
            return Output(ANSWER, answer, number, page, tuple(best))
    return None


def read_output(output: Output, page: PageIndex, substitution: Substitution, values: Sequence[str]) -> str | None:
    """Read an output from a live page. Return None if its place is not there, or if its places disagree."""
    found = {value for node in output.nodes if (value := _Place(output, node, substitution, values).read(page))}
    return found.pop() if len(found) == 1 else None


def has_recorded_layout(output: Output, page: PageIndex) -> bool:
    """Tell whether a page has texts in nearly all the kinds of place in which the output's page had any.

    One that lacks some may still be loading, and may show a placeholder such as "0 results".
    """
    recorded, live = (set(map(side.path, side.texts)) for side in (output.page, page))
    return len(recorded & live) >= _LEAST_SHARE_OF_LAYOUT * len(recorded)


def keys_of_row(output: Output, values: Sequence[str]) -> list[str]:
    """Return the texts that tell an output's row from the others of its table.

    In a row of two texts, the other one is a label, unless it is among the task's `values` or under a column's heading.
    """
    page, node = output.page, output.nodes[0]
    if (row := next((outer for outer in page.ancestors(node) if is_row(page, outer)), None)) is not None:
        texts = [page.texts[text] for text in page.text_nodes(page.subtree(row)) if text != node]
        is_record = len(texts) > 1 or _is_record(page, row)
        if keys := [text for text in _own_texts(page, row, texts) if is_record or text in values]:
            return keys
    return [value for value in values if _card_around(page, node, value) is not None]


def _is_record(page: PageIndex, row: int) -> bool:
    """Tell whether an element is a row of a table that has headings over its columns."""
    table = next((outer for outer in page.ancestors(row) if role_of(page.nodes[outer]) in _TABLE_ROLES), None)
    if table is None or not is_row(page, row):
        return False
    first = next(inner for inner in page.subtree(table) if is_row(page, inner))
    cells = (page.nodes[cell] for cell in page.names.children[first])
    return first != row and sum(cell.tag == "th" or role_of(cell) == "columnheader" for cell in cells) > 1


def _card_around(page: PageIndex, node: int, value: str) -> int | None:
    """Return the card or section around a node that alone among its like has this value as a text."""
    cards = takewhile(lambda outer: len(page.texts_of(outer)) <= _MOST_TEXTS_IN_A_ROW, page.ancestors(node))
    card = next((card for card in cards if value in page.texts_of(card)), None)
    if card is None or not _own_texts(page, card, [value]):
        return None
    own_path = page.path(node)
    has_like = any(
        page.path(text) is own_path
        for other in page.siblings(card)
        if other != card
        for text in page.text_nodes(page.subtree(other))
    )
    return card if has_like else None


def _own_texts(page: PageIndex, row: int, texts: Iterable[str]) -> list[str]:
    """Return those of a row's texts that none of its siblings has."""
    others = {text for other in page.siblings(row) if other != row for text in page.texts_of(other)}
    return [text for text in texts if words(text) and text not in others]


def label_of(page: PageIndex, node: int) -> str:
    """Return the text before a node, which mostly says what the node's value is."""
    return next((page.comparable_texts[text] for text in page.text_nodes(range(node))[-1:]), "")


def row_around(page: PageIndex, node: int, value: str, *, is_whole: bool = False) -> int | None:
    """Return the smallest element that holds both a node and a value, if it is no larger than a row or a card.

    With `is_whole`, the value must be a text of its own.
    """
    for outer in page.ancestors(node):
        texts = page.texts_of(outer)
        if len(texts) > _MOST_TEXTS_IN_A_ROW:
            return None
        if any(comparable(text) == comparable(value) if is_whole else has_phrase(text, value) for text in texts):
            return outer
        if is_row(page, outer) and len(texts) > 1:
            return None
    return None


def _picks_row(page: PageIndex, node: int, value: str) -> bool:
    """Tell whether a value stands in a node's row, and not in every row of that list."""
    if (row := row_around(page, node, value)) is None:
        return False
    others = [page.texts_of(other) for other in page.siblings(row) if other != row]
    return len(others) < 2 or not all(any(has_phrase(text, value) for text in texts) for texts in others)


def _likelihood(
    page: PageIndex, node: int, answer: str, task: str, values: Iterable[str], first_page: PageIndex
) -> float:
    """Score a place that shows the answer by how much it has to do with the task."""
    asked = set(filter(is_content, terms(task))).difference(terms(answer), *map(terms, values))
    is_in_named_row = any(_picks_row(page, node, value) for value in values)
    # In a record that the task does not name, the answer may stand by chance. A count of things is no such cell.
    is_stray = not is_in_named_row and any(_is_record(page, outer) for outer in page.ancestors(node))
    is_count = any(unit.meaning == "count" for unit in units_of(task))
    return (
        2 * is_in_named_row
        + 2 * (not asked.isdisjoint(terms(f"{label_of(page, node)} {page.texts[node]}")))
        + (-is_count if is_stray else comparable(page.texts[node]) == comparable(answer))
        + (page is not first_page and page.comparable_texts[node] not in shown_on(first_page))
    )


class _Place:
    """One recorded place of an output, described by its markup, its label, the words around it and its row."""

    def __init__(self, output: Output, node: int, substitution: Substitution, values: Sequence[str]) -> None:
        self._page, self._node, self._substitute = output.page, node, substitution
        text = output.page.texts[node]
        start, end = find_phrase(text, output.example)[0]
        before, after = (_pattern(substitution(part)) for part in (text[:start], text[end:]))
        value = r"-?\d[\d.,]*" if re.fullmatch(r"[\d.,]+", output.example) and before + after else ".+?"
        self._frame, self._is_framed = (
            re.compile(f"{before}({value}){after}", re.IGNORECASE),
            bool(re.search(r"\w", text[:start] + text[end:])),
        )
        self._rows = {value: row for value in values if (row := row_around(output.page, node, value)) is not None}
        self._levels = sum(len(output.page.path(node)) - len(output.page.path(row)) for row in self._rows.values())
        self._whole_values = {
            value for value, row in self._rows.items() if row_around(output.page, node, value, is_whole=True) == row
        }

    def read(self, page: PageIndex) -> str | None:
        """Return the value of the one text that clearly fits best, or None."""
        tag = self._page.path(self._node)[:2]
        matches = {
            node: match
            for node, text in page.texts.items()
            if page.path(node)[:2] == tag and (match := self._frame.fullmatch(text))
        }
        levels = {node: level for node in matches if (level := self._levels_to_its_rows(page, node)) is not None}
        # In a short list of cards, the whole list also holds both a value and another card's place.
        nearest = min(levels.values(), default=0)
        scores = {node: self._score(page, node) for node in levels if levels[node] <= max(nearest, self._levels)}
        best = max(scores.values(), default=0)
        found = {matches[node][1] for node, score in scores.items() if score > best - _CLEAR_LEAD}
        return found.pop() if len(found) == 1 and best >= _LEAST_SCORE else None

    def _levels_to_its_rows(self, page: PageIndex, node: int) -> int | None:
        """Return how far above a node this run's values join it, or None. "Oak bowl" is not "Oak bowl set"."""
        levels = 0
        for value in self._rows:
            if (row := row_around(page, node, self._substitute(value), is_whole=value in self._whole_values)) is None:
                return None
            levels += len(page.path(node)) - len(page.path(row))
        return levels

    def _score(self, page: PageIndex, node: int) -> float:
        recorded, own = self._page, self._node
        label = comparable(self._substitute(label_of(recorded, own)))
        has_label = label == label_of(page, node)
        # If the label is on the page but elsewhere, this is the value of something else.
        has_lost_label = (
            not has_label
            and not self._rows
            and not self._is_framed
            and label in shown_on(page)
            and bool(re.search(r"[^\W\d]", label))
        )
        depth = self._depth_in_row(page, node)
        return (
            3 * has_label
            - 2 * has_lost_label
            + 2 * self._is_framed
            + (page.path(node) == recorded.path(own))
            + dice(_markup(page, node), _markup(recorded, own))
            + 2 * (_positions(page, node, depth) == _positions(recorded, own, depth))
        )

    def _depth_in_row(self, page: PageIndex, node: int) -> int:
        """Return how many levels below its row the place lies, or with no row a few levels."""
        depths = (len(self._page.path(self._node)) - len(self._page.path(row)) for row in self._rows.values())
        return max(min(depths, default=_LEVELS_OF_MARKUP), 1)


def _pattern(text: str) -> str:
    """Make a pattern for the words around a value, in which numbers and a plural s may differ."""
    pieces = (
        r"[\d.,]+"
        if piece[0].isdigit()
        else re.escape(piece.removesuffix("s")) + "s?"
        if piece.isalpha()
        else re.escape(piece)
        for piece in re.findall(r"\d[\d.,]*|[^\W\d]+|.", text)
    )
    return "".join(pieces)


def _markup(page: PageIndex, node: int) -> set[tuple[int, str]]:
    around = enumerate(islice(page.names.lineage(node), _LEVELS_OF_MARKUP + 1))
    names = ("id", "class", "name", "data-testid")
    return {
        (level, word)
        for level, outer in around
        for name in names
        for word in page.nodes[outer].attributes.get(name, "").split()
    }


def _positions(page: PageIndex, node: int, depth: int) -> list[int]:
    """Return the positions of a node and its nearest ancestors among their parents' children."""
    lineage = islice(page.names.lineage(node), depth)
    return [page.names.children[page.nodes[inner].parent].index(inner) for inner in lineage]

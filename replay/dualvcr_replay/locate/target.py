"""What a recorded element is known by."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from dualvcr_replay.dom.index import PageIndex
from dualvcr_replay.locate.rows import RELATIVE_TIME, Row, is_row, rows_of_twins, words_in
from dualvcr_replay.locate.synonyms import has_words, is_destructive, words_of
from dualvcr_replay.text.words import comparable

_CARD_TEXTS = 5


@dataclass(frozen=True)
class Needs:
    """Words without which an element is another one, however alike it is otherwise."""

    texts: tuple[str, ...] = ()
    """Each must be a whole text."""
    phrases: tuple[str, ...] = ()
    """Each must stand in a text."""
    most_of: tuple[str, ...] = ()
    """More than half must be whole texts."""

    def __bool__(self) -> bool:
        return bool(self.texts or self.phrases)

    def __str__(self) -> str:
        return ", ".join(f'"{each}"' for each in (*self.texts, *self.phrases))

    def are_met_by(self, texts: Iterable[str]) -> bool:
        given = set(map(comparable, texts))
        return (
            given.issuperset(map(comparable, self.texts))
            and all(any(has_words(text, phrase) for text in given) for phrase in self.phrases)
            and 2 * sum(comparable(each) in given for each in self.most_of) >= len(self.most_of) + bool(self.most_of)
        )


@dataclass(frozen=True)
class Description:
    page: PageIndex
    element: int
    name: str
    rows: Mapping[int, Row]
    """Its own and its twins'."""
    row_needs: Needs
    inner_needs: Needs
    """For a card or a row that is itself pressed: those of its texts that tell it from its peers."""
    is_retargeted: bool = False
    """Whether another element than the recorded one is meant: Bob's row, in place of Ann's."""
    place: int | None = None
    """If it is meant by its place among its twins or peers, that place, from 0."""

    @property
    def row(self) -> Row:
        return self.rows[self.element]

    @property
    def fellows(self) -> Sequence[int]:
        """The elements among which it has its place."""
        return list(self.rows) if len(self.rows) > 1 else self.page.peers(self.element)

    @property
    def lookalikes(self) -> list[int]:
        """Its twins that no words tell it from."""
        page, own = self.page, words_in(self.page, self.row)
        return [
            each
            for each, row in self.rows.items()
            if each != self.element
            and (words_in(page, row) == own or (not self.row_needs and page.path(each) == page.path(self.element)))
        ]

    def __str__(self) -> str:
        role = self.page.names.naming(self.element).role
        called = f'the {role} "{self.name[:80]}"' if self.name else f"the {role} with no name"
        return called + (f" beside {self.row_needs}" if self.row_needs else "")


def describe(page: PageIndex, element: int, task: str = "") -> Description:
    """The task tells which words of the element's row matter."""
    rows = rows_of_twins(page, element)
    needs = _needs_among_twins(page, element, rows, task) if len(rows) > 1 else _needs_alone(page, element, rows, task)
    return Description(page, element, page.name(element), rows, needs, _inner_needs(page, element, task))


def is_entry(page: PageIndex, element: int) -> bool:
    """Whether its name is the title of a row. Such a name is data, and another name is other data."""
    if page.nodes[element].attributes.get("role") == "tab":
        return False
    row = next((each for each in page.names.lineage(element) if is_row(page, each)), None)
    if row is None:
        return len(page.peers(element)) > 2 and page.nodes[element].tag != "button" and page.kind(element) != "field"
    return page.first_text(row) == page.first_text(element) != ""


def link_address(page: PageIndex, element: int) -> str:
    """Empty unless it leads to another page. Links to one address do the same, wherever they stand."""
    address = page.nodes[element].attributes.get("href", "")
    return address if "/" in address.partition("#")[0] and not address.startswith("javascript:") else ""


def _needs_among_twins(page: PageIndex, element: int, rows: Mapping[int, Row], task: str) -> Needs:
    """Twins in unlike parts of the page are no list, and need no row. Nor do links to one address."""
    others = [each for each in rows if each != element]
    is_one_link = {link_address(page, each) for each in rows} == {link_address(page, element) or None}
    is_list = rows[element].is_marked or any(page.path(each) == page.path(element) for each in others)
    if is_destructive(page.name(element)) or (is_list and not (is_one_link and not rows[element].is_marked)):
        number = str(list(rows).index(element) + 1)
        rivals = [set(words_in(page, rows[each])) for each in others]
        return _telling(_by_steadiness(page, rows[element].texts, number), rivals, task, number)
    return Needs()


def _needs_alone(page: PageIndex, element: int, rows: Mapping[int, Row], task: str) -> Needs:
    """A list may have had just one row."""
    row = rows[element]
    is_in_card = is_destructive(page.name(element)) and len(row.texts) <= _CARD_TEXTS
    is_named_field = page.kind(element) in ("field", "list", "toggle") and page.name(element)
    if is_named_field or is_entry(page, element) or not (row.is_marked or is_in_card or not page.name(element)):
        return Needs()
    texts = _by_steadiness(page, [each for each in row.texts if not _is_button_text(page, each)], "1")
    return Needs(tuple([each for each in texts if has_words(task, each)] or texts[:1]))


def _inner_needs(page: PageIndex, element: int, task: str) -> Needs:
    own = page.texts_in(page.extent(element))
    if len(own) < 2 or len(peers := page.peers(element)) < 2:
        return Needs()
    number = str(peers.index(element) + 1)
    inside = (page.texts_in(page.extent(each)) for each in peers if each != element)
    rivals = [{comparable(page.texts[each]) for each in texts} for texts in inside]
    return _telling(_by_steadiness(page, own, number), rivals, task, number)


def _telling(texts: Sequence[str], rivals: Sequence[set[str]], task: str, number: str) -> Needs:
    """The texts that the task speaks of, and as many of the first others as it takes to rule out the rivals."""
    unique = [each for each in texts if not any(comparable(each) in rival for rival in rivals)]
    asked = set(words_of(task)).difference([number], *(words_of(" ".join(rival)) for rival in rivals))
    named = [each for each in unique if not asked.isdisjoint(words_of(each))]
    if named:
        return Needs(tuple(named))
    needed = []
    for text in texts:
        if len(left := [rival for rival in rivals if comparable(text) in rival]) < len(rivals):
            needed.append(text)
            rivals = left
    # The first text may be a mere state, such as "Paid", which a new row can have as well.
    worded = (each for each in unique if not re.search(r"\d", each) and not RELATIVE_TIME.search(each))
    return Needs(tuple(needed), most_of=tuple(worded))


def _by_steadiness(page: PageIndex, nodes: Iterable[int], number: str) -> list[str]:
    """In order, but last those that change while the row stays the same: its number, times, buttons and values."""

    def is_unsteady(node: int) -> bool:
        text = page.texts[node]
        is_passing = text.strip("#.)") == number or bool(RELATIVE_TIME.search(text))
        return is_passing or page.nodes[node].value is not None or _is_button_text(page, node)

    return list(dict.fromkeys(page.texts[each] for each in sorted(nodes, key=is_unsteady)))


def _is_button_text(page: PageIndex, text: int) -> bool:
    return page.nodes[page.names.control_around(text)].tag == "button"

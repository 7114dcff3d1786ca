"""A target: a recorded element, with the words by which it is known again."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from dualvcr_replay.dom.index import PageIndex
from dualvcr_replay.locate.rows import RELATIVE_TIME, Row, Rows, is_row, row_texts
from dualvcr_replay.locate.synonyms import is_command, is_destructive
from dualvcr_replay.text.words import comparable, has_phrase, words

_CARD_TEXTS = 5


@dataclass(frozen=True)
class RequiredWords:
    """Words without which an element is another one, however alike it is otherwise."""

    texts: tuple[str, ...] = ()
    """Each must be a whole text."""
    phrases: tuple[str, ...] = ()
    """Each must stand in a text."""
    most_of: tuple[str, ...] = ()
    """More than half must be whole texts."""
    are_from_task: bool = False
    """Whether the task names them. If not, they merely set the recorded element apart."""

    def __bool__(self) -> bool:
        return bool(self.texts or self.phrases)

    def __str__(self) -> str:
        return ", ".join(f'"{text}"' for text in (*self.texts, *self.phrases))

    def are_in(self, texts: Collection[str]) -> bool:
        """Tell whether these texts, which are comparable already, have the words."""
        return (
            all(text in texts for text in self._whole_texts)
            and all(any(has_phrase(text, phrase) for text in texts) for phrase in self.phrases)
            and 2 * sum(comparable(text) in texts for text in self.most_of) >= len(self.most_of) + bool(self.most_of)
        )

    @cached_property
    def _whole_texts(self) -> list[str]:
        return list(map(comparable, self.texts))


@dataclass(frozen=True)
class Target:
    page: PageIndex
    element: int
    name: str
    rows: Rows
    """Those of the element and of its duplicates."""
    row_words: RequiredWords
    inner_words: RequiredWords
    """For a card or a row that is itself pressed: those of its texts that tell it from its siblings."""
    is_substituted: bool = False
    """Whether another element than the recorded one is meant: Bob's row, in place of Ann's."""
    position: int | None = None
    """Its index in `group`, if it is meant by that, as "the first result" is. The last is -1."""

    @property
    def row(self) -> Row:
        return self.rows[self.element]

    @property
    def has_duplicates(self) -> bool:
        return len(self.rows) > 1

    @cached_property
    def has_row(self) -> bool:
        """Whether the words beside it say what it acts on. A duplicate in another part of the page makes no list."""
        paths = map(self.page.path, self.rows)
        return (
            bool(self.row_words)
            or self.row.is_marked
            or sum(path is self.page.path(self.element) for path in paths) > 1
        )

    @cached_property
    def group(self) -> Sequence[int]:
        """The elements among which it has a position: its duplicates, or with none its siblings."""
        return list(self.rows) if self.has_duplicates else self.page.siblings(self.element)

    @cached_property
    def indistinct_duplicates(self) -> list[int]:
        """The duplicates that no words tell it from."""
        page, own = self.page, row_texts(self.page, self.row)
        return [
            other
            for other, row in self.rows.items()
            if other != self.element
            and (row_texts(page, row) == own or (not self.row_words and page.path(other) == page.path(self.element)))
        ]

    def __str__(self) -> str:
        role = self.page.names.naming(self.element).role
        called = f'the {role} "{self.name[:80]}"' if self.name else f"the {role} with no name"
        return called + (f" beside {self.row_words}" if self.row_words else "")


def describe(page: PageIndex, element: int, task: str = "") -> Target:
    """Make the target for a recorded element. The task tells which words of its row matter."""
    rows = Rows(page, element)
    row_words = (_words_among_duplicates if len(rows) > 1 else _words_of_lone_row)(page, element, rows, task)
    return Target(page, element, page.name(element), rows, row_words, _inner_words(page, element, task))


def is_entry(page: PageIndex, element: int) -> bool:
    """Tell whether an element's name is the title of a row. Such a name is data, and another name is other data."""
    node = page.nodes[element]
    if node.attributes.get("role") == "tab":
        return False
    row = next((outer for outer in page.names.lineage(element) if is_row(page, outer)), None)
    if row is None:
        return node.tag != "button" and page.kind(element) != "field" and len(page.siblings(element)) > 2
    if page.first_text(row) == page.first_text(element) != "":
        return True
    # A row may begin with a date or an icon. Then a link is data if the other rows' links have other names.
    names = [page.name(other) for other in page.siblings(element)] if node.tag == "a" else []
    is_unique = names.count(page.name(element)) == 1 and not is_command(page.name(element))
    return is_unique and len(set(names)) > max(2, len(names) // 4)


def link_address(page: PageIndex, element: int) -> str:
    """Return a link's address if it leads to another page, and otherwise ""."""
    address = page.nodes[element].attributes.get("href", "")
    return address if "/" in address.partition("#")[0] and not address.startswith("javascript:") else ""


def is_button_text(page: PageIndex, text: int) -> bool:
    """Tell whether a text stands on a button, and so is a command and no data."""
    return page.nodes[page.names.control_around(text)].tag == "button"


def _words_among_duplicates(page: PageIndex, element: int, rows: Rows, task: str) -> RequiredWords:
    """Choose the words of a row in a list. Duplicates in unlike parts of a page need none, nor links to one address."""
    others, is_marked = [other for other in rows if other != element], rows[element].is_marked
    address = link_address(page, element)
    is_one_link = bool(address) and all(link_address(page, other) == address for other in others)
    is_list = is_marked or (not is_one_link and any(page.path(other) == page.path(element) for other in others))
    if not is_list and not is_destructive(page.name(element)):
        return RequiredWords()
    number, own_row = str(list(rows).index(element) + 1), rows[element].texts
    # Two like icons may stand in one row.
    other_rows = [row_texts(page, rows[other]) for other in others if rows[other].texts != own_row]
    return _distinguishing(_stable_first(page, own_row, number), other_rows, task, number)


def _words_of_lone_row(page: PageIndex, element: int, rows: Rows, task: str) -> RequiredWords:
    """Choose the words of a row that has no duplicates. Its list may have had just one row."""
    row, name = rows[element], page.name(element)
    is_in_card = is_destructive(name) and len(row.texts) <= _CARD_TEXTS
    is_named_field = page.kind(element) in ("field", "list", "toggle") and name
    if is_named_field or not (row.is_marked or is_in_card or not name) or is_entry(page, element):
        return RequiredWords()
    texts = _stable_first(page, [text for text in row.texts if not is_button_text(page, text)], "1")
    named = tuple(text for text in texts if has_phrase(task, text))
    return RequiredWords(named or tuple(texts[:1]), are_from_task=bool(named))


def _inner_words(page: PageIndex, element: int, task: str) -> RequiredWords:
    own = page.text_nodes(page.subtree(element))
    if len(own) < 2 or len(siblings := page.siblings(element)) < 2:
        return RequiredWords()
    number = str(siblings.index(element) + 1)
    others = [tuple(map(comparable, page.texts_of(other))) for other in siblings if other != element]
    return _distinguishing(_stable_first(page, own, number), others, task, number)


def _distinguishing(texts: Sequence[str], others: Sequence[Sequence[str]], task: str, number: str) -> RequiredWords:
    """Choose the texts that the task speaks of, or else as many of the first as it takes to rule out other rows."""
    counts = Counter(text for other in others for text in other)
    unique = [text for text in texts if comparable(text) not in counts]
    asked = set(words(task)).intersection(words(" ".join(unique))) - {number}
    asked -= set(words(" ".join(text for text in counts if any(word in text for word in asked))))
    quoted = [text for text in unique if len(words(text)) > 1 and has_phrase(task, text)]
    if named := [text for text in unique if text in quoted or not asked.isdisjoint(words(text))]:
        return RequiredWords(tuple(named), are_from_task=True)
    needed = []
    for text in texts:
        key = comparable(text)
        if len(remaining := [other for other in others if key in other]) < len(others):
            needed.append(text)
            others = remaining
    # The first text may be a mere state, such as "Paid", which a new row can have as well.
    worded = (text for text in unique if not re.search(r"\d", text) and not RELATIVE_TIME.search(text))
    return RequiredWords(tuple(needed), most_of=tuple(worded))


def _stable_first(page: PageIndex, nodes: Iterable[int], number: str) -> list[str]:
    """List a row's texts. Those that change while the row stays come last: its number, times, buttons and values."""

    def is_unstable(node: int) -> bool:
        text = page.texts[node]
        is_transient = text.strip("#.)") == number or bool(RELATIVE_TIME.search(text))
        return is_transient or page.nodes[node].value is not None or is_button_text(page, node)

    return list(dict.fromkeys(page.texts[node] for node in sorted(nodes, key=is_unstable)))

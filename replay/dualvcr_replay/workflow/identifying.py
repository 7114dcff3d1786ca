"""Which words of a task chose a step's element: "Ann" for the Delete button in her row, but never "Delete"."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from dualvcr_replay.dom.index import PageIndex
from dualvcr_replay.dom.roles import role_of
from dualvcr_replay.episode.operations import CLICK, SELECT, TYPE
from dualvcr_replay.locate.markup import sends_a_form
from dualvcr_replay.locate.synonyms import is_command
from dualvcr_replay.locate.target import Target, is_button_text, is_entry, link_address
from dualvcr_replay.sample.model import MASK
from dualvcr_replay.text.words import Span, comparable, find_phrase, has_phrase, joins_next, tokenize, words
from dualvcr_replay.workflow.mentions import quotations, value_like_spans, verb_span
from dualvcr_replay.workflow.model import Input, WorkflowStep
from dualvcr_replay.workflow.vocabulary import (
    CLAUSE_WORDS,
    FILLERS,
    NAMING_WORDS,
    PREPOSITIONS,
    is_object_noun,
    is_verb,
)

_NAVIGATION = ("nav", "header", "aside", "navigation", "banner", "menu", "menubar", "tablist", "toolbar")
_DATA_ROLES = (
    "option",
    "checkbox",
    "radio",
    "switch",
    "treeitem",
    "row",
    "gridcell",
    "menuitemcheckbox",
    "menuitemradio",
)
_MOST_OPTIONS = 500
_SHORT_NUMBER = 3
_FEW_ROWS = 2


@dataclass(frozen=True)
class Context:
    """A target among the elements that could have been chosen in its place."""

    target: Target
    task: str
    next_page: PageIndex | None = None

    def identifying_inputs(
        self, inputs: Sequence[Input], texts_before: Callable[[Input], Iterable[str] | None]
    ) -> list[Input]:
        """Return those of the known inputs that identify the target.

        `texts_before` gives the texts that were there before an input was typed, or None if it has not been yet.
        """

        def identifies(input_: Input) -> bool:
            example, earlier = str(input_.example), texts_before(input_)
            is_short_number = input_.type == "number" and len(example) <= _SHORT_NUMBER
            in_row, in_own = (
                [
                    text
                    for text in texts
                    if (text.lstrip("#") == example if is_short_number else has_phrase(text, example))
                ]
                for texts in (self._row_texts, self._own_texts)
            )
            if earlier is None:
                return not is_short_number and any(
                    comparable(text) == comparable(example) for text in in_row + in_own * self._is_data
                )
            return bool(in_row or (in_own and (self._is_data or not set(in_own) <= set(earlier))))

        found = list(filter(identifies, inputs))
        # A count that was typed may stand in the row by chance.
        return [input_ for input_ in found if input_.type != "number"] or ([] if self._named_in_row else found)

    def identifying_spans(self, is_free: Callable[[Span], bool]) -> Iterator[tuple[Span, tuple[str, ...]]]:
        """Yield each free span of the task that identifies the target, with the values that stand in its place."""
        for texts, others, is_own in (
            (self._own_texts, self._sibling_texts, True),
            (self._row_texts, self._other_rows, False),
        ):
            for span in self._spans_in(texts):
                if (
                    is_free(span)
                    and span[0] > verb_span(self.task)[0]
                    and self._identifies(span, texts, others, is_own=is_own)
                ):
                    yield span, self._options(self.task[slice(*span)], texts, others)

    def _spans_in(self, texts: Sequence[str]) -> Iterator[Span]:
        """Yield the whole texts that the task has, longest first, and then the task's values that stand in a text."""
        whole = [span for text in texts if words(text) for span in find_phrase(self.task, text)]
        # "Lane" is no value of its own in "Kiln Lane".
        uncut = (
            span
            for span in whole
            if not any(
                start <= span[0] and span[1] <= end and (start, end) != span for start, end in quotations(self.task)
            )
        )
        yield from sorted(map(self._without_signs, uncut), key=lambda span: span[0] - span[1])
        for span in (*self._value_like, *self._named_words()):
            if any(has_phrase(text, self.task[slice(*span)]) for text in texts):
                yield span

    def _without_signs(self, span: Span) -> Span:
        """Leave a currency or a number sign before a number to the template."""
        start, end = span
        return (start + 1, end) if not self.task[start].isalnum() and self.task[start + 1 : end][:1].isdigit() else span

    def _named_words(self) -> Iterator[Span]:
        """Yield the words in lower case that stand where a name does: "the user bob", "in shop", "the shop page"."""
        tokens = tokenize(self.task)
        for first in range(1, len(tokens)):
            if not tokens[first].is_word or joins_next(tokens, first - 2):
                continue
            last = first
            while joins_next(tokens, last):
                last += 2
            before, after = tokens[first - 1].key, "".join(token.key for token in tokens[last + 1 : last + 2])
            is_introduced = is_object_noun(before) or before in NAMING_WORDS | PREPOSITIONS
            if is_introduced or last > first or is_object_noun(after):
                yield tokens[first].start, tokens[last].end

    def _identifies(self, span: Span, texts: Sequence[str], others: Sequence[Sequence[str]], *, is_own: bool) -> bool:
        phrase = self.task[slice(*span)]
        is_quoted = span in quotations(self.task)
        is_value_like = is_quoted or any(start < span[1] and span[0] < end for start, end in self._value_like)
        rivals = sum(any(has_phrase(text, phrase) for text in other) for other in others)
        if MASK.strip("[]") in phrase or (others and rivals == len(others)) or (not is_quoted and is_command(phrase)):
            return False
        if not is_value_like and (rivals or self._is_part_of_the_request(span) or label_beside(self.target)):
            return False
        if not is_own or is_quoted:
            return True
        if not is_value_like and self._is_in_a_menu and not self._follows_a_known_noun(span):
            return False
        if self.is_in_navigation:
            return is_value_like and self._follows_a_noun(span)
        is_whole = comparable(phrase) in map(comparable, texts)
        has_alternatives = bool(others) and not self._sends_a_form
        is_announced = self._follows_a_noun(span) and not self._sends_a_form
        return self._is_data or (is_value_like and (has_alternatives if is_whole else is_announced or bool(others)))

    def _is_part_of_the_request(self, span: Span) -> bool:
        """Tell whether plain words say what is to be done, or to what kind of thing, and so are no value."""
        own = words(self.task[slice(*span)])
        is_grammar = (FILLERS | PREPOSITIONS | CLAUSE_WORDS).issuperset(own)
        precedes_value = any(
            not self.task[span[1] : start].strip(" \"'“") for start, _ in self._value_like if start > span[1]
        )
        # An option's name after a bare preposition is a value, even if it is a common noun: "to member".
        is_chosen = self.is_option and not PREPOSITIONS.isdisjoint(words(self.task[: span[0]])[-1:])
        is_common_word = len(own) == 1 and (is_verb(own[0]) or (is_object_noun(own[0]) and not is_chosen))
        return is_grammar or precedes_value or is_common_word

    def _follows_a_noun(self, span: Span) -> bool:
        before = [token for token in tokenize(self.task[: span[0]]) if token.is_word][-1:]
        return any(
            token.key in NAMING_WORDS
            or (token.key not in FILLERS | PREPOSITIONS and token.start > verb_span(self.task)[0])
            for token in before
        )

    def _follows_a_known_noun(self, span: Span) -> bool:
        return any(is_object_noun(word) or word in NAMING_WORDS for word in words(self.task[: span[0]])[-1:])

    def _options(self, phrase: str, texts: Sequence[str], others: Sequence[Sequence[str]]) -> tuple[str, ...]:
        """Return the texts that stand in the same column as a whole text does."""
        column = next((index for index, text in enumerate(texts) if comparable(text) == comparable(phrase)), None)
        rows = () if column is None else (texts, *others[:_MOST_OPTIONS])
        return tuple(dict.fromkeys(row[column] for row in rows if column is not None and column < len(row)))

    @cached_property
    def _value_like(self) -> list[Span]:
        return value_like_spans(self.task)

    @cached_property
    def _named_in_row(self) -> bool:
        """Whether a value of the task other than a number stands in the row."""
        phrases = (self.task[slice(*span)] for span in self._value_like)
        return any(
            has_phrase(text, phrase)
            for phrase in phrases
            if len(phrase) > _SHORT_NUMBER - 1
            for text in self._row_texts
            if not phrase.isdecimal() or "#" not in text
        )

    @cached_property
    def _own_texts(self) -> list[str]:
        return self._texts_of(self.target.element)

    @cached_property
    def _sibling_texts(self) -> list[list[str]]:
        page, element = self.target.page, self.target.element
        return [self._texts_of(sibling) for sibling in page.siblings(element) if sibling != element]

    def _texts_of(self, element: int) -> list[str]:
        """Return an element's name and texts. A field's name is no data."""
        page = self.target.page
        if page.kind(element) in ("field", "list", "file"):
            return []
        return list(dict.fromkeys(filter(None, (page.name(element), *page.texts_of(element)))))

    @cached_property
    def _row_texts(self) -> list[str]:
        target = self.target
        is_listed = target.has_row and (target.has_duplicates or target.row_words or not self.is_in_navigation)
        is_named_field = (
            target.page.kind(target.element) in ("field", "list") and target.name and not target.has_duplicates
        )
        return self._data_in_row(target.element) if is_listed and not is_named_field else []

    @cached_property
    def _other_rows(self) -> list[list[str]]:
        target = self.target
        return [self._data_in_row(other) for other, row in target.rows.items() if row.texts != target.row.texts]

    def _data_in_row(self, element: int) -> list[str]:
        """Return a row's texts, apart from commands. For a labelled box, other labels name other boxes."""
        page = self.target.page
        is_labelled_box = page.kind(element) == "toggle" and bool(page.names.labellers(element))
        return [
            page.texts[text]
            for text in self.target.rows[element].texts
            if text not in self._shared_texts
            and not (is_button_text(page, text) and page.texts[text] not in self._unique_texts)
            and not (is_labelled_box and "label" in page.path(text) and len(self.target.rows) == 1)
        ]

    @cached_property
    def _unique_texts(self) -> set[str]:
        """Those that only one row of a list has. On a button, such a text is a record's name and no command."""
        rows = {row.texts for row in self.target.rows.values()}
        counts = Counter(self.target.page.texts[text] for row in rows for text in row)
        return {text for text, count in counts.items() if count == 1} if len(rows) > _FEW_ROWS else set()

    @cached_property
    def _shared_texts(self) -> set[int]:
        """Such as the heading over a whole list."""
        rows = {row.texts for row in self.target.rows.values()}
        if len(rows) > 1:
            return set.intersection(*map(set, rows))
        page = self.target.page
        return {text for text in self.target.row.texts if "h1" in page.path(text)}

    @cached_property
    def _is_data(self) -> bool:
        """Whether the target's own name is one value among others, as against a command or a place to go."""
        page, element = self.target.page, self.target.element
        role = role_of(page.nodes[element])
        if role in _DATA_ROLES or "aria-pressed" in page.nodes[element].attributes:
            return True
        return not self.is_in_navigation and role not in ("button", "menuitem", "tab") and is_entry(page, element)

    @cached_property
    def is_option(self) -> bool:
        """Whether the target is one of several choices for a field."""
        return role_of(self.target.page.nodes[self.target.element]) in ("option", "radio", "menuitemradio")

    @cached_property
    def is_in_navigation(self) -> bool:
        page = self.target.page
        roles = (role_of(page.nodes[outer]) for outer in page.ancestors(self.target.element))
        return role_of(page.nodes[self.target.element]) not in _DATA_ROLES and any(
            role in _NAVIGATION for role in roles
        )

    @cached_property
    def _is_in_a_menu(self) -> bool:
        """Whether the target is a link that is still there on the page that it opens, as those of a site's menu are."""
        page, following, element = self.target.page, self.next_page, self.target.element
        if not (following and link_address(page, element)) or following.snapshot.url == page.snapshot.url:
            return False
        links = (other for other in following.of_kind("control") if following.path(other) == page.path(element))
        return any(following.name(link) == self.target.name for link in links)

    @cached_property
    def _sends_a_form(self) -> bool:
        return sends_a_form(self.target.page, self.target.element)


def label_beside(target: Target) -> str:
    """Return the label in a field's row of a form. It says what the field is for, and so is no record's data."""
    page, element = target.page, target.element
    is_field = page.kind(element) in ("field", "list") or role_of(page.nodes[element]) == "combobox"
    of_boxes = {label for toggle in page.of_kind("toggle") for label in page.names.labellers(toggle)}
    # A later box's label, such as Delete at the end of the row, says nothing of the field.
    texts = (text for text in target.row.texts if text < element or of_boxes.isdisjoint(page.ancestors(text)))
    labels = (page.texts[text] for text in texts if "label" in page.path(text))
    return next(labels, "") if is_field and target.row_words and not target.row.is_marked else ""


def stands_at(step: WorkflowStep, position: int, task: str) -> bool:
    """Tell whether a step used the entry at this position of a list, and one that the task does not name."""
    target = step.target
    if (
        step.op not in (CLICK, TYPE, SELECT)
        or not target
        or len(target.group) < 2
        or target.group[position : position + 1 or None] != [target.element]
    ):
        return False
    is_unnamed_entry = is_entry(target.page, target.element) and not has_phrase(task, target.name)
    return target.has_duplicates or (
        step.op == CLICK and is_unnamed_entry and not Context(target, task).is_in_navigation
    )

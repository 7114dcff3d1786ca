"""Naming an input: after its field, its column, or the word by which the task calls it."""

from __future__ import annotations

import re
from collections.abc import Callable
from itertools import islice

from dualvcr_replay.dom.index import PageIndex
from dualvcr_replay.locate.target import Target
from dualvcr_replay.text.words import Span, comparable, tokenize, words
from dualvcr_replay.workflow import identifying
from dualvcr_replay.workflow.mentions import value_like_spans, verb_span
from dualvcr_replay.workflow.model import WorkflowStep
from dualvcr_replay.workflow.tables import column_heading
from dualvcr_replay.workflow.vocabulary import (
    FILLERS,
    LIST_SEPARATORS,
    NAME_PARTICLES,
    PREPOSITIONS,
    QUESTION_OPENERS,
)

_PROMPTS = ("add", "choose", "filter", "find", "leave", "search", "select", "type", "write")
_NOT_IN_A_NAME = ("a", "an", "the", "your", "enter", "required", "optional", "masked")
_NO_NOUNS = FILLERS | PREPOSITIONS | NAME_PARTICLES | QUESTION_OPENERS | LIST_SEPARATORS | {"many", "much"}
_WORDS_IN_A_NAME = 3
_LONGEST_NAME = 30
_MOST_PLACES = 3


def noun_beside(task: str, span: Span, is_free: Callable[[Span], bool]) -> str:
    """Return the word by which the task calls a value: "user" in "the user Ann", or "fare" in "the $129 fare"."""
    tokens = [token for token in tokenize(task) if token.is_word and token.start > verb_span(task)[0]]
    before = [token for token in tokens if token.end <= span[0]][-2:]
    # In 'the shop issue "Slow"', the noun is that of the quotation.
    taken = {start - gap for start, _ in value_like_spans(task) for gap in (1, 2)}
    after = [token for token in tokens if token.start == span[1] + 1 and token.end not in taken]
    further = [token for token in before[:1] if token.key.endswith("ed")]
    nouns = (token for token in (*before[-1:], *after, *further) if token.key not in _NO_NOUNS)
    return next((token.key for token in nouns if is_free((token.start, token.end))), "")


def field_label(step: WorkflowStep) -> str:
    """Return what the field or the dialog that a step fills is called."""
    recorded = step.recorded
    markup_name = step.target.page.nodes[step.target.element].attributes.get("name", "") if step.target else ""
    if given := recorded.name or recorded.caption or recorded.message:
        return given
    return (step.target and column_heading(step.target.page, step.target.element)) or markup_name


def caption_of_list(opener: Target) -> str:
    """Return what a drop-down list is for. Its own name is often just the value that it shows."""
    return identifying.label_beside(opener) or column_heading(opener.page, opener.element)


def heading_over(page: PageIndex, value: str) -> str:
    """Return the heading of the first column in which a value stands, or ""."""
    cells = (node for node, text in page.comparable_texts.items() if text == comparable(value))
    return next(filter(None, (column_heading(page, node) for node in islice(cells, _MOST_PLACES))), "")


def is_telling_label(label: str) -> bool:
    """Tell whether a field's name says briefly what its value is, as "Search" and a whole sentence do not."""
    return 0 < len(words(label)) <= _WORDS_IN_A_NAME + 1 and words(label)[0] not in _PROMPTS


def identifier_from(label: str) -> str:
    """Make an input's name from a field's, such as `first_name` from "Your first name *"."""
    kept = [word for word in words(label.partition(" (")[0]) if word not in _NOT_IN_A_NAME]
    kept = kept[1:] if kept[1:] and kept[0] in ("choose", "leave", "search", "select") else kept
    name = re.sub(r"\W", "", "_".join(kept[:_WORDS_IN_A_NAME]))[:_LONGEST_NAME]
    return name if name[:1].isalpha() else "value"

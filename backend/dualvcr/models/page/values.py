"""What a field could be given. A typed value is a span of the task, and a chosen one is an option of the list.

Values are picked, never generated, so they survive in any script.
"""

from __future__ import annotations

import re

from dualvcr.models.page.elements import Element
from dualvcr.models.page.parsed_sample import ParsedSample
from dualvcr.models.page.task_spans import kind_of_value, value_spans, words_before
from dualvcr_replay.text.words import mentions, terms

_MOST_VALUES = 40


def likely_values(parsed: ParsedSample, field: Element) -> dict[str, float]:
    """Return the likeliest values for a field, best first, each with the weight of the evidence for it."""
    weights = _weighed_options(parsed, field) if field.is_dropdown else _weighed_spans(parsed, field)
    return dict(sorted(weights.items(), key=lambda item: -item[1])[:_MOST_VALUES])


def has_named_value(parsed: ParsedSample, field: Element) -> bool:
    """Return whether the task holds a new value for this field: "from Oslo" for From, or one of a list's options."""
    task = parsed.sample.task
    if field.is_dropdown:
        chosen = field.chosen
        others = (option for option in field.options if option != chosen)
        return any(mentions(task, option) and not _was_given(parsed, option) for option in others)
    if field.value:
        return False
    name = set(terms(parsed.texts.name(field)))
    for start, end, is_quoted in value_spans(task):
        value = task[start:end]
        if name & words_before(task, start) and (is_quoted or kind_of_value(value)) and not _was_given(parsed, value):
            return True
    return False


def _weighed_options(parsed: ParsedSample, dropdown: Element) -> dict[str, float]:
    task = parsed.sample.task
    asked = set(terms(task))
    name = set(terms(parsed.texts.caption(dropdown) or dropdown.node.get("aria_label", "")))
    weights = {}
    for option in filter(None, dropdown.options):
        words = set(terms(option))
        found = re.search(re.escape(option), task, re.IGNORECASE)
        follows_name = found is not None and bool(name & words_before(task, found.start()))
        weight = 6 * len(words & asked) / (len(words) or 1) + 3 * mentions(task, option) + 3 * follows_name
        weights[option] = weight - 2 * _was_given(parsed, option)
    return weights


def _weighed_spans(parsed: ParsedSample, field: Element) -> dict[str, float]:
    task, name = parsed.sample.task, set(terms(parsed.texts.name(field)))
    wants_email = "email" in name or field.node.get("type") == "email"
    weights: dict[str, float] = {}
    for start, end, is_quoted in value_spans(task):
        value = task[start:end]
        words = set(terms(value))
        stands_out = all(word[0].isupper() or any(map(str.isdigit, word)) for word in value.split())
        follows_name = bool(name & words_before(task, start))
        repeats_name = len(words & name) / (len(words) or 1)
        weight = 4 * is_quoted + 1.5 * stands_out + 1.5 * follows_name
        weight += 4 * wants_email * ("@" in value) - 4 * repeats_name
        weights[value] = max(weight - 6 * _was_given(parsed, value), weights.get(value, -100))
    return weights


def _was_given(parsed: ParsedSample, value: str) -> bool:
    return any(action.value.casefold() == value.casefold() for action in parsed.past)

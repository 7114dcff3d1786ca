"""Checking a value for an input: whether it is of the input's type, and whether it may hide a clause of its own."""

from __future__ import annotations

import re
from collections.abc import Collection

from dualvcr_replay.sample.model import MASK
from dualvcr_replay.text.dates import parse_date
from dualvcr_replay.text.values import with_digits
from dualvcr_replay.text.words import QUOTE, comparable, singular, tokenize, words
from dualvcr_replay.workflow.mentions import quotations
from dualvcr_replay.workflow.model import Input, Value
from dualvcr_replay.workflow.vocabulary import (
    ARTICLES,
    CLAUSE_WORDS,
    LIST_SEPARATORS,
    NAME_PARTICLES,
    NAMING_WORDS,
    PREPOSITIONS,
    is_object_noun,
    is_verb,
    ordinal_position,
)

_NUMBER = re.compile(r"-?\d+([.,]\d+)*")
_FIGURES_OF_A_DATE = re.compile(r"[\d/.:T -]+([ap]m)?", re.IGNORECASE)
_ADVERB = re.compile(r"[a-z]{4,}ly")
_MOST_EXTRA_WORDS = 3


def type_problem(input_: Input, value: str) -> str:
    """Say why a value cannot be an input's, or return "". For a list, the value is one item."""
    example = items_of(input_.example)[0]
    if not value.strip():
        return "it is empty"
    if MASK in value:
        return "" if input_.type == "secret" else "it looks like a secret"
    if input_.type == "secret":
        return "a secret is taken from the environment"
    if input_.type == "number" and not is_number(value):
        return "it is no number"
    if input_.type == "date" and not (
        parse_date(value) or (_FIGURES_OF_A_DATE.fullmatch(value) and _shape(value) == _shape(example))
    ):
        return "it is no date or time like the demonstration's"
    is_position = input_.type == "choice" and ordinal_position(example) is not None and not input_.label
    return "it is no position, such as first or last" if is_position and ordinal_position(value) is None else ""


def is_number(text: str) -> bool:
    """Tell whether a text is one number, in digits or in words."""
    return bool(_NUMBER.fullmatch(with_digits(text)))


def doubt_about(input_: Input, value: str, *, is_enclosed: bool, is_english: bool, page_words: Collection[str]) -> str:
    """Say why unquoted words may be more than a value, or no value at all. Return "" if nothing suggests so.

    `is_enclosed` tells that words of the template follow. `page_words` are the names of the site's own controls.
    """
    if input_.type in ("number", "date", "secret") or comparable(value) in map(
        comparable, (*input_.options, *items_of(input_.example))
    ):
        return ""
    example, parts = items_of(input_.example)[0], value.split()
    if bool(re.fullmatch(r"\S+@\S+", example)) != bool(re.fullmatch(r"\S+@\S+", value)) and "@" in example:
        return f'"{value}" is no mail address'
    if word := _clause_word(example, value, is_enclosed=is_enclosed):
        return f'"{word}" may begin a clause of its own'
    # The words that begin a clause are known in full only for English.
    added = [] if is_english else [part for part in parts[1:] if part.islower() and part not in example.split()]
    if added and len(parts) > len(example.split()):
        return f'"{added[0]}" may be no part of the value'
    first = parts[0]
    names_a_kind = first.islower() and first.isalpha() and (is_object_noun(first) or singular(first) in page_words)
    if names_a_kind and (len(parts) > 1 or is_object_noun(first)):
        return f'"{first}" may say what kind of thing is meant'
    is_name = all(part[0].isupper() or part[0].isdigit() for part in example.split()) and input_.type != "choice"
    odd = [
        part
        for index, part in enumerate(parts)
        if part[0].islower() and part not in NAME_PARTICLES and (len(example.split()) > 1 or not index)
    ]
    if is_name and len(parts) > 1 and odd and not parts[-1].islower():
        return f'"{odd[0]}" may be no part of the name'
    return (
        f'"{value}" is much longer than "{example}"'
        if len(parts) > 2 * len(example.split()) + _MOST_EXTRA_WORDS
        else ""
    )


def split_list(text: str) -> list[tuple[str, bool]]:
    """Split the words for a list into its items, and tell of each whether it was quoted."""
    quoted, items, start = quotations(text), [], 0
    for token in tokenize(text):
        is_word_apart = not token.is_word or text[token.start - 1 : token.start] == " "
        if (
            token.key in LIST_SEPARATORS
            and is_word_apart
            and not any(first <= token.start < last for first, last in quoted)
        ):
            items.append(text[start : token.start].strip())
            start = token.end
    return [unquoted(item) for item in (*items, text[start:].strip()) if item]


def unquoted(text: str) -> tuple[str, bool]:
    """Return a text without the quotation marks around it, and whether it had any."""
    inside = text[1:-1].strip()
    is_quoted = [text[slice(*span)] for span in quotations(text)] == [inside]
    return (inside if is_quoted else text), is_quoted


def items_of(value: Value) -> tuple[str, ...]:
    """Return the items of a list, or a single value as the only item."""
    return (value,) if isinstance(value, str) else value


def _shape(figures: str) -> str:
    return re.sub(r"\d+", "0", re.sub(r"(?i) ?[ap]m", "", figures))


def _clause_word(example: str, value: str, *, is_enclosed: bool) -> str:
    """Return the first word or sign of a value that tasks use to go on, and that the example does not have."""
    tokens, known = tokenize(value), {token.key for token in tokenize(example)}
    is_phrase = len(example.split()) > 1
    for index, token in enumerate(tokens):
        text, key = value[token.start : token.end], token.key
        stands_alone = value[token.start - 1 : token.start] in ("", " ") and value[token.end : token.end + 1] in (
            "",
            " ",
            ",",
        )
        if not token.is_word:
            ends_a_sentence = (
                key in ".;:!?" and value[token.end : token.end + 1] == " " and len(tokens[index - 1].key) > 3
            )
            opens_aside = key in "(–—" or (key == "-" and stands_alone) or (key == QUOTE and text not in "'’")  # noqa: RUF001
            is_odd = ends_a_sentence or opens_aside or (key == QUOTE and value[token.end :].startswith("s "))
        else:
            is_connective = key in CLAUSE_WORDS | PREPOSITIONS | NAMING_WORDS or (
                key in ARTICLES and not (index and is_phrase)
            )
            is_adverb = index == len(tokens) - 1 and bool(_ADVERB.fullmatch(key))
            is_particle = (
                key in NAME_PARTICLES and 0 < index < len(tokens) - 1 and value[tokens[index + 1].start].isupper()
            )
            is_odd = text.islower() and stands_alone and (is_connective or is_adverb) and not is_particle
        if key in LIST_SEPARATORS and (stands_alone or value[token.end :].startswith(" ")):
            following = words(value[token.end :])[:1]
            is_odd = not (is_phrase and (is_enclosed or not example.istitle())) or any(map(is_verb, following))
        if is_odd and key not in known:
            return text
    return ""

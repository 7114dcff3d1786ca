"""Telling a task's request from the background that opens it, as in "Ann has left, so delete her account"."""

from __future__ import annotations

import re
from collections.abc import Sequence

from dualvcr_replay.text.words import Span, words
from dualvcr_replay.workflow import vocabulary
from dualvcr_replay.workflow.meanings import VERB_MEANINGS, units_of, units_outside

_END_OF_CLAUSE = re.compile(r"[,;:.!] +(?P<therefore>(?:so|así que|deshalb|donc) (?!that\b))?")


def start_of_request(task: str, values: Sequence[Span]) -> int:
    """Return where the request begins: after the first clause if that is plainly a statement, and otherwise at 0."""
    ends = _END_OF_CLAUSE.finditer(task)
    end = next((end for end in ends if not any(first <= end.start() < last for first, last in values)), None)
    if end is None:
        return 0
    clause, rest = task[: end.start()], task[end.end() :]
    opens_with_value = any(start <= 1 for start, _ in values)  # It may stand behind a quotation mark.
    is_prohibition = not {"do", "don", "never"}.isdisjoint(words(clause)[:1])
    if (is_prohibition or _opens_with_verb(clause)) and not opens_with_value:
        return 0
    if end["therefore"]:
        return end.end()
    # A first word that is not known may be an imperative.
    has_subject = opens_with_value or not vocabulary.SUBJECTS.isdisjoint(words(clause)[:1])
    said = {unit.key for unit in units_outside(clause, (span for span in values if span[1] <= len(clause)))}
    is_followed_by_request = _opens_with_verb(rest) or "please" in words(rest)[:1]
    return end.end() if has_subject and said and said.isdisjoint(vocabulary.WISHES) and is_followed_by_request else 0


def _opens_with_verb(text: str) -> bool:
    return next((unit.meaning for unit in units_of(text) if unit.meaning), "") in VERB_MEANINGS

"""The secrets that a task gives, and the field that takes each. `secret-detection.js` has the browser's version."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from dualvcr_replay.redaction import patterns
from dualvcr_replay.redaction.detection import compile_pattern, is_card_number, secret_spans, split_words, value_spans
from dualvcr_replay.sample.masks import replace_spans
from dualvcr_replay.sample.model import MASK
from dualvcr_replay.sample.phrase import Span

_CONTEXT = 60


@dataclass(frozen=True)
class TaskSecret:
    """A password, code, key or card number that a task gives."""

    value: str = field(repr=False)
    """`[masked]` in a task that is redacted already."""
    kind: str
    """A key of `patterns.KINDS`."""
    is_new: bool
    """Whether it is to replace another, as a new password does."""


def password_spans(task: str) -> list[Span]:
    """Find what the task gives as a password or a code, the likeliest first."""
    if not compile_pattern(patterns.NAMES_A_SECRET).search(task):
        return []
    return _without_overlaps(value_spans(patterns.PASSWORD_WORDINGS, task))


def secrets_in(task: str) -> list[TaskSecret]:
    """List the task's secrets in their order, with those that are masked already."""
    secrets, previous_end = [], 0
    for start, end in _spans(task):
        value, before = task[start:end], task[max(previous_end, start - _CONTEXT) : start]
        kind = "card" if is_card_number(re.sub(r"[\s-]", "", value)) else None
        kinds = [*_kinds_in(before)[-1:], *_kinds_in(task[end : end + _CONTEXT]), "password"]
        secrets.append(TaskSecret(value, kind or kinds[0], bool(compile_pattern(patterns.NEW_IN_TASK).search(before))))
        previous_end = end
    return secrets


def redact_task(task: str) -> str:
    """Mask the task's secrets, also where it repeats them."""
    spans = _spans(task)
    repeated = filter(is_distinctive, (task[start:end] for start, end in spans))
    repeats = [match.span() for value in repeated for match in re.finditer(rf"(?<!\w){re.escape(value)}(?!\w)", task)]
    return replace_spans(task, spans + repeats)


def is_distinctive(secret: str) -> bool:
    """Tell whether a secret can be masked wherever it stands. The password "password" would take every label along."""
    is_label = any(compile_pattern(source).fullmatch(secret) for source in patterns.KINDS.values())
    return secret != MASK and not is_label and bool(compile_pattern(patterns.DISTINCTIVE).search(secret))


def secret_for(secrets: Sequence[TaskSecret], field_words: str) -> str | None:
    """Choose the secret that a field asks for, given its type and then its name. Return None if it asks for none."""
    words = split_words(field_words)
    wants_new = bool(compile_pattern(patterns.NEW_IN_FIELD).search(words))
    kinds = _kinds_in(words)
    if kinds == ["password"]:  # A password field often takes a PIN or a key.
        kinds = ["key", "pin", "password"]
    elif kinds[-1:] != ["pin"]:
        kinds = kinds[-1:]
    for kind in reversed(kinds):
        if fitting := [secret for secret in secrets if secret.kind == kind]:
            return next((secret for secret in fitting if secret.is_new == wants_new), fitting[0]).value
    return None


def _spans(task: str) -> list[Span]:
    masked = (match.span() for match in re.finditer(re.escape(MASK), task))
    return sorted(_without_overlaps([*password_spans(task), *secret_spans(task), *masked]))


def _without_overlaps(spans: Iterable[Span]) -> list[Span]:
    """Keep the earlier of two spans that overlap, such as a quotation and not the same with its marks."""
    kept: list[Span] = []
    for start, end in spans:
        if all(end <= first or last <= start for first, last in kept):
            kept.append((start, end))
    return kept


def _kinds_in(text: str) -> list[str]:
    """List the kinds of secret that the text names, in the order in which each is last named."""
    ends = {
        kind: match.end() for kind, source in patterns.KINDS.items() for match in compile_pattern(source).finditer(text)
    }
    return sorted(ends, key=ends.__getitem__)

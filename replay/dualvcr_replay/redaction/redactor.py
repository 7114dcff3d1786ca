"""The one redaction step. It knows an episode's secrets, its masks, and the secrets that show by their form."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from dualvcr_replay.dom.snapshot import Snapshot
from dualvcr_replay.episode.capture import BrowserCapture, Capture, MissingCapture
from dualvcr_replay.episode.history import HistoryLine
from dualvcr_replay.redaction.anchors import mask_at
from dualvcr_replay.redaction.detection import PatternMask, holds_secret
from dualvcr_replay.redaction.rules import Rule
from dualvcr_replay.redaction.task_secrets import TaskSecret, is_distinctive, redact_task, secret_for, secrets_in
from dualvcr_replay.sample.masks import Mask, TextMask, ValueMask, masked_text
from dualvcr_replay.sample.model import MASK

_SHORTEST_PART = 4


@dataclass(frozen=True)
class Redactor:
    """Masks an episode's secrets in its texts, values and pages."""

    secrets: Sequence[TaskSecret] = ()
    rules: Sequence[Rule] = ()

    @classmethod
    def for_task(cls, task: str, rules: Sequence[Rule] = ()) -> Redactor:
        """Build a redactor for the secrets that a task gives, and these masks from review."""
        return cls([secret for secret in secrets_in(task) if secret.value != MASK], rules)

    @cached_property
    def text_masks(self) -> list[TextMask]:
        """Return the masks for the secrets, longest first as one may hold another, and then those of the rules."""
        values = sorted(filter(is_distinctive, (secret.value for secret in self.secrets)), key=len, reverse=True)
        return [*map(ValueMask, values), *filter(None, (rule.text_mask() for rule in self.rules))]

    def text(self, text: str) -> str:
        """Return a text with the known secrets, the masked phrases and every recognisable secret masked."""
        return PatternMask().applied(masked_text(text, self.text_masks))

    def task(self, task: str) -> str:
        """Return a task with its own secrets masked, however short they are, and otherwise redacted as any text."""
        return self.text(redact_task(task))

    def strings(self, value: Any) -> Any:
        """Redact every string in a JSON value."""
        return map_strings(value, self.text)

    def typed(self, value: str, field_name: str) -> str:
        """Redact a step's value. A secret that is too short to mask everywhere is masked in the field that takes it."""
        is_secret = any(secret.value == value for secret in self.secrets) and secret_for(self.secrets, field_name)
        return MASK if is_secret else self.text(value)

    def suggested(self, value: str) -> str:
        """Redact a suggestion's value. A model may offer a secret for any field, and may cut it anywhere."""
        words = value.split()
        is_part = len(value) >= _SHORTEST_PART
        is_secret = any(secret.value in words or (is_part and value in secret.value) for secret in self.secrets)
        return MASK if is_secret else self.text(value)

    def line(self, line: str) -> str:
        """Redact a line of history."""
        past = HistoryLine.of(line).action
        if past is None:
            return self.text(line)
        redacted = replace(past, name=self.text(past.name), value=self.typed(past.value, past.name))
        return line if redacted == past else redacted.line

    def masks_for(self, capture: Capture) -> Iterator[Mask]:
        """Yield the masks for a step's page. Other tools' pages are not searched for patterns: they are test data."""
        yield from self.text_masks
        if isinstance(capture, BrowserCapture):
            regions = (rule.anchors for rule in self.rules if rule.anchors and not rule.is_for_reruns_only)
            yield from (mask_at(capture.snapshot, anchors) for anchors in regions)
            if holds_secret(_strings_of(capture.snapshot)):
                yield PatternMask()
        elif isinstance(capture, MissingCapture):
            yield PatternMask()
        else:  # No recorder has masked their fields, so even a short secret is looked for.
            yield from (ValueMask(secret.value) for secret in self.secrets if _is_short(secret.value))


def map_strings(value: Any, change: Callable[[str], str]) -> Any:
    """Return a JSON value with `change` applied to every string in it."""
    if isinstance(value, dict):
        return {key: map_strings(item, change) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [map_strings(item, change) for item in value]
    return change(value) if isinstance(value, str) else value


def map_line(line: str, change: Callable[[str], str]) -> str:
    """Apply `change` to the name and the value in a line of history, and return a line of the same form."""
    past = HistoryLine.of(line).action
    if not (past and (past.role or past.name)):
        return change(line)
    changed = replace(past, name=change(past.name), value=change(past.value))
    return line if changed == past else changed.line


def _is_short(secret: str) -> bool:
    return len(secret) >= _SHORTEST_PART and not is_distinctive(secret)


def _strings_of(snapshot: Snapshot) -> set[str]:
    strings = {snapshot.url, snapshot.title}
    for node in snapshot.nodes:
        strings.update((node.text, node.value or ""), node.attributes.values())
    return strings

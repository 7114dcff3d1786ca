"""Which words of a task may be offered as a password. A wrong one can lock an account, so none is guessed."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

from dualvcr.models.page.elements import Element
from dualvcr.models.page.parsed_sample import ParsedSample
from dualvcr_replay.episode.operations import TYPE
from dualvcr_replay.redaction.task_secrets import TaskSecret, password_spans, secret_for, secrets_in
from dualvcr_replay.sample.model import MASK, Action

_NAME = r"\b(?:pass(?:word|phrase|code|wort)|pwd|pin|mot de passe|contraseña)\b"
_MAIL_ADDRESS = re.compile(r"[\w.+-]@[\w-]+\.[^\W\d]")


def takes_password(field: Element, name: str) -> bool:
    """Return whether a field asks for a password or a PIN, by its type or its name."""
    return field.input_type == "password" or bool(re.search(_NAME, name, re.IGNORECASE))


def passwords_in(task: str) -> list[slice]:
    """Find the spans that the task gives as a password or a PIN, the likeliest first."""
    passwords = {secret.value for secret in secrets_in(task) if secret.kind in ("password", "pin")}
    given = (slice(*span) for span in password_spans(task))
    return [span for span in given if task[span] in passwords and not _MAIL_ADDRESS.search(task[span])]


def with_task_secret(action: Action, parsed: ParsedSample, secrets: Sequence[TaskSecret]) -> Action:
    """Return the action of a model that saw a redacted task, with the task's secret put back if its field takes one."""
    field = parsed.by_id.get(parsed.sample.page.element_at(action.element, action.point) or "")
    if not secrets or action.op != TYPE or field is None:
        return action
    if secret := secret_for(secrets, f"{field.input_type} {parsed.texts.name(field)}"):
        return replace(action, value=secret)
    # A model that picks spans of the task may take the placeholder for a word.
    return replace(action, value="") if action.value == MASK.strip("[]") else action

"""The values that a recording has masked. They come from the environment or a prompt, and stay in memory."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from dualvcr_replay.errors import UserError
from dualvcr_replay.redaction.task_secrets import TaskSecret, secret_for
from dualvcr_replay.sample.model import MASK

VARIABLE_PREFIX = "DUALVCR_SECRET_"

_MASKED_PART = re.compile(rf"(?:(?<=[?&#;])([\w.-]+)=)?{re.escape(MASK)}")
_LONGEST_NAME = 40
_ASKING_WORDS = {"AGAIN", "CONFIRM", "CONFIRMATION", "ENTER", "REPEAT", "RETYPE", "THE", "VERIFY", "YOUR"}
"""Without these, a field that asks for a password once more has the same variable as the first."""


def parts_of(value: str, name: str) -> Iterator[tuple[str, str | None]]:
    """Split a value into runs of plain text, each with the variable that gives the masked part after it.

    The variable is called after the field, or in an address after the parameter.
    """
    end = 0
    for match in _MASKED_PART.finditer(value):
        words = re.findall(r"[A-Z0-9]+", (match[1] or name)[:_LONGEST_NAME].upper())
        variable = VARIABLE_PREFIX + ("_".join(word for word in words if word not in _ASKING_WORDS) or "VALUE")
        yield value[end : match.end() - len(MASK)], variable
        end = match.end()
    yield value[end:], None


@dataclass
class Secrets:
    ask: Callable[[str], str] | None = None
    """Given a variable that is not set, it gets the value from a person."""
    of_task: Sequence[TaskSecret] = ()
    """These come before the environment."""
    _given: dict[str, str] = field(default_factory=dict, repr=False)

    def filled(self, value: str, name: str) -> str:
        """Return a value with its masked parts filled in. `name` is that of the field."""
        if value == MASK and (given := secret_for(self.of_task, name) or secret_for(self.of_task, f"password {name}")):
            return given
        return "".join(
            text + (self._value_of(variable) if variable else "") for text, variable in parts_of(value, name)
        )

    @property
    def values(self) -> list[str]:
        """The secrets that have been fetched so far."""
        return [*self._given.values(), *(secret.value for secret in self.of_task)]

    def _value_of(self, variable: str) -> str:
        if variable not in self._given:
            if variable not in os.environ and not self.ask:
                raise UserError(f"a value was masked; set {variable} to it")
            self._given[variable] = (
                self.ask(variable) if self.ask and variable not in os.environ else os.environ[variable]
            )
        return self._given[variable]

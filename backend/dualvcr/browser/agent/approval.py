"""Asking whether a model's write may be sent."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

from dualvcr.browser.observing import Observation
from dualvcr_replay.sample.model import MASK
from dualvcr_replay.text.words import has_phrase
from dualvcr_replay.workflow.requests import Request

Answer = Literal["yes", "always", "no"]
"""With "always", later writes of that method to that address are sent too."""

_LONGEST_VALUE = 1000


@dataclass
class WriteApproval:
    ask: Callable[[str], Answer] | None = None
    """Shows a person what is about to be sent. With none, no write is."""
    _endpoints: set[str] = field(default_factory=set)

    def allows(self, request: Request, description: str) -> bool:
        """Say whether the person backs this write, and ask them unless they have backed all of its kind."""
        if request.endpoint in self._endpoints:
            return True
        answer = self.ask(description) if self.ask else "no"
        if answer == "always":
            self._endpoints.add(request.endpoint)
        return answer != "no"


def describe_write(request: Request, seen: Observation | None) -> str:
    """Describe a write with only those values that the masked page shows. Any other may be a password or a token."""
    shown = " ".join((seen.snapshot.url, *seen.index.texts.values())).replace(MASK, " ") if seen else ""
    return request.describe(lambda value: not value or (len(value) <= _LONGEST_VALUE and has_phrase(shown, value)))

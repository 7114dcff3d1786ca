"""What followed a step, apart from the next page: requests, messages, downloads and the control's new state."""

from __future__ import annotations

from typing import Literal

from pydantic import BaseModel, ConfigDict

UNKNOWN_WORDS = "*"


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True)


class SentField(_Record):
    """A field of a request, reduced to what the episode tells anyway."""

    name: str
    words: str = ""
    """The words of its value in lower case. Each run of words that the episode does not hold is `UNKNOWN_WORDS`."""
    digest: str | None = None
    """A salted hash of the unknown words, if they are few, have no digit, and cannot be a secret."""


class SentRequest(_Record):
    """A request other than GET, HEAD or OPTIONS. It has neither headers nor cookies."""

    method: str
    url: str
    """Without its query, whose parameters are among the fields."""
    kind: Literal["form", "script", "beacon"] = "script"
    """Whether a form sent it and the tab went to the response, or `fetch` and the like, or `sendBeacon`."""
    fields: tuple[SentField, ...] = ()
    operations: tuple[str, ...] = ()
    """What it asks for, where one address serves many operations: `mutation addUser`, or `users.list`."""
    status: int | None = None
    """None if no response was seen."""
    delay: int = 0
    """Milliseconds from the step's last input to the request."""


class Announcement(_Record):
    """A message that the page put into a live region, such as a toast. It may be gone by the next step."""

    role: Literal["alert", "status"]
    text: str


class Outcome(_Record):
    """What was seen to follow one step."""

    requests: tuple[SentRequest, ...] = ()
    announcements: tuple[Announcement, ...] = ()
    downloads: tuple[str, ...] = ()
    """The names of the files."""
    state: dict[str, str] = {}
    """Of a clicked element afterwards: `checked`, `class`, and the ARIA states that it has, such as `aria-pressed`."""

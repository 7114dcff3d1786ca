"""What a chat model is to the predictors, and the count of its calls."""

from __future__ import annotations

import re
import threading
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol

from dualvcr.models.stages import Service

_START_OF_THINKING = re.compile(r"\s*(<(think(ing)?|thought|reasoning)>|\[THINK\]|<\|channel>)")
_END_OF_THINKING = re.compile(r"</(?:think(?:ing)?|thought|reasoning)>|\[/THINK\]|<channel\|>")


class CallFailedError(Exception):
    """There is no answer to this prompt, but there may be one to the next."""


class TooLongError(CallFailedError):
    """The prompt does not fit the model's context."""


@dataclass(frozen=True)
class Reply:
    """A chat model's answer, and the calls and tokens that it took."""

    text: str
    """The answer, without any thinking."""
    usage: Mapping[str, int]


class Chat(Protocol):
    """A chat model, in this process or behind an endpoint."""

    @property
    def service(self) -> Service | None:
        """Return the service that runs the model, or None if it runs in this process."""
        ...

    def reply(self, prompt: str, picture: bytes | None = None) -> Reply:
        """Answer a prompt about a JPEG, if there is one, from any thread.

        A mistake in the set-up, which would fail every call, is a UserError.
        """
        ...


def without_thinking(reply: str) -> str:
    """Return what a reasoning model says after its thinking. Raise CallFailedError if it was cut off before that."""
    conclusion = _END_OF_THINKING.split(reply)[-1]
    if _START_OF_THINKING.match(conclusion):
        raise CallFailedError("the model was cut off while it was thinking")
    return conclusion.strip()


class MeteredChat:
    """Asks a chat model, and adds up what that took."""

    def __init__(self, chat: Chat) -> None:
        self._chat, self._counting = chat, threading.Lock()
        self.usage = Counter[str]()

    def ask(self, prompt: str, picture: bytes | None = None) -> str:
        """Return the text of the model's reply, and count the call whether or not it succeeds."""
        try:
            reply = self._chat.reply(prompt, picture)
        except CallFailedError:
            self.count({"failed_calls": 1})
            raise
        self.count(reply.usage)
        return reply.text

    def count(self, usage: Mapping[str, int]) -> None:
        """Add to the counts of usage, from any thread."""
        with self._counting:
            self.usage.update(usage)

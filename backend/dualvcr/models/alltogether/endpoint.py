"""Which OpenAI-compatible service to call."""

from __future__ import annotations

import os
from dataclasses import dataclass, field

from pydantic import HttpUrl, ValidationError

from dualvcr.models.stages import Service
from dualvcr_replay.errors import UserError

_OPENAI = "https://api.openai.com/v1"
_SHORTEST_SECRET = 8


@dataclass(frozen=True)
class Endpoint:
    """The address and the key of a chat service, and the model to ask there."""

    service: Service
    url: str = field(repr=False)
    key: str = field(repr=False)

    @classmethod
    def from_environment(cls) -> Endpoint:
        """Read the endpoint from the `OPENAI_*` variables. Raise UserError if they are missing or malformed."""
        url = os.environ.get("OPENAI_BASE_URL", "").strip()
        key = os.environ.get("OPENAI_API_KEY", "").strip()
        model = os.environ.get("OPENAI_MODEL", "").strip()
        if not model or not (url or key):
            raise UserError(
                "there is no chat model to ask; set OPENAI_MODEL with OPENAI_API_KEY or OPENAI_BASE_URL, "
                "or run one here with --set chat.local=NAME"
            )
        if not (key.isascii() and key.isprintable()):
            raise UserError("OPENAI_API_KEY holds characters that no key has; copy it again")
        try:
            host = str(HttpUrl(url or _OPENAI).host)
        except ValidationError:
            raise UserError(f"OPENAI_BASE_URL is no web address; it looks like {_OPENAI}") from None
        return cls(Service(host, model), url or _OPENAI, key)

    def without_secrets(self, text: str) -> str:
        """Return a text without the key, which servers quote in their errors.

        A short key is a placeholder, such as `none`.
        """
        return text.replace(self.key, "[key]") if len(self.key) >= _SHORTEST_SECRET else text

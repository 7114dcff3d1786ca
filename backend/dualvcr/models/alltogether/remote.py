"""A chat model behind an OpenAI-compatible endpoint."""

from __future__ import annotations

import base64
import hashlib
import json
import re
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

import openai
from pydantic import BaseModel, Field, ValidationError

from dualvcr.locations import cache_folder
from dualvcr.models.alltogether.calls import CallFailedError, Reply, TooLongError
from dualvcr.models.alltogether.endpoint import Endpoint
from dualvcr.models.settings import ChatSettings
from dualvcr_replay.atomic import write_atomically
from dualvcr_replay.errors import UserError

_TOO_LONG = re.compile(r"context.(length|size|window)|too (long|large|many tokens)|maximum.*tokens", re.IGNORECASE)
_REMEDIES = {401: "check OPENAI_API_KEY", 403: "check OPENAI_API_KEY", 404: "check OPENAI_BASE_URL and OPENAI_MODEL"}


class _Message(BaseModel):
    content: str | None = None
    refusal: str | None = None


class _Choice(BaseModel):
    message: _Message
    finish_reason: str | None = None


class _Usage(BaseModel):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None


class _Completion(BaseModel):
    """The part of a reply that we read. The client library passes on whatever a server sends, unchecked."""

    choices: list[_Choice] = Field(min_length=1)
    usage: _Usage | None = None


class RemoteChat:
    """Calls the endpoint, and caches its replies. The client library retries after time-outs, 429 and server errors."""

    def __init__(self, settings: ChatSettings, seed: int) -> None:
        self._endpoint, self._settings, self._seed = Endpoint.from_environment(), settings, seed
        self.service = self._endpoint.service
        self._client = openai.OpenAI(
            base_url=self._endpoint.url,
            api_key=self._endpoint.key or "none",
            timeout=settings.timeout,
            max_retries=settings.retries,
        )
        self._slots = threading.BoundedSemaphore(settings.concurrency)
        self._takes_temperature, self._has_answered = True, False

    def reply(self, prompt: str, picture: bytes | None = None) -> Reply:
        content = _content(prompt, picture)
        kept = self._cache_file(content) if self._settings.cache else None
        if kept and kept.exists():
            return Reply(kept.read_bytes().decode(), {"cached_calls": 1})
        with self._slots:
            completion = self._complete(content)
        choice = completion.choices[0]
        if choice.message.refusal or choice.finish_reason == "content_filter":
            raise CallFailedError(f"{self.service.host} refused to answer")
        if not (text := self._endpoint.without_secrets(choice.message.content or "")).strip():
            raise CallFailedError(f"{self.service.host} sent an empty reply")
        if kept:
            _keep(kept, text)
        return Reply(text, {"calls": 1, **(completion.usage or _Usage()).model_dump(exclude_none=True)})

    def _complete(self, content: Any) -> _Completion:
        options: dict[str, Any] = {"temperature": self._settings.temperature} if self._takes_temperature else {}
        try:
            response = self._client.chat.completions.with_raw_response.create(
                model=self.service.model, messages=[{"role": "user", "content": content}], **options
            )
            completion = _Completion.model_validate_json(response.content)
        except openai.APIError as error:
            if options and _is_refusal(error) and "temperature" in str(error):
                self._takes_temperature = False
                return self._complete(content)
            # Without `from None`, a traceback would quote the server, which may quote the key.
            raise self._explained(error) from None
        except ValidationError:
            raise CallFailedError(f"{self.service.host} sent no chat completion") from None
        self._has_answered = True
        return completion

    def _explained(self, error: openai.APIError) -> Exception:
        host, status = self.service.host, getattr(error, "status_code", None)
        if isinstance(error, openai.APITimeoutError):
            return CallFailedError(f"{host} did not answer within {self._settings.timeout:g} s")
        if status is None:
            fault = CallFailedError if self._has_answered else UserError
            return fault(f"cannot reach {host}; check OPENAI_BASE_URL and the network")
        said = error.body.get("message", error.body) if isinstance(error.body, dict) else error.body
        words = f"{host} answered {status} ({' '.join(self._endpoint.without_secrets(str(said)).split())[:160]})"
        if status in _REMEDIES and not self._has_answered:
            return UserError(f"{words}; {_REMEDIES[status]}")
        is_too_long = status == 413 or (_is_refusal(error) and _TOO_LONG.search(str(error)))
        return TooLongError(words) if is_too_long else CallFailedError(words)

    def _cache_file(self, content: object) -> Path:
        request = self._endpoint.url, self.service.model, self._settings.temperature, self._seed, content
        digest = hashlib.sha256(json.dumps(request).encode()).hexdigest()
        return cache_folder() / "replies" / digest[:2] / digest


def _content(prompt: str, picture: bytes | None) -> str | list[dict[str, object]]:
    if not picture:
        return prompt
    image = {"url": f"data:image/jpeg;base64,{base64.b64encode(picture).decode()}"}
    return [{"type": "image_url", "image_url": image}, {"type": "text", "text": prompt}]


def _is_refusal(error: openai.APIError) -> bool:
    return isinstance(error, openai.BadRequestError | openai.UnprocessableEntityError)


def _keep(path: Path, text: str) -> None:
    """Cache a reply. An answer that was paid for is used even if it cannot be kept."""
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        write_atomically(path, text)

"""A chat model behind an OpenAI-compatible endpoint."""

from __future__ import annotations

import base64
import hashlib
import json
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

import openai
from pydantic import BaseModel, Field, ValidationError

from dualvcr.locations import cache_folder
from dualvcr.models.alltogether.calls import CallFailedError, Reply, TooLongError, without_thinking
from dualvcr.models.alltogether.endpoint import Endpoint
from dualvcr.models.alltogether.service_errors import cause_of
from dualvcr.models.settings import ChatSettings
from dualvcr_replay.atomic import write_atomically
from dualvcr_replay.errors import UserError

_REMEDIES = {
    "key": "check OPENAI_API_KEY",
    "credit": "add credit to the account, or raise its quota",
    "address": "check OPENAI_BASE_URL and OPENAI_MODEL",
}
_SMALLEST_CONTEXT = 256
_MOST_CHARACTERS_IN_A_TOKEN = 6


class _Client(openai.OpenAI):
    def _should_retry(self, response: Any) -> bool:
        """A spent quota comes as a 429 too, and waiting does not help."""
        lasting_cause = cause_of(response.status_code, response.read().decode(errors="replace"))
        return not lasting_cause and super()._should_retry(response)


class _Part(BaseModel):
    type: str = "text"
    text: str = ""


class _Message(BaseModel):
    content: str | list[_Part] | None = None
    refusal: str | None = None

    @property
    def text(self) -> str:
        """Other parts hold its thinking."""
        if isinstance(self.content, list):
            return "".join(part.text for part in self.content if part.type in ("text", "output_text"))
        return self.content or ""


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
        self._client = _Client(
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
            return Reply(without_thinking(kept.read_bytes().decode()), {"cached_calls": 1})
        with self._slots:
            completion = self._complete(content)
        choice = completion.choices[0]
        if choice.message.refusal or choice.finish_reason == "content_filter":
            raise CallFailedError(f"{self.service.host} refused to answer")
        if not picture and completion.usage and _was_cut(prompt, completion.usage.prompt_tokens or 0):
            read = f"{self.service.host} read only {completion.usage.prompt_tokens:,} tokens of the prompt"
            raise TooLongError(f"{read}; raise its context length, or lower chat.chunk_tokens")
        if choice.finish_reason == "length":
            raise CallFailedError(
                f"{self.service.host} cut its reply off; raise its limit on output, or its context length"
            )
        if not (text := without_thinking(self._endpoint.without_secrets(choice.message.text))):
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
        said = _message_in(error.body)
        words = f"{host} answered {status} ({' '.join(self._endpoint.without_secrets(str(said)).split())[:160]})"
        cause = cause_of(status, str(error.body))
        # A service that has answered before may refuse one page, or lose a route for a moment.
        if cause in _REMEDIES and not (self._has_answered and status in (403, 404) and cause != "credit"):
            return UserError(f"{words}; {_REMEDIES[cause]}")
        return TooLongError(words) if cause == "length" else CallFailedError(words)

    def _cache_file(self, content: object) -> Path:
        request = self._endpoint.url, self.service.model, self._settings.temperature, self._seed, content
        digest = hashlib.sha256(json.dumps(request).encode()).hexdigest()
        return cache_folder() / "replies" / digest[:2] / digest


def _content(prompt: str, picture: bytes | None) -> str | list[dict[str, object]]:
    if not picture:
        return prompt
    image = {"url": f"data:image/jpeg;base64,{base64.b64encode(picture).decode()}"}
    return [{"type": "image_url", "image_url": image}, {"type": "text", "text": prompt}]


def _message_in(body: object) -> object:
    """Gemini sends its error in a list."""
    if isinstance(body, list) and body:
        return _message_in(body[0])
    return _message_in(body.get("message") or body.get("error") or str(body)) if isinstance(body, dict) else body


def _was_cut(prompt: str, tokens_read: int) -> bool:
    """Ollama cuts a prompt to its context in silence. The count is then too low for the text, or a power of two."""
    characters = len(" ".join(prompt.split()))
    fills_a_context = 1 in (tokens_read.bit_count(), (tokens_read + 1).bit_count()) and characters > 3 * tokens_read
    is_too_low = characters > _MOST_CHARACTERS_IN_A_TOKEN * tokens_read
    return tokens_read >= _SMALLEST_CONTEXT and (fills_a_context or is_too_low)


def _is_refusal(error: openai.APIError) -> bool:
    return isinstance(error, openai.BadRequestError | openai.UnprocessableEntityError)


def _keep(path: Path, text: str) -> None:
    """Cache a reply. An answer that was paid for is used even if it cannot be kept."""
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        write_atomically(path, text)

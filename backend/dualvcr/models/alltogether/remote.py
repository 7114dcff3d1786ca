"""A chat model behind an OpenAI-compatible endpoint."""

from __future__ import annotations

import base64
import hashlib
import io
import json
import re
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import openai
from PIL import Image
from pydantic import BaseModel, Field, ValidationError

from dualvcr.locations import cache_folder
from dualvcr.models.alltogether.calls import CallFailedError, Reply, TooLongError, without_thinking
from dualvcr.models.alltogether.endpoint import Endpoint
from dualvcr.models.alltogether.service_errors import cause_of, stated_wait
from dualvcr.models.settings import ChatSettings
from dualvcr_replay.atomic import write_atomically
from dualvcr_replay.errors import UserError

_REMEDIES = {
    "key": "check OPENAI_API_KEY",
    "credit": "add credit to the account, or raise its quota",
    "address": "check OPENAI_BASE_URL and OPENAI_MODEL",
}
_SMALLEST_CONTEXT = 256
_LEAST_SHARE_READ = 0.8
_FIRST_WAIT, _LONGEST_WAIT = 0.5, 120
"""In seconds."""
_PIECE = re.compile(r"[\u3040-\u9fff\uac00-\ud7af]{1,2}|[\W_]?[^\W\d_]+|\d{1,3}|[^\s\w]+")
"""What tokenizers split text into before they look it up, so that each is at least about one token."""


class _Part(BaseModel):
    type: str = "text"
    text: str = ""


class _Message(BaseModel):
    content: str | list[_Part] | None = None
    refusal: str | None = None

    @property
    def text(self) -> str:
        """Return the message's text, without the parts that hold the model's thinking."""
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
    """Calls the endpoint, tries again after errors that may pass, and caches the replies."""

    def __init__(self, settings: ChatSettings, seed: int) -> None:
        self._endpoint, self._settings, self._seed = Endpoint.from_environment(), settings, seed
        self.service = self._endpoint.service
        self._client = openai.OpenAI(
            base_url=self._endpoint.url,
            api_key=self._endpoint.key or "none",
            timeout=settings.timeout,
            max_retries=0,  # It would retry a spent quota, and reads no wait from an error's body.
        )
        self._slots = threading.BoundedSemaphore(settings.concurrency)
        self._takes_temperature, self._has_answered = True, False

    def reply(self, prompt: str, picture: bytes | None = None) -> Reply:
        """Return the answer from the cache or the endpoint.

        Raise CallFailedError if it is refused, cut off or empty.
        """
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
            _cache_reply(kept, text)
        return Reply(text, {"calls": 1, **(completion.usage or _Usage()).model_dump(exclude_none=True)})

    def _complete(self, content: Any) -> _Completion:
        options: dict[str, Any] = {"temperature": self._settings.temperature} if self._takes_temperature else {}
        try:
            completion = _Completion.model_validate_json(self._post_with_retries(content, options))
        except openai.APIError as error:
            if options and _is_refusal(error) and "temperature" in str(error):
                self._takes_temperature = False
                return self._complete(content)
            # Without `from None`, a traceback would quote the server, which may quote the key.
            raise self._explained(error, content) from None
        except ValidationError:
            raise CallFailedError(f"{self.service.host} sent no chat completion") from None
        self._has_answered = True
        return completion

    def _post(self, content: Any, options: dict[str, Any]) -> bytes:
        messages: Any = [{"role": "user", "content": content}]
        create = self._client.chat.completions.with_raw_response.create
        return bytes(create(model=self.service.model, messages=messages, **options).content)

    def _post_with_retries(self, content: Any, options: dict[str, Any]) -> bytes:
        for attempt in range(self._settings.retries):
            try:
                return self._post(content, options)
            except openai.APIError as error:
                if not _is_transient(error):
                    raise
                time.sleep(_wait_asked_by(error) or min(_FIRST_WAIT * 2**attempt, _LONGEST_WAIT))
        return self._post(content, options)

    def _refuses_everything(self, *, with_picture: bool) -> bool:
        """Return whether a trivial request is refused too. Then the set-up is at fault, and not the page."""
        try:
            self._post(_content("Say OK.", _blank_picture() if with_picture else None), {})
        except openai.APIError as error:
            return _is_refusal(error)
        return False

    def _explained(self, error: openai.APIError, content: object) -> Exception:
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
        if cause == "length":
            return TooLongError(words)
        if (wait := _wait_asked_by(error)) > _LONGEST_WAIT and status == 429:
            return UserError(f"{words}; try again in {wait / 60:.0f} minutes, or raise the account's quota")
        if _is_refusal(error) and self._refuses_everything(with_picture=not isinstance(content, str)):
            return UserError(f"{words}, even to a trivial request; check OPENAI_MODEL and the account")
        return CallFailedError(words)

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
    """Return the message in an error's body, however it is nested. Gemini sends its error in a list."""
    if isinstance(body, list) and body:
        return _message_in(body[0])
    return _message_in(body.get("message") or body.get("error") or str(body)) if isinstance(body, dict) else body


def _blank_picture() -> bytes:
    Image.new("RGB", (224, 224), "white").save(file := io.BytesIO(), "JPEG")
    return file.getvalue()


def _was_cut(prompt: str, tokens_read: int) -> bool:
    """Return whether the count is too low for the text. Ollama cuts a prompt to half its context, in silence."""
    return _SMALLEST_CONTEXT <= tokens_read < _LEAST_SHARE_READ * len(_PIECE.findall(prompt))


def _is_transient(error: openai.APIError) -> bool:
    if not isinstance(error, openai.APIStatusError):
        return isinstance(error, openai.APIConnectionError)
    status = error.status_code
    is_temporary = status in (408, 409, 429) or status >= 500
    return is_temporary and not cause_of(status, str(error.body)) and _wait_asked_by(error) <= _LONGEST_WAIT


def _wait_asked_by(error: openai.APIError) -> float:
    return stated_wait(error.response.headers, str(error.body)) if isinstance(error, openai.APIStatusError) else 0


def _is_refusal(error: openai.APIError) -> bool:
    return isinstance(error, openai.BadRequestError | openai.UnprocessableEntityError)


def _cache_reply(path: Path, text: str) -> None:
    """Write a reply to the cache, and ignore a failure to: an answer that was paid for should still be used."""
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        write_atomically(path, text)

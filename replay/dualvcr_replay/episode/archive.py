"""An archive: what a site answered while an episode was recorded or rerun, so that it can be served again."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from email.message import Message

ACTIVE_TYPES = ("Document", "XHR", "Fetch", "Ping")
"""The requests by which a page navigates or talks to its site, as against those for its parts."""

_SECRET_HEADER = re.compile("cookie|auth|token|secret|session|csrf|xsrf|api-?key|signature")
_TRANSPORT_HEADER = re.compile(
    "age|alt-svc|cache-control|clear-site-data|connection|content-(encoding|length|security-policy.*)|date|etag|expires"
    "|keep-alive|last-modified|nel|pragma|report-to|reporting-endpoints|strict-transport-security|transfer-encoding"
)
_HEADER_NAME = re.compile(r"[\w-]+", re.ASCII)

Pairs = tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class Exchange:
    """One request with its response."""

    method: str
    url: str
    resource_type: str
    """As the DevTools protocol names it: Document, XHR, Script, Image…"""
    at: int
    """In milliseconds since 1970."""
    status: int
    headers: Pairs = ()
    """Of the response, with names in lower case. A request's headers are not kept."""
    body: bytes = b""
    fields: Pairs = ()
    """The names and values in the request's body."""
    content_type: str = ""
    """Of the request's body."""
    secret_fields: tuple[str, ...] = ()
    """The names of the fields in which a secret was typed. Any value may take its place."""
    is_crawled: bool = False
    """Whether it belongs to a page off the demonstration's path."""

    def header(self, name: str) -> str:
        """Return the value of one of the response's headers, or ""."""
        return next((value for key, value in self.headers if key == name), "")

    @property
    def is_redirect(self) -> bool:
        return 300 <= self.status < 400

    @property
    def media_type(self) -> str:
        """The type of the response's body, such as `text/html`."""
        return self.header("content-type").partition(";")[0].strip().lower()

    @property
    def charset(self) -> str:
        message = Message()
        message["content-type"] = self.header("content-type")
        return message.get_content_charset("utf-8")


@dataclass(frozen=True)
class Archive:
    start: str
    """The address of the task's first page."""
    exchanges: Sequence[Exchange]
    """In the order of their responses."""
    answer: str | None = None
    """The task's answer as these pages show it, if a rerun read it."""

    @property
    def started_at(self) -> int:
        return min((exchange.at for exchange in self.exchanges), default=0)


def kept_headers(headers: Iterable[tuple[str, str]]) -> Pairs:
    """Return a response's headers without its credentials, and without what only concerns its transfer and caching."""
    named = ((name.lower(), " ".join(value.split())) for name, value in headers if _HEADER_NAME.fullmatch(name))
    return tuple(
        (name, value) for name, value in named if not (is_secret_header(name) or _TRANSPORT_HEADER.fullmatch(name))
    )


def is_secret_header(name: str) -> bool:
    """Tell whether a header of this name carries a credential."""
    return bool(_SECRET_HEADER.search(name.lower()))

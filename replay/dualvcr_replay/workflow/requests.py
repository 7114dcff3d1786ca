"""A request that a page is about to send, and whether it may change the site."""

from __future__ import annotations

import base64
import json
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self
from urllib.parse import parse_qsl, urlencode, urlsplit

from dualvcr_replay.episode.archive import Exchange

WEBSOCKET = "WebSocket"

SAFE_METHODS = ("GET", "HEAD", "OPTIONS")
_SCRIPTED = ("XHR", "Fetch", WEBSOCKET)
_API_BODIES = ("json", "x-www-form-urlencoded", "multipart/form-data")
_BACKGROUND_ENDPOINTS = {
    *("analytics", "beacon", "collect", "metrics", "pageview", "rum", "telemetry", "tr", "track", "vitals"),
    *("heartbeat", "keepalive", "ping", "pong", "poll"),
}
_READ_VERBS = {
    *("autocomplete", "count", "fetch", "filter", "find", "get", "list", "lookup"),
    *("queries", "query", "search", "suggest", "suggestions", "typeahead"),
}
_DELETE_VERBS = {"del", "delete", "destroy", "erase", "remove"}
_OPERATION_FIELDS = {"_method", "action", "cmd", "do", "event", "method", "op", "operation", "operationName"}
_GRAPHQL_TEXT = re.compile(r'"""[\s\S]*?"""|"(?:[^"\\]|\\.)*"|#.*')
_GRAPHQL_READ = re.compile(r"\s*(\{|(query|subscription|fragment)\b[^{]*\{)")
_MULTIPART_FIELD = re.compile(r'form-data; name="([^"]*)"(?:; filename="([^"]*)"|\r\n\r\n(.*?)\r\n--)', re.DOTALL)
_MOST_FIELDS_SHOWN = 12
_LONGEST_VALUE_SHOWN = 60


@dataclass(frozen=True)
class Request:
    method: str
    url: str
    resource_type: str
    """As the DevTools protocol names it: Document, XHR, Ping, Image…"""
    body: str = ""
    content_type: str = ""
    has_authorization: bool = False
    is_prefetch: bool = False
    is_navigation: bool = False
    """Also true of one that a service worker passes on, which has the type of a script's request."""
    has_unread_body: bool = False
    """Whether it has a body that the browser does not hand out, such as a stream."""

    @classmethod
    def from_paused(cls, paused: dict[str, Any]) -> Self:
        """Read a `Fetch.requestPaused` event."""
        request = paused["request"]
        headers = {name.lower(): value for name, value in request["headers"].items()}
        # A form with a file comes in parts, without the file's own bytes.
        parts = (base64.b64decode(part.get("bytes", "")) for part in request.get("postDataEntries", ()))
        body = request.get("postData") or b"".join(parts).decode(errors="replace")
        return cls(
            method=request["method"],
            url=request["url"],
            resource_type=paused["resourceType"],
            body=body,
            has_unread_body=request.get("hasPostData", False) and not body,
            content_type=headers.get("content-type", ""),
            has_authorization="authorization" in headers,
            is_prefetch="prefetch" in headers.get("sec-purpose", ""),
            is_navigation=paused["resourceType"] == "Document" or "upgrade-insecure-requests" in headers,
        )

    @classmethod
    def from_exchange(cls, exchange: Exchange) -> Self:
        """Rebuild an archived request, with a body that has the same fields."""
        is_plain_text = [name for name, _ in exchange.fields] == [""]
        body = exchange.fields[0][1] if is_plain_text else urlencode(exchange.fields)
        content_type = "x-www-form-urlencoded" if "multipart" in exchange.content_type else exchange.content_type
        is_navigation = exchange.resource_type == "Document"
        return cls(
            exchange.method, exchange.url, exchange.resource_type, body, content_type, is_navigation=is_navigation
        )

    @classmethod
    def from_message(cls, url: str, message: str | bytes) -> Self:
        """Treat a message on a websocket as a request."""
        return cls("SEND", url, WEBSOCKET, message if isinstance(message, str) else message.decode(errors="replace"))

    @cached_property
    def fields(self) -> list[tuple[str, str]]:
        """The names and values in its query and its body."""
        return [*parse_qsl(urlsplit(self.url).query), *self.body_fields]

    @cached_property
    def body_fields(self) -> list[tuple[str, str]]:
        """The names and values in its body. A body of plain text is one field with no name."""
        in_body = _body_fields(self.body, self.content_type)
        is_plain_text = self.body and not in_body and self.resource_type != WEBSOCKET and self.body not in ("{}", "[]")
        return [("", self.body)] if is_plain_text else in_body

    @property
    def operations(self) -> list[str]:
        """What it asks for, where one address serves many operations. A GraphQL document gives its type and name."""
        documents = (re.match(r"\s*(query|mutation|subscription)\b\s*(\w*)", text) for text in self._graphql_documents)
        return [*self._operations, *(" ".join(match.groups()).strip() if match else "query" for match in documents)]

    @property
    def signature(self) -> tuple[object, ...]:
        """What stays the same when a page polls: all but the counters and times in its values."""
        values = (value for _, value in self.fields) if self.fields else [self.body]
        return self.endpoint, *(name for name, _ in self.fields), *(re.sub(r"\d+", "0", text) for text in values)

    @property
    def endpoint(self) -> str:
        parts = urlsplit(self.url)
        return f"{self.method} {parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"

    def describe(self, may_show: Callable[[str], bool]) -> str:
        """Give its method, address and fields in one line. A value that `may_show` rejects is left out."""
        shown = [
            f"{name[:_LONGEST_VALUE_SHOWN]}={value[:_LONGEST_VALUE_SHOWN] if may_show(value) else '…'}"
            for name, value in self.fields[:_MOST_FIELDS_SHOWN]
        ]
        if len(self.fields) > len(shown):
            shown.append(f"{len(self.fields) - len(shown)} more")
        return self.endpoint + (f" with {', '.join(shown)}" if shown else "")

    def is_write(self, page_urls: Iterable[str], control_name: str = "") -> bool:
        """Say whether it may change the site, given the open pages and the name of the control that was used last.

        Whatever is not recognised as a read or as telemetry counts as a write.
        """
        is_own = _domain(self.url) in map(_domain, page_urls)
        if is_own and self.is_deletion(control_name):
            return True
        if self.method in SAFE_METHODS or self.resource_type == "CSPViolationReport":
            return False
        if self.method not in ("POST", "SEND"):
            return True
        return (is_own or self._is_api_call) and not (self.is_telemetry or self._is_read)

    @property
    def is_telemetry(self) -> bool:
        """Whether a script sends it only to report or to poll."""
        if self.resource_type == "Document":
            return False
        if self.resource_type == WEBSOCKET:
            is_control_frame = self.body.isdigit() and len(self.body) <= 2  # As Socket.IO sends them.
            names = (self.body, *self._operations)
            return is_control_frame or any(text.lower() in _BACKGROUND_ENDPOINTS for text in names)
        *folders, last = (text.lower() for text in self._segments)
        if last == "envelope":  # Sentry's, after the number of a project.
            return True
        # A path with an id in it, such as /invoices/7/collect, acts on that record.
        name = folders[-1] if folders and last in ("batch", "event", "events") else last
        return name.rpartition("-")[2] in _BACKGROUND_ENDPOINTS and not any(map(str.isdigit, folders))

    @property
    def _is_api_call(self) -> bool:
        """Trackers on other domains mostly send plain text, which spares them a CORS preflight."""
        return self.has_authorization or any(text in self.content_type for text in _API_BODIES)

    @property
    def _graphql_documents(self) -> list[str]:
        """Without their strings and comments."""
        in_fields = [value for name, value in self.fields if name.rpartition(".")[2] == "query"]
        return [_GRAPHQL_TEXT.sub("", text) for text in ([self.body] if "graphql" in self.content_type else in_fields)]

    @property
    def _is_read(self) -> bool:
        documents = self._graphql_documents
        if any(re.search(r"(^|\})\s*mutation\b", text) for text in documents):
            return False
        if documents and all(map(_GRAPHQL_READ.match, documents)):
            return True
        # A form that posts to /list or /filter may well add to it.
        verbs = _READ_VERBS if self.resource_type in _SCRIPTED else {"search"}
        return all(_starts_with(name, verbs) for name in self._operations or self._segments[-1:])

    def is_deletion(self, control_name: str) -> bool:
        """Say whether it, or the control that sent it, is called a deletion. Only that gives away one by GET."""
        if self.resource_type not in (*_SCRIPTED, "Document", "Ping") or self.is_telemetry:
            return False
        names = (control_name, *self._segments[-2:], *self._operations, *(name for name, _ in self.fields[:1]))
        return any(len(_words(text)) <= 2 and _starts_with(text, _DELETE_VERBS) for text in names)

    @property
    def _segments(self) -> list[str]:
        path = re.sub(r"\.(php|aspx?|jsp|json|html?|cgi|do)$", "", urlsplit(self.url).path)
        return path.strip("/").split("/")

    @property
    def _operations(self) -> list[str]:
        """What it asks for, if one address serves many operations, as with JSON-RPC."""
        names = _OPERATION_FIELDS | {"type"} if self.resource_type == WEBSOCKET else _OPERATION_FIELDS
        return [value for name, value in self.fields if re.sub(r"^\d+\.", "", name) in names]


def _words(name: str) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)]


def _starts_with(name: str, verbs: set[str]) -> bool:
    """Look at the last part of a dotted name. `getOrCreate` does more than its first word says."""
    words = _words(name.rpartition(".")[2])
    return bool(words) and words[0] in verbs and {"and", "or"}.isdisjoint(words)


def _domain(url: str) -> str:
    """Return the host's last two labels. Under a suffix such as co.uk this errs towards holding a request back."""
    return ".".join((urlsplit(url).hostname or "").split(".")[-2:])


def _body_fields(body: str, content_type: str) -> list[tuple[str, str]]:
    if "multipart/form-data" in content_type:
        return [(name, file or value) for name, file, value in _MULTIPART_FIELD.findall(body)]
    with suppress(ValueError, RecursionError):
        if isinstance(parsed := json.loads(body), dict | list):
            return list(_flattened(parsed, ""))
    return parse_qsl(body, keep_blank_values=True) if re.match(r"[\w%.~\[\]+-]+=", body) else []


def _flattened(value: object, path: str) -> Iterator[tuple[str, str]]:
    if not isinstance(value, dict | list):
        yield path, value if isinstance(value, str) else json.dumps(value)
        return
    for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
        yield from _flattened(inner, f"{path}.{key}" if path else str(key))

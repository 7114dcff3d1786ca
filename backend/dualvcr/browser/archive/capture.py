"""Capturing what a browser receives. It stays in memory until it has been redacted."""

from __future__ import annotations

import base64
import re
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from playwright.sync_api import BrowserContext, CDPSession

from dualvcr.browser.guard.interception import is_tab
from dualvcr.browser.guard.sites import site_of
from dualvcr_replay.episode.archive import Archive, Exchange, is_secret_header, kept_headers
from dualvcr_replay.episode.episode import Episode
from dualvcr_replay.errors import UserError
from dualvcr_replay.redaction.archives import redact_archive
from dualvcr_replay.workflow.requests import Request

MAX_BODY_BYTES = 20_000_000

_ENDLESS_TYPES = ("text/event-stream", "multipart/x-mixed-replace", "audio/", "video/")
_NOT_MODIFIED = 304


class _Captured(NamedTuple):
    exchange: Exchange
    asked_by: frozenset[str]
    """The sites of the page and of the file that asked for it."""


@dataclass
class TrafficCapture:
    keeps_bodies: bool = True
    is_paused: bool = False
    _captured: list[_Captured] = field(default_factory=list)
    _credentials: set[str] = field(default_factory=set)
    _frame_sites: dict[str, str] = field(default_factory=dict)
    _bodies: dict[bytes, bytes] = field(default_factory=dict)

    @property
    def exchanges(self) -> list[Exchange]:
        """All that has been captured, with its secrets."""
        return [captured.exchange for captured in self._captured]

    @contextmanager
    def watching(self, context: BrowserContext, *, is_crawl: bool = False) -> Iterator[None]:
        """Capture the responses to the context's whole browser until the block ends.

        Playwright's own HAR recorder would write cookies and passwords to disk, and loses bodies when a page moves on.
        """
        if not context.browser:
            raise UserError("keeping an archive needs Playwright 1.53 or newer; upgrade it")
        devtools = context.browser.new_browser_cdp_session()
        devtools.on("Fetch.requestPaused", lambda paused: self._on_response(devtools, paused, is_crawl))
        devtools.send("Fetch.enable", {"patterns": [{"urlPattern": "http*", "requestStage": "Response"}]})
        try:
            yield
        finally:
            with suppress(Exception):  # The browser or its driver may have gone.
                devtools.detach()
                self._credentials.update(cookie["value"] for cookie in context.cookies())

    def archive(
        self,
        episode: Episode,
        start: str,
        typed_secrets: Collection[str],
        *,
        answer: str | None = None,
        blocked: Collection[str] = (),
    ) -> Archive:
        """Return, redacted, what came from the episode's sites and what their pages loaded from elsewhere."""
        sites = {site_of(start), *(site_of(step.capture.url) for step in episode.steps)} - {""}
        kept = []
        for exchange, asked_by in self._captured:
            is_blocked = any(f".{urlsplit(exchange.url).hostname}".endswith(f".{host}") for host in blocked)
            if not is_blocked and not sites.isdisjoint({site_of(exchange.url), *asked_by}):
                kept.append(exchange)
                sites |= {site_of(exchange.url)} if exchange.resource_type in ("Document", "Stylesheet") else set()
        if not kept:
            raise UserError("nothing came from a web server, as with a page that is a file")
        return redact_archive(Archive(start, kept, answer), episode, typed_secrets, self._credentials)

    def _on_response(self, devtools: CDPSession, paused: dict[str, Any], is_crawl: bool) -> None:
        id_ = {"requestId": paused["requestId"]}
        with suppress(Exception):  # The tab, the browser or its driver may have gone.
            try:
                self._note_credentials(paused)
                if paused.get("responseStatusCode", _NOT_MODIFIED) != _NOT_MODIFIED and not self.is_paused:
                    self._add(devtools, paused, is_crawl)
            finally:
                devtools.send("Fetch.continueRequest", id_)

    def _add(self, devtools: CDPSession, paused: dict[str, Any], is_crawl: bool) -> None:
        request, raw = Request.from_paused(paused), _response_headers(paused)
        exchange = Exchange(
            method=request.method,
            url=request.url,
            resource_type="Document" if request.is_navigation else request.resource_type,
            at=time.time_ns() // 1_000_000,
            status=paused["responseStatusCode"],
            headers=kept_headers(raw),
            fields=tuple(request.body_fields),
            content_type=request.content_type.partition(";")[0],
            is_crawled=is_crawl,
        )
        asked_by = self._askers(devtools, paused, exchange)
        # Its place is taken before its body has come, since a write has had its effect by now.
        position = len(self._captured)
        self._captured.append(_Captured(exchange, asked_by))
        length = dict(raw).get("content-length", "")
        is_too_long = exchange.media_type.startswith(_ENDLESS_TYPES) or (
            length.isdecimal() and int(length) > MAX_BODY_BYTES
        )
        if self.keeps_bodies and not (exchange.is_redirect or is_too_long):
            content = devtools.send("Fetch.getResponseBody", {"requestId": paused["requestId"]})
            body = base64.b64decode(content["body"]) if content["base64Encoded"] else content["body"].encode()
            body = self._bodies.setdefault(body, body) if len(body) <= MAX_BODY_BYTES else b""
            self._captured[position] = _Captured(replace(exchange, body=body), asked_by)

    def _askers(self, devtools: CDPSession, paused: dict[str, Any], exchange: Exchange) -> frozenset[str]:
        headers = {name.lower(): value for name, value in paused["request"]["headers"].items()}
        sites = {site_of(headers.get(name, "")) for name in ("referer", "origin")}
        sites.add(self._frame_sites.get(paused["frameId"], ""))
        if exchange.resource_type != "Document":
            return frozenset(sites)
        self._frame_sites[paused["frameId"]] = site_of(exchange.url)
        # A tab's page is no part of the page that links to it. A redirect may pass through a site that no step shows.
        return frozenset(sites if exchange.is_redirect or not is_tab(devtools, paused["frameId"]) else ())

    def _note_credentials(self, paused: dict[str, Any]) -> None:
        """Remember the values in cookies and other such headers, to mask them where a page repeats them."""
        for name, value in (*paused["request"]["headers"].items(), *_response_headers(paused)):
            if is_secret_header(name):
                self._credentials.update(re.findall(r'[^\s;,="]+', value))


def _response_headers(paused: dict[str, Any]) -> list[tuple[str, str]]:
    return [(header["name"].lower(), header["value"]) for header in paused.get("responseHeaders", ())]

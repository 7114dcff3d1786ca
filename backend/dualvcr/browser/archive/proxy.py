"""A proxy that answers from an archive and never opens a connection. A browser behind it has no other way out."""

from __future__ import annotations

import base64
import hashlib
import html
import logging
import re
import socket
import ssl
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlsplit

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from dualvcr_replay.episode.archive import Archive, Pairs
from dualvcr_replay.evaluation.offline_site import OfflineSite
from dualvcr_replay.workflow.requests import SAFE_METHODS, Request

_WEBSOCKET_KEY = "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"  # RFC 6455
_TLS_HANDSHAKE = b"\x16"
_TYPES_BY_DESTINATION = {"document": "Document", "iframe": "Document", "frame": "Document", "empty": "Fetch"}
_PART_OF_A_PAGE = re.compile(r"\.(m?js|css|map|woff2?|[ot]tf|ico|mp[34]|webm|webmanifest)$")
_UNCHANGING_TYPES = ("Script", "Stylesheet", "Font")
# Playwright's own clock would also replace the timers, which pages and our waiting depend on.
_CLOCK = """{
  const RealDate = Date, now = () => RealDate.now() + %d;
  globalThis.Date = new Proxy(RealDate, {
    construct: (_, parts, subclass) => Reflect.construct(RealDate, parts.length ? parts : [now()], subclass),
    apply: () => String(new RealDate(now())),
    get: (_, name, receiver) => (name === "now" ? now : Reflect.get(RealDate, name, receiver)),
  });
  RealDate.prototype.constructor = Date;
}"""
_MISSING_PAGE = """<!doctype html><meta charset=utf-8><title>Not in the archive</title>
<h1>This page is not in the archive</h1><p>{} {}"""


class ArchiveProxy(ThreadingHTTPServer):
    request_queue_size = 128
    block_on_close = False

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.site: OfflineSite | None = None

    @property
    def address(self) -> str:
        return f"http://127.0.0.1:{self.server_port}"

    @property
    def chromium_flags(self) -> tuple[str, ...]:
        """These send everything here, also what is for this machine. No name is looked up, and WebRTC gets no UDP."""
        return (
            f"--proxy-server={self.address}",
            "--proxy-bypass-list=<-loopback>",
            "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
            "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
            "--webrtc-ip-handling-policy=disable_non_proxied_udp",
            "--disable-quic",
            "--ignore-certificate-errors",
        )

    @property
    def playwright_settings(self) -> dict[str, str]:
        """For a browser whose flags are not ours to choose. They do not stop WebRTC."""
        return {"server": self.address, "bypass": "<-loopback>"}

    def handle_error(self, *_: object) -> None:
        """Ignore a connection that the browser has dropped, as it does whenever a page moves on."""
        if not isinstance(sys.exception(), OSError):
            logging.getLogger(__name__).exception("The archive could not answer a request.")


@contextmanager
def serving_proxy() -> Iterator[ArchiveProxy]:
    """Run a proxy until the block ends. It answers once its `site` is set."""
    with ArchiveProxy() as proxy:
        threading.Thread(target=proxy.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield proxy
        finally:
            proxy.shutdown()


def clock_script(archive: Archive) -> str:
    """Return a script that sets a page's clock back to when the archive was begun. From there it runs on."""
    offset = archive.started_at - round(1000 * datetime.now(UTC).timestamp())
    return _CLOCK % offset


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: ArchiveProxy
    _origin = ""
    """Within a tunnel, where requests name only their path."""

    def do_CONNECT(self) -> None:
        """Play the other end of a tunnel, which carries HTTPS or a websocket."""
        self.send_response_only(200)
        self.end_headers()
        self.close_connection, self._origin = False, f"http://{self.path.removesuffix(':80')}"
        if self.connection.recv(1, socket.MSG_PEEK) == _TLS_HANDSHAKE:
            self._origin = f"https://{self.path.removesuffix(':443')}"
            self.request = _tls_context().wrap_socket(self.connection, server_side=True)
            self.setup()

    def do_OPTIONS(self) -> None:
        """Permit any request across origins. The browser's interception does not show these, so none is archived."""
        permitted = (
            ("access-control-allow-origin", self.headers.get("origin", "*")),
            ("access-control-allow-methods", self.headers.get("access-control-request-method", "*")),
            ("access-control-allow-headers", self.headers.get("access-control-request-headers", "*")),
            ("access-control-allow-credentials", "true"),
        )
        self._respond(204, permitted, b"")

    def do_GET(self) -> None:
        if key := self.headers.get("sec-websocket-key"):
            self._keep_silent(key)
            return
        request = self._read_request()
        # What the browser posts for itself, as when it looks for updates, has no origin.
        is_from_a_page = self.command in SAFE_METHODS or "origin" in self.headers
        if is_from_a_page and self.server.site and (exchange := self.server.site.answer(request)):
            caching = "max-age=86400" if exchange.resource_type in _UNCHANGING_TYPES else "no-store"
            self._respond(exchange.status, (*exchange.headers, ("cache-control", caching)), exchange.body)
        else:
            page = _MISSING_PAGE.format(html.escape(request.method), html.escape(request.url)) * request.is_navigation
            self._respond(404, (("content-type", "text/html"), ("cache-control", "no-store")), page.encode())

    do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = do_GET  # noqa: N815

    def log_message(self, *_: object) -> None:
        """Log nothing."""

    def _read_request(self) -> Request:
        headers, url = self.headers, self._origin + self.path
        body = self.rfile.read(int(headers.get("content-length", 0)))
        resource_type = self._resource_type(url)
        return Request(
            method=self.command,
            url=url,
            resource_type=resource_type,
            body=body.decode(errors="replace"),
            content_type=headers.get("content-type", ""),
            has_authorization="authorization" in headers,
            is_prefetch="prefetch" in headers.get("sec-purpose", ""),
            is_navigation=resource_type == "Document" and headers.get("sec-fetch-dest") not in ("frame", "iframe"),
        )

    def _resource_type(self, url: str) -> str:
        """Chromium says what a request is for only to an origin that it trusts."""
        if "upgrade-insecure-requests" in self.headers:
            return "Document"
        if destination := self.headers.get("sec-fetch-dest"):
            return _TYPES_BY_DESTINATION.get(destination, "Other")
        is_part = self.headers.get("accept", "").startswith(("image/", "text/css"))
        return "Other" if is_part or _PART_OF_A_PAGE.search(urlsplit(url).path) else "Fetch"

    def _respond(self, status: int, headers: Pairs, body: bytes) -> None:
        self.send_response_only(status)
        for name, value in (*headers, ("content-length", str(len(body)))):
            self.send_header(name, value.encode(errors="replace").decode("latin-1"))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def _keep_silent(self, key: str) -> None:
        """Accept a websocket and drop its messages. A page whose socket is refused may cover itself with a notice."""
        self.send_response_only(101)
        self.send_header("upgrade", "websocket")
        self.send_header("connection", "upgrade")
        self.send_header(
            "sec-websocket-accept", base64.b64encode(hashlib.sha1(f"{key}{_WEBSOCKET_KEY}".encode()).digest()).decode()
        )
        if protocols := self.headers.get("sec-websocket-protocol"):
            self.send_header("sec-websocket-protocol", protocols.partition(",")[0])
        self.end_headers()
        with suppress(OSError):
            while self.rfile.read1():
                pass
        self.close_connection = True


@cache
def _tls_context() -> ssl.SSLContext:
    """Make a certificate for this process alone. The browser is told to accept any."""
    key, name = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string("CN=dualvcr archive")
    now = datetime.now(UTC)
    certificate = x509.CertificateBuilder(
        name, name, key.public_key(), x509.random_serial_number(), now, now + timedelta(days=30)
    ).sign(key, hashes.SHA256())
    pem, context = serialization.Encoding.PEM, ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    with tempfile.TemporaryDirectory(prefix="dualvcr-") as folder:
        private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
        (path := Path(folder, "proxy.pem")).write_bytes(private + certificate.public_bytes(pem))
        context.load_cert_chain(path)
    return context

"""Serving a WSGI application from a background thread."""

from __future__ import annotations

import logging
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import quote

from flask import Flask
from werkzeug.serving import make_server

from dualvcr_replay.errors import UserError


@contextmanager
def hosted(app: Flask, host: str = "127.0.0.1", port: int = 0) -> Iterator[str]:
    """Serve until the block ends, and yield the address. Port 0 is any free port."""
    logging.getLogger("werkzeug").setLevel(logging.WARNING)
    is_ipv6 = ":" in host
    try:
        # Werkzeug exits the process when it cannot bind, so it is handed a bound socket.
        listener = socket.create_server((host, port), family=socket.AF_INET6 if is_ipv6 else socket.AF_INET)
    except OSError as error:
        cause = str(error.strerror).partition(" (")[0]
        raise UserError(f"cannot listen on {host}:{port} ({cause}); choose another --host or --port") from error
    with listener:
        server = make_server(host, port, app, threaded=True, fd=listener.fileno())
        threading.Thread(target=server.serve_forever, args=(0.1,), name="http", daemon=True).start()
        try:
            yield f"http://{f'[{host}]' if is_ipv6 else host}:{listener.getsockname()[1]}"
        finally:
            server.shutdown()


def pairing_link(address: str, token: str) -> str:
    """Return the link that the user pastes into the panel.

    The token is in its fragment, which browsers do not send, so it reaches no log.
    """
    return f"{address}/#token={quote(token, safe='')}"

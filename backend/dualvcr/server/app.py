"""The Flask application."""

from __future__ import annotations

import socket
from collections.abc import Collection, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from threading import Thread

from flask import Flask, Response, request
from flask_sock import Sock
from simple_websocket import ConnectionClosed, Server

from dualvcr.locations import default_database
from dualvcr.models.loading import DEFAULT_MODEL, check_model
from dualvcr.server.access import Access, persistent_token
from dualvcr.server.conversation import Conversation
from dualvcr.server.inference import Inference
from dualvcr.server.web import PREFIX, Backend, add_web_app
from dualvcr_db.store import Store
from dualvcr_replay.limits import MAX_BYTES

_SOCKET_OPTIONS = {
    "receive_bytes": 1 << 20,  # Each read waits its turn for the interpreter while the model is busy.
    "max_message_size": 2 * MAX_BYTES,  # Up to here an oversized message is answered; beyond, the socket closes.
    "thread_class": partial(Thread, daemon=True),
}


def create_app(
    *,
    db: str | Path | None = None,
    model: str = DEFAULT_MODEL,
    settings: Mapping[str, object] | None = None,
    device: str | None = None,
    token: str | None = None,
    allowed_hosts: Collection[str] = (),
    allowed_extensions: Collection[str] = (),
    memory: bool = True,
) -> Flask:
    """Build the backend as a WSGI application, for one process with threads. The model loads in the background.

    With `memory`, suggestions draw on the store's finished sessions.
    """
    check_model(model, settings)
    store = Store(db or default_database())
    inference = Inference.of(model, settings or {}, device, store if memory else None)
    return assemble_app(Access(token or persistent_token(), allowed_hosts, allowed_extensions), store, inference)


def assemble_app(access: Access, store: Store, inference: Inference) -> Flask:
    """Build the Flask application, with its websocket and its web app, from parts that exist already."""
    store.assignments.encrypt_old_secrets()
    app = Flask("dualvcr", static_folder=None)
    app.config["SOCK_SERVER_OPTIONS"] = _SOCKET_OPTIONS

    @app.before_request
    def guard() -> Response | None:
        # Without deflate, a message's size on the wire is its size in memory.
        request.environ.pop("HTTP_SEC_WEBSOCKET_EXTENSIONS", None)
        origin, is_page = request.headers.get("Origin"), request.path.startswith(f"{PREFIX}/")
        objection = access.objection(request.host, origin, for_own_pages=is_page)
        return Response(objection, 403, mimetype="text/plain") if objection else None

    def converse(websocket: Server) -> None:
        try:
            Conversation(websocket, access, store, inference).run()
        finally:
            _close(websocket)

    Sock(app).route("/ws")(converse)
    add_web_app(app, Backend(access, store, inference))
    return app


def _close(websocket: Server) -> None:
    """Close a websocket and shut down its connection.

    Otherwise Werkzeug writes an HTTP response when the handler returns, which a browser takes for a broken frame.
    """
    with suppress(ConnectionClosed, OSError):
        websocket.close()
    websocket.thread.join(timeout=1)
    with suppress(OSError):
        websocket.sock.shutdown(socket.SHUT_RDWR)

"""One websocket, from the greeting to the close."""

from __future__ import annotations

import threading
from contextlib import suppress

from pydantic import ValidationError
from simple_websocket import ConnectionClosed, Server
from wsproto.utilities import LocalProtocolError

from dualvcr.server.access import Access
from dualvcr.server.inference import Inference, Job
from dualvcr.server.protocol import (
    CLIENT_MESSAGE,
    PROTOCOL_VERSION,
    Ack,
    ClientMessage,
    Envelope,
    Hello,
    Ping,
    Pong,
    Refusal,
    ServerMessage,
    Suggest,
    Welcome,
)
from dualvcr_db.store import StorageError, Store
from dualvcr_replay.errors import UserError, first_problem
from dualvcr_replay.limits import MAX_BYTES, MAX_MEGABYTES

_SECONDS_TO_GREET = 10


class Conversation:
    def __init__(self, socket: Server, access: Access, store: Store, inference: Inference) -> None:
        self._socket, self._access, self._store, self._inference = socket, access, store, inference
        self._sending = threading.Lock()

    def run(self) -> None:
        if refusal := self._objection_to(self._socket.receive(timeout=_SECONDS_TO_GREET)):
            self.send(refusal)
            return
        self.send(Welcome())
        self._inference.join(self.send)
        try:
            while True:
                message = _parse(self._socket.receive())
                if reply := message if isinstance(message, Refusal) else self._handle(message):
                    self.send(reply)
        finally:
            self._inference.leave(self.send)

    def send(self, message: ServerMessage) -> None:
        """Safe from any thread. A closed socket is noticed by `run`."""
        with self._sending, suppress(ConnectionClosed, LocalProtocolError, OSError):
            self._socket.send(message.model_dump_json())

    def _objection_to(self, greeting: str | bytes | None) -> Refusal | None:
        try:
            hello = Hello.model_validate_json(greeting or "")
        except ValidationError:
            return Refusal(code="unauthorized", message="The first message must be a hello with the pairing token.")
        if not self._access.accepts(hello.token):
            return Refusal(code="unauthorized", message="The pairing link is wrong. Copy it from `dualvcr serve`.")
        if hello.protocol != PROTOCOL_VERSION:
            return Refusal(
                code="version",
                message=f"This server speaks protocol {PROTOCOL_VERSION}, not {hello.protocol}. "
                "Load the extension that `dualvcr serve` names.",
            )
        return None

    def _handle(self, message: ClientMessage) -> ServerMessage | None:
        if isinstance(message, Hello):
            return Welcome()
        if isinstance(message, Ping):
            return Pong()
        try:
            if isinstance(message, Suggest):
                self._inference.submit(Job(self.send, message, *self._store.context(message.session)))
                return None
            self._store.apply(message)
        except UserError as error:
            code = "storage" if isinstance(error, StorageError) else "invalid"
            return Refusal.model_validate({"id": message.id, "code": code, "message": str(error)})
        return Ack(id=message.id)


def _parse(data: str | bytes) -> ClientMessage | Refusal:
    encoded = data.encode() if isinstance(data, str) else data
    if len(encoded) > MAX_BYTES:
        reason = f"The message has {len(encoded) / 1e6:.1f} MB, and the limit is {MAX_MEGABYTES} MB."
        return Refusal(id=_id_of(encoded), code="too_large", message=reason)
    try:
        return CLIENT_MESSAGE.validate_json(encoded)
    except ValidationError as error:
        return Refusal(id=_id_of(encoded), code="invalid", message=first_problem(error))


def _id_of(refused: bytes) -> str | None:
    try:
        return Envelope.model_validate_json(refused).id
    except ValidationError:
        return None

"""One websocket, from the greeting to the close."""

from __future__ import annotations

import logging
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial

from pydantic import ValidationError
from simple_websocket import ConnectionClosed, Server
from wsproto.utilities import LocalProtocolError

from dualvcr.server.access import Access
from dualvcr.server.inference import Inference, Job
from dualvcr.server.panel_runs.answers import WorkflowAnswers
from dualvcr.server.protocol import (
    CLIENT_MESSAGE,
    PROTOCOL_VERSION,
    Ack,
    Assigned,
    Assignment,
    Check,
    Checked,
    ClientMessage,
    Envelope,
    Hello,
    NextTask,
    Ping,
    Pong,
    Refusal,
    ServerMessage,
    Skip,
    Suggest,
    Welcome,
    WorkflowRequest,
)
from dualvcr.server.suggestions import live_question
from dualvcr_db.schema.database import StorageError
from dualvcr_db.sessions.authors import Member
from dualvcr_db.sessions.changes import Change
from dualvcr_db.store import Store
from dualvcr_replay.errors import UserError, first_line, first_problem
from dualvcr_replay.limits import MAX_BYTES, MAX_MEGABYTES
from dualvcr_replay.redaction.redactor import Redactor

logger = logging.getLogger(__name__)

_SECONDS_TO_GREET = 10
_WRONG_TOKEN = Refusal(code="unauthorized", message="The pairing link is wrong, or has been revoked. Get a new one.")


class Conversation:
    """Serves one websocket connection from the extension."""

    def __init__(self, socket: Server, access: Access, store: Store, inference: Inference) -> None:
        self._socket, self._access, self._store, self._inference = socket, access, store, inference
        self._sending = threading.Lock()
        # Compiling a workflow can take seconds, during which pings and steps must still be answered.
        self._workflow_thread = ThreadPoolExecutor(1, thread_name_prefix="workflows")

    def run(self) -> None:
        """Wait for the greeting, then answer messages until the socket closes or the token is refused."""
        hello = _greeting(self._socket.receive(timeout=_SECONDS_TO_GREET) or "")
        if isinstance(hello, Refusal):
            self.send(hello)
            return
        with suppress(StorageError):  # The extension connects again, and sends what was not acknowledged.
            self._converse(partial(self._access.identify, hello.token, self._store.members))

    def _converse(self, identify: Callable[[], Member | None]) -> None:
        """Answer messages, checking the token at each so that revoking it takes effect at once."""
        try:
            if member := identify():
                self.send(Welcome(member=member.name))
                self._inference.join(self.send)
            while member:
                message = _parse(self._socket.receive() or "")
                if (member := identify()) and (reply := self._reply(message, member)):
                    self.send(reply)
            self.send(_WRONG_TOKEN)
        finally:
            self._inference.leave(self.send)
            self._workflow_thread.shutdown(wait=False, cancel_futures=True)

    def send(self, message: ServerMessage) -> None:
        """Send a message, from any thread. A closed socket is ignored here, and noticed by `run`."""
        with self._sending, suppress(ConnectionClosed, LocalProtocolError, OSError):
            self._socket.send(message.model_dump_json())

    def _reply(self, message: ClientMessage | Refusal, member: Member) -> ServerMessage | None:
        if isinstance(message, Refusal):
            return message
        if isinstance(message, Hello):
            return Welcome(member=member.name)
        if isinstance(message, Ping):
            return Pong()
        if isinstance(message, WorkflowRequest):
            self._workflow_thread.submit(self._answer_about_workflows, message, member)
            return None
        try:
            return self._handle(message, member)
        except UserError as error:
            return _refusal(message.id, error)

    def _answer_about_workflows(self, message: WorkflowRequest, member: Member) -> None:
        try:
            self.send(WorkflowAnswers(self._store, self._inference.library, member).answer(message))
        except UserError as error:
            self.send(_refusal(message.id, error))
        except Exception as error:
            logger.exception("A workflow failed on a page")
            self.send(Refusal(id=message.id, code="model", message=f"The workflow failed: {first_line(error)}"))

    def _handle(self, message: Suggest | Check | NextTask | Skip | Change, member: Member) -> ServerMessage | None:
        store = self._store
        match message:
            case Suggest():
                redactor = store.redactor(message.session)
                question = partial(
                    live_question,
                    *store.context(message.session, member),
                    message.snapshot,
                    message.picture,
                    message.operations,
                    redactor.secrets,
                    redactor.rules,
                )
                self._inference.submit(Job(self.send, message.tab, message.id, question, message.operations, member))
                return None
            case Check():
                missing = store.why_missing(message.session, member)
                return Checked(
                    id=message.id, missing=missing, revisions=store.outlines.revisions(message.demonstrations)
                )
            case NextTask():
                task = store.assignments.next_for(member.name)
                assignment = Assignment(**task._asdict()) if task else None
                return Assigned(id=message.id, assignment=assignment)
            case Skip():
                store.assignments.skip(member.name, message.assignment, Redactor().task(message.reason))
            case _:
                store.apply(message, member)
        return Ack(id=message.id)


def _refusal(message_id: str, error: UserError) -> Refusal:
    return Refusal(id=message_id, code="storage" if isinstance(error, StorageError) else "invalid", message=str(error))


def _greeting(data: str | bytes) -> Hello | Refusal:
    try:
        hello = Hello.model_validate_json(data)
    except ValidationError:
        return Refusal(code="unauthorized", message="The first message must be a hello with the pairing token.")
    if hello.protocol != PROTOCOL_VERSION:
        remedy = "Load the extension that `dualvcr serve` names."
        message = f"This server speaks protocol {PROTOCOL_VERSION}, not {hello.protocol}. {remedy}"
        return Refusal(code="version", message=message)
    return hello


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

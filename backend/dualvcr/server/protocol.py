"""The websocket's messages. docs/protocol.md explains them, and `make generate` writes the extension's types."""

from __future__ import annotations

from typing import Annotated, Literal

from pydantic import BaseModel, Field, TypeAdapter

from dualvcr_db.sessions.changes import Change, Id, Number, Picture
from dualvcr_replay.dom.geometry import Box
from dualvcr_replay.dom.snapshot import Snapshot
from dualvcr_replay.episode.assistance import Op, Text
from dualvcr_replay.episode.operations import mind2web_operations
from dualvcr_replay.limits import MAX_BYTES
from dualvcr_replay.sample.model import Button, Origin

PROTOCOL_VERSION = 1


class Hello(BaseModel):
    """The client's first message, with its pairing token."""

    type: Literal["hello"]
    protocol: int
    token: str


class Ping(BaseModel):
    """Keeps the connection alive. It is answered by `Pong`."""

    type: Literal["ping"]


class Suggest(BaseModel):
    """Asks for the next actions on a page. It is answered by `Suggestions`, unless the tab asks again first."""

    type: Literal["suggest"]
    id: Id
    session: Id
    tab: int
    snapshot: Snapshot
    picture: Picture | None = None
    operations: list[str] = Field(default_factory=mind2web_operations, max_length=100)
    """The operations that the client can perform. By default they are Mind2Web's three."""


class NextTask(BaseModel):
    """Asks for a task from the team's list. It is answered by `Assigned`."""

    type: Literal["next_task"]
    id: Id


class Skip(BaseModel):
    """Gives back a task from the team's list, with a reason."""

    type: Literal["skip"]
    id: Id
    assignment: Number
    reason: Text = Field(max_length=2000)


class Check(BaseModel):
    """Asks whether a session and some demonstrations still exist. It is answered by `Checked`."""

    type: Literal["check"]
    id: Id
    session: Id
    demonstrations: list[Text] = Field(max_length=1000)


ClientMessage = Hello | Ping | Suggest | Check | NextTask | Skip | Change
CLIENT_MESSAGE: TypeAdapter[ClientMessage] = TypeAdapter(Annotated[ClientMessage, Field(discriminator="type")])


class Envelope(BaseModel):
    """The id of a refused message, which is all that is needed to answer it."""

    id: Id


class ModelStatus(BaseModel):
    """Says whether the model has loaded, and where it sends pages."""

    type: Literal["model"] = "model"
    name: str
    state: Literal["loading", "ready", "failed"]
    detail: str = ""
    service: str = ""
    """The host to which the model sends page text, unless that is the server's own machine."""
    sends_screenshots: bool = Field(False, exclude_if=lambda sends: not sends)


class Welcome(BaseModel):
    """Accepts the client's greeting."""

    type: Literal["welcome"] = "welcome"
    protocol: int = PROTOCOL_VERSION
    max_message_bytes: int = MAX_BYTES
    member: str


class Assignment(BaseModel):
    """A task from the team's list."""

    number: int
    task: str
    url: str


class Assigned(BaseModel):
    """Hands out a task, or none if there is none left for this member."""

    type: Literal["assigned"] = "assigned"
    id: str
    assignment: Assignment | None


class Checked(BaseModel):
    """The answer to `Check`."""

    type: Literal["checked"] = "checked"
    id: str
    missing: str
    """Why the session takes no changes. Empty if it does."""
    revisions: dict[str, tuple[int, int]]
    """The revision of each of the demonstrations that memory still draws on."""


class Pong(BaseModel):
    """The answer to `Ping`."""

    type: Literal["pong"] = "pong"


class Ack(BaseModel):
    """Says that a change has been committed, so that the client can forget it."""

    type: Literal["ack"] = "ack"
    id: str


class Suggestion(BaseModel):
    """One suggested action, with what the panel shows of its element."""

    backend_node_id: str | None = None
    """The element's id, or None for an operation that needs no element."""
    tag: str = ""
    text: str = ""
    box: Box | None = None
    op: Op
    value: str
    score: float
    destination: str | None = Field(None, exclude_if=lambda destination: destination is None)
    """The `backend_node_id` of the element on which a drag ends."""
    modifiers: tuple[str, ...] = Field((), exclude_if=lambda modifiers: not modifiers)
    button: Button = Field("left", exclude_if=lambda button: button == "left")
    click_count: int = Field(1, exclude_if=lambda count: count == 1)
    origin: Origin | None = Field(None, exclude_if=lambda origin: origin is None)
    """The demonstration that it follows."""


class Suggestions(BaseModel):
    """The answer to `Suggest`, best first."""

    type: Literal["suggestions"] = "suggestions"
    id: str
    model: str
    suggestions: list[Suggestion]
    sure: bool = True
    nothing_fits: bool = Field(False, exclude_if=lambda nothing_fits: not nothing_fits)


class Refusal(BaseModel):
    """Says why a message was refused."""

    type: Literal["error"] = "error"
    id: str | None = None
    code: Literal["unauthorized", "version", "invalid", "too_large", "storage", "model"]
    message: str


ServerMessage = Welcome | ModelStatus | Pong | Ack | Assigned | Checked | Suggestions | Refusal

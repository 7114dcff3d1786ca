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
from dualvcr_replay.workflow.model import InputType, OutputKind, OutputValue

PROTOCOL_VERSION = 1
WORKFLOW_MODEL = "workflow"
"""The `model` of the steps that were accepted in one go, with "Do the rest"."""

InputValues = dict[Text, list[Text]]
"""The values of a workflow's inputs by name. All but a list have one."""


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


class ListWorkflows(BaseModel):
    """Asks for the workflows that the member may perform. It is answered by `Workflows`."""

    type: Literal["list_workflows"]
    id: Id


class Bind(BaseModel):
    """Asks for the workflow to which a session's task binds. It is answered by `Bound`."""

    type: Literal["bind"]
    id: Id
    session: Id
    episode: Text | None = None
    """The one to try first."""
    inputs: InputValues | None = None
    """With `episode`, values to check and bind in the place of the task's."""


class Attempt(BaseModel):
    """The client's note that it was about to perform an instruction."""

    move: Number | None
    at: int


class NextMove(BaseModel):
    """Asks what a workflow does next on a page. It is answered by `Instructed`."""

    type: Literal["next_move"]
    id: Id
    session: Id
    episode: Text
    revision: tuple[int, int]
    inputs: InputValues
    attempts: list[Attempt] = Field(max_length=10_000)
    snapshot: Snapshot
    waited: Number
    """Milliseconds since the last action."""


class CheckOutput(BaseModel):
    """Asks whether an output can be read at an element. It is answered by `OutputChecked`, or refused."""

    type: Literal["check_output"]
    id: Id
    snapshot: Snapshot
    node: Number
    kind: OutputKind


WorkflowRequest = ListWorkflows | Bind | NextMove | CheckOutput
ClientMessage = Hello | Ping | Suggest | Check | NextTask | Skip | WorkflowRequest | Change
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


class ListedWorkflow(BaseModel):
    """A demonstration that can be picked."""

    episode: str
    task: str
    steps: int


class Workflows(BaseModel):
    """The answer to `ListWorkflows`, newest first."""

    type: Literal["workflows"] = "workflows"
    id: str
    workflows: list[ListedWorkflow]


class BoundInput(BaseModel):
    """An input with its value, or for a list its items."""

    name: str
    type: InputType
    values: tuple[str, ...]
    options: tuple[str, ...]


class BoundWorkflow(BaseModel):
    """A workflow with the values of one task."""

    episode: str
    revision: tuple[int, int]
    template: str
    task: str
    """The template with these values in it."""
    start: str
    """The address of the demonstration's first page."""
    inputs: list[BoundInput]
    doubts: tuple[str, ...]


class Bound(BaseModel):
    """The answer to `Bind`. It has no workflow if the task binds to none."""

    type: Literal["bound"] = "bound"
    id: str
    workflow: BoundWorkflow | None


class Instruction(BaseModel):
    """What the client is to do next in a workflow."""

    kind: Literal["perform", "wait", "stop", "failed", "done"]
    move: int | None = None
    """The index of the move that is due. None for a press that only clears the way, as on a banner's Close."""
    suggestion: Suggestion | None = None
    warning: str = ""
    """Why a person has to confirm the suggestion first."""
    reason: str = ""
    step: str = ""
    """The line of history of the move that the reason is about."""
    is_failure: bool = False
    """Whether the run has failed if what it waits for does not come."""
    outputs: dict[str, OutputValue | None] = {}


class Instructed(BaseModel):
    """The answer to `NextMove`."""

    type: Literal["instructed"] = "instructed"
    id: str
    instruction: Instruction
    moves: int


class OutputChecked(BaseModel):
    """The answer to `CheckOutput`."""

    type: Literal["output_checked"] = "output_checked"
    id: str
    summary: str


class Refusal(BaseModel):
    """Says why a message was refused."""

    type: Literal["error"] = "error"
    id: str | None = None
    code: Literal["unauthorized", "version", "invalid", "too_large", "storage", "model"]
    message: str


WorkflowAnswer = Workflows | Bound | Instructed | OutputChecked
ServerMessage = Welcome | ModelStatus | Pong | Ack | Assigned | Checked | Suggestions | WorkflowAnswer | Refusal

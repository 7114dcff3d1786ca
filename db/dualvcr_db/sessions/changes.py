"""The changes that a recording makes to the store. Each has an id chosen by the browser."""

from __future__ import annotations

from typing import Annotated, Literal, Self

from pydantic import Base64Bytes, BaseModel, Field, model_validator

from dualvcr_replay.dom.snapshot import Distance, PagePoint, Snapshot, Viewport
from dualvcr_replay.episode.assistance import Feedback, Offered, Op, Text
from dualvcr_replay.episode.operations import CLICK, needs_element
from dualvcr_replay.episode.outcome import Outcome
from dualvcr_replay.sample.model import Button, Modifier
from dualvcr_replay.workflow.corrections import PointedOutput

Id = Annotated[str, Field(pattern=r"^[\w.:-]{1,100}$")]
Number = Annotated[int, Field(ge=0, lt=2**31)]


class Picture(BaseModel):
    """A screenshot from the extension, with the part of the page that it shows."""

    image: Base64Bytes
    viewport: Viewport
    fresh: bool
    """Whether the page still looked like this when the snapshot was taken."""


class _Change(BaseModel):
    id: Id
    session: Id
    at: int = Field(ge=0, lt=2**53)


class Start(_Change):
    """Begin a session for a task."""

    type: Literal["start"] = "start"
    task: Text
    website: Text = ""
    blind: bool = False
    assignment: Number | None = None


class AddStep(_Change):
    """Add a step to a session. The step's id is the id of this change."""

    type: Literal["step"] = "step"
    snapshot: Snapshot | None
    """None if extensions may not read the page."""
    target: int | None = None
    role: Text = ""
    name: Text = ""
    caption: Text = ""
    op: Op
    value: Text = ""
    point: PagePoint | None = None
    destination: int | None = None
    drop_point: PagePoint | None = None
    distance: Distance | None = None
    message: Text = ""
    modifiers: list[Modifier] = Field(default_factory=list, max_length=4)
    button: Button = "left"
    click_count: Literal[1, 2] = 1
    outcome: Outcome | None = None
    """A client that watches what follows its steps sends an empty one here, and `SetOutcome` as it learns more."""
    picture: Picture | None = None
    model: Text | None = None
    suggestions: list[Offered] = Field(default_factory=list, max_length=50)
    feedback: Feedback = "not_shown"
    warnings: list[Text] = Field(default_factory=list, max_length=50)
    outputs: list[PointedOutput] = Field(default_factory=list, max_length=100)
    """The outputs that the user has named on this page."""

    @model_validator(mode="after")
    def _aims_at_an_element(self) -> Self:
        is_on_background = self.op == CLICK and self.point is not None
        if self.target is None and needs_element(self.op) and not is_on_background:
            raise ValueError(f"{self.op} needs a target")
        for part, index in (("target", self.target), ("destination", self.destination)):
            if index is not None and not (self.snapshot and self.snapshot.has_element(index)):
                raise ValueError(f"the {part} {index} is not an element of the snapshot")
        return self


class ReviseStep(_Change):
    """Change a step's value, because the user went on typing or chose again."""

    type: Literal["revise"] = "revise"
    step: Id
    value: Text
    by_user: bool = True
    """False if the field itself reformatted the value, which leaves a suggestion accepted."""


class RetractStep(_Change):
    """Remove a step, because the user undid it or a gesture turned out not to be one."""

    type: Literal["retract"] = "retract"
    step: Id
    erase: bool = False
    """Whether no copy of it may stay in the database's log, as when its site has been blocked."""


class SetOutcome(_Change):
    """Replaces a step's outcome. It can come several times for one step, and after `Finish`."""

    type: Literal["outcome"] = "outcome"
    step: Id
    outcome: Outcome


class FollowWorkflow(_Change):
    """Note that the session performs another one's workflow."""

    type: Literal["follow"] = "follow"
    episode: Text
    task: Text | None = None
    """Replaces the session's task, because the user has changed the workflow's inputs."""


class Finish(_Change):
    """End a recording, and keep or reject it."""

    type: Literal["finish"] = "finish"
    rejected: bool = False


Change = Start | AddStep | ReviseStep | RetractStep | SetOutcome | FollowWorkflow | Finish

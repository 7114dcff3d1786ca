"""The changes that a recording makes to the store. Each has an id chosen by the browser."""

from __future__ import annotations

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Base64Bytes, BaseModel, Field, model_validator

from dualvcr_replay.episode.operations import checked_operation, needs_element
from dualvcr_replay.sample.snapshot import Snapshot, Viewport

Id = Annotated[str, Field(pattern=r"^[\w.:-]{1,100}$")]
Text = Annotated[str, AfterValidator(lambda text: text.replace("\0", ""))]  # PostgreSQL cannot store NUL.
Number = Annotated[int, Field(ge=0, lt=2**31)]
Op = Annotated[str, AfterValidator(checked_operation)]
Feedback = Literal["accepted", "edited", "ignored", "not_shown"]
EventKind = Literal["scroll", "back_forward", "address", "reload", "drag", "file", "background_click"]


class Picture(BaseModel):
    image: Base64Bytes
    viewport: Viewport
    fresh: bool
    """Whether the page still looked like this when the snapshot was taken."""


class Offered(BaseModel):
    """A suggestion as it stood at the step. `node` is its element in the step's snapshot, if it is there."""

    node: int | None
    text: Text
    op: Op
    value: Text
    score: float = Field(ge=0, le=1)
    taken: bool = False


class _Change(BaseModel):
    id: Id
    session: Id
    at: int = Field(ge=0, lt=2**53)


class Start(_Change):
    type: Literal["start"] = "start"
    task: Text
    website: Text = ""
    blind: bool = False
    assignment: Number | None = None


class AddStep(_Change):
    """The step's id is the id of this change."""

    type: Literal["step"] = "step"
    snapshot: Snapshot
    target: int | None = None
    role: Text = ""
    name: Text = ""
    op: Op
    value: Text = ""
    picture: Picture | None = None
    model: Text | None = None
    suggestions: list[Offered] = Field(default_factory=list, max_length=50)
    feedback: Feedback = "not_shown"
    warnings: list[Text] = Field(default_factory=list, max_length=50)

    @model_validator(mode="after")
    def _aims_at_an_element(self) -> Self:
        if self.target is None and needs_element(self.op):
            raise ValueError(f"{self.op} needs a target")
        if self.target is not None and not self.snapshot.has_element(self.target):
            raise ValueError(f"the target {self.target} is not an element of the snapshot")
        return self


class ReviseStep(_Change):
    """The user went on typing, or chose again."""

    type: Literal["revise"] = "revise"
    step: Id
    value: Text


class RetractStep(_Change):
    """The user undid a step, or a gesture turned out not to be one."""

    type: Literal["retract"] = "retract"
    step: Id


class AddEvent(_Change):
    type: Literal["event"] = "event"
    kind: EventKind
    detail: Text = ""


class Finish(_Change):
    type: Literal["finish"] = "finish"
    rejected: bool = False


Change = Start | AddStep | ReviseStep | RetractStep | AddEvent | Finish

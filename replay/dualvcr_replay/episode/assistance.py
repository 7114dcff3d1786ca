"""What a model offered at a step, and what the person did with it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, Field

from dualvcr_replay.episode.operations import checked_operation

Text = Annotated[str, AfterValidator(lambda text: text.replace("\0", ""))]  # PostgreSQL cannot store NUL.
Op = Annotated[str, AfterValidator(checked_operation)]
Feedback = Literal["accepted", "edited", "ignored", "not_shown"]


class Offered(BaseModel):
    """A suggestion as it stood at the step. `node` is its element in the step's snapshot, if it is there."""

    node: int | None
    text: Text
    op: Op
    value: Text
    score: float = Field(ge=0, le=1)
    taken: bool = False


@dataclass(frozen=True)
class Assistance:
    """The suggestions at one step, the model that made them, and what the person did with them."""

    feedback: Feedback
    model: Text | None = None
    suggestions: tuple[Offered, ...] = ()

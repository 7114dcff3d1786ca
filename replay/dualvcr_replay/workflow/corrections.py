"""What a person has corrected in a workflow. It is kept in the episode's details, and applied when that is compiled."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import BaseModel, Field, ValidationError

from dualvcr_replay.episode.episode import Episode
from dualvcr_replay.errors import UserError, first_problem
from dualvcr_replay.workflow.model import OutputKind
from dualvcr_replay.workflow.outputs import ANSWER

DETAILS_KEY = "workflow"

InputName = Annotated[str, Field(pattern=r"^[^\W\d]\w{0,39}$")]


class PointedOutput(BaseModel):
    """An element that a person has pointed at, and the name that they give to what it shows."""

    name: InputName
    kind: OutputKind
    node: int = Field(ge=0)
    """Its index in the page's snapshot."""


class NamedOutput(BaseModel):
    """A stored `PointedOutput`. It has no text of the page, so that masks need not look here."""

    name: str
    """Any text, since a mask may have replaced a word of it."""
    kind: OutputKind
    step: str
    node: int


class Corrections(BaseModel):
    """Inputs are given by the names that compiling gives them, and steps by their ids."""

    names: dict[str, InputName] = {}
    constants: list[str] = []
    """The inputs whose values are to stay as recorded."""
    inputs: list[str] = []
    """The steps whose values are to be inputs."""
    optional: dict[str, bool] = {}
    outputs: list[NamedOutput] = []
    reads_answer: bool = True
    """Whether an answer that stands on a page becomes an output by itself."""

    @classmethod
    def of(cls, episode: Episode) -> Corrections:
        """Read the corrections that are stored with an episode."""
        return cls.in_details(episode.details)

    @classmethod
    def in_details(cls, details: Mapping[str, Any]) -> Corrections:
        """Read the corrections in an episode's details. Raise UserError if they are damaged."""
        try:
            return cls.model_validate(details.get(DETAILS_KEY, {}))
        except ValidationError as error:
            raise UserError(f'the key "{DETAILS_KEY}" of its details is damaged ({first_problem(error)})') from error

    def stored_in(self, details: Mapping[str, Any]) -> dict[str, Any]:
        """Return an episode's details with these corrections in the place of its present ones."""
        others = {key: value for key, value in details.items() if key != DETAILS_KEY}
        stored = self.model_dump(exclude_defaults=True)
        return others | {DETAILS_KEY: stored} if stored else others

    def with_output(self, output: NamedOutput) -> Corrections:
        """Return these corrections with an output, in the place of any other of its name."""
        others = [other for other in self.outputs if other.name != output.name]
        return self.model_copy(update={"outputs": [*others, output]})

    def without_output(self, name: str) -> Corrections:
        """Return these corrections without the output of this name, which may be the answer."""
        others = [other for other in self.outputs if other.name != name]
        return self.model_copy(update={"outputs": others, "reads_answer": self.reads_answer and name != ANSWER})

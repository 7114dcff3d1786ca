"""What a person has corrected in a workflow. It is kept in the episode's details, and applied when that is compiled."""

from __future__ import annotations

from typing import Annotated

from pydantic import BaseModel, Field, ValidationError

from dualvcr_replay.episode.episode import Episode
from dualvcr_replay.errors import UserError, first_problem

DETAILS_KEY = "workflow"

InputName = Annotated[str, Field(pattern=r"^[^\W\d]\w{0,39}$")]


class Corrections(BaseModel):
    """Inputs are given by the names that compiling gives them, and steps by their ids."""

    names: dict[str, InputName] = {}
    constants: list[str] = []
    """The inputs whose values are to stay as recorded."""
    inputs: list[str] = []
    """The steps whose values are to be inputs."""
    optional: dict[str, bool] = {}

    @classmethod
    def of(cls, episode: Episode) -> Corrections:
        """Read the corrections that are stored with an episode."""
        try:
            return cls.model_validate(episode.details.get(DETAILS_KEY, {}))
        except ValidationError as error:
            raise UserError(f'the key "{DETAILS_KEY}" of its details is damaged ({first_problem(error)})') from error

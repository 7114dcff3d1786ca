"""Predictions that were made elsewhere, in the place of a model."""

from __future__ import annotations

import hashlib
from pathlib import Path

from pydantic import AliasChoices, BaseModel, ConfigDict, Field, ValidationError, field_validator

from dualvcr_replay.episode.episode import step_key
from dualvcr_replay.episode.operations import CLICK, checked_mind2web_operation
from dualvcr_replay.errors import UserError, first_problem
from dualvcr_replay.formats.json_stream import read_records
from dualvcr_replay.sample.model import Action, Prediction, Sample


class _Line(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    annotation_id: str
    action_uid: str
    element: str | None = Field(validation_alias=AliasChoices("element", "backend_node_id"))
    op: str | None = None
    value: str | None = None
    ranking: tuple[str, ...] | None = None
    failure: str = ""

    @field_validator("op")
    @classmethod
    def _in_any_case(cls, op: str | None) -> str | None:
        return checked_mind2web_operation(op.strip().upper()) if op and op.strip() else None

    def prediction(self) -> Prediction:
        action = None if self.element is None else Action(self.element, self.op or CLICK, self.value or "")
        return Prediction(self.ranking, action, failure=self.failure)


class PredictionFile:
    """A step that the file does not name is an abstention."""

    def __init__(self, path: Path) -> None:
        self._predictions: dict[str, Prediction] = {}
        try:
            with path.open("rb") as file:
                self.details = {"sha256": hashlib.file_digest(file, "sha256").hexdigest()}
                file.seek(0)
                for number, record in enumerate(read_records(file), start=1):
                    self._add(number, record)
        except UserError as error:
            raise UserError(f"{path}: {error}") from error
        except OSError as error:
            raise UserError(f"{path}: cannot be read ({error.strerror})") from error

    def __contains__(self, key: str) -> bool:
        return key in self._predictions

    def predict(self, sample: Sample) -> Prediction:
        return self._predictions.get(sample.key, Prediction(None, None))

    def _add(self, number: int, record: object) -> None:
        try:
            line = _Line.model_validate(record)
        except ValidationError as error:
            raise UserError(f"prediction {number}: {first_problem(error)}") from error
        prediction = line.prediction()
        if self._predictions.setdefault(step_key(line.annotation_id, line.action_uid), prediction) != prediction:
            raise UserError(f"prediction {number}: the step {line.action_uid} already has another")

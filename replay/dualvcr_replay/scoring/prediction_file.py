"""Predictions that were made elsewhere, in the place of a model."""

from __future__ import annotations

import hashlib
import re
from pathlib import Path
from typing import Annotated, Self

from pydantic import AliasChoices, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from dualvcr_replay.dom.snapshot import PagePoint
from dualvcr_replay.episode.episode import step_key
from dualvcr_replay.episode.operations import CLICK, OPERATIONS, needs_element, takes_value
from dualvcr_replay.errors import UserError, first_problem
from dualvcr_replay.formats.json_stream import read_records
from dualvcr_replay.sample.model import Action, Prediction, Sample

_OTHER_KEYS = {
    "op": ("op", "operation", "action", "actiontype", "optype", "predop", "predictedop"),
    "value": ("value", "text", "val", "actionvalue"),
}


def _as_id(value: object) -> object:
    """Normalise an id. pandas writes 59 as 59.0 where a column has gaps, and a spreadsheet may add spaces."""
    if isinstance(value, float) and value.is_integer():
        return int(value)
    return re.sub(r"^(\d+)\.0+$", r"\1", value.strip()) if isinstance(value, str) else value


_Id = Annotated[str, BeforeValidator(_as_id)]


class _Line(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, extra="allow")

    annotation_id: _Id
    action_uid: _Id
    element: _Id | None = Field(None, validation_alias=AliasChoices("element", "backend_node_id"))
    point: PagePoint | None = None
    op: str | None = None
    value: str | None = None
    destination: _Id | None = None
    drop_point: PagePoint | None = None
    ranking: tuple[_Id, ...] | None = None
    failure: str = ""

    @property
    def _operation(self) -> str:
        return (self.op or "").strip().upper() or CLICK

    @model_validator(mode="after")
    def _says_where(self) -> Self:
        """Refuse a line with a misspelt key, which would otherwise turn every line into an abstention or a click."""
        for key, given in (self.model_extra or {}).items():
            if (
                (meant := _meant_by(key, given))
                and meant not in self.model_fields_set
                and (meant == "op" or takes_value(self._operation))
            ):
                raise ValueError(f"{key[:40]}: call this key {meant}")
        is_aimed = self._operation in OPERATIONS and needs_element(self._operation)
        if is_aimed and self.model_fields_set.isdisjoint({"element", "point"}):
            raise ValueError("element: give it or a point, or null to abstain")
        return self

    def prediction(self) -> Prediction:
        op = self._operation
        abstains = self.element is None and self.point is None and op in OPERATIONS and needs_element(op)
        action = Action(self.element, op, self.value or "", 1.0, self.point, self.destination, self.drop_point)
        return Prediction(self.ranking, None if abstains else action, failure=self.failure)


def _meant_by(key: str, value: object) -> str | None:
    name = re.sub(r"[\W_]", "", key).lower()
    names_an_operation = (
        isinstance(value, str) and value in OPERATIONS and not re.search("true|label|gold|target", name)
    )
    return (
        "op" if names_an_operation else next((field for field, others in _OTHER_KEYS.items() if name in others), None)
    )


class PredictionFile:
    """A model that answers from a file of predictions. A step that the file does not name is an abstention."""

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
        """Return the file's prediction for the sample's step, or an abstention if it has none."""
        return self._predictions.get(sample.key, Prediction(None, None))

    def _add(self, number: int, record: object) -> None:
        try:
            line = _Line.model_validate(record)
        except ValidationError as error:
            raise UserError(f"prediction {number}: {first_problem(error)}") from error
        prediction = line.prediction()
        if self._predictions.setdefault(step_key(line.annotation_id, line.action_uid), prediction) != prediction:
            raise UserError(f"prediction {number}: the step {line.action_uid} already has another")

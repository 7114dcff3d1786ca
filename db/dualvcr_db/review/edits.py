"""What can be done to a session in review. Steps are named by their ids, and what is not given stays."""

from __future__ import annotations

import unicodedata
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel

from dualvcr_db.sessions.changes import Number
from dualvcr_replay.dom.snapshot import Distance, Rect
from dualvcr_replay.episode.assistance import Op, Text


def _not_blank(text: str) -> str:
    if not any(unicodedata.category(each)[0] not in "CZ" for each in text):
        raise ValueError("it is empty")
    return text.strip()


Words = Annotated[Text, AfterValidator(_not_blank)]


class Delete(BaseModel):
    kind: Literal["delete", "restore"]
    step: Text


class SetOperation(BaseModel):
    kind: Literal["operation"] = "operation"
    step: Text
    op: Op | None = None
    value: Text | None = None
    distance: Distance | None = None
    message: Text | None = None


class Aim(BaseModel):
    """`point` makes a candidate the target. `accept` adds it to the further targets, or takes it out again.

    `drop` makes it the destination of a drag.
    """

    kind: Literal["point", "accept", "drop"]
    step: Text
    element: Text


class Rewrite(BaseModel):
    kind: Literal["rewrite"] = "rewrite"
    task: Words | None = None
    website: Text | None = None
    domain: Text | None = None


class Judge(BaseModel):
    kind: Literal["approve", "reject"]


class Undo(BaseModel):
    kind: Literal["undo"] = "undo"
    edit: Number


class MaskValue(BaseModel):
    kind: Literal["mask value"] = "mask value"
    secret: Words


class MaskRegion(BaseModel):
    kind: Literal["mask region"] = "mask region"
    step: Text
    region: Rect
    in_every_step: bool = False


Edit = Delete | SetOperation | Aim | Rewrite | Judge | Undo | MaskValue | MaskRegion

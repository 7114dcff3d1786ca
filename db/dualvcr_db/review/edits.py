"""What can be done to a session in review. Steps are named by their ids, and what is not given stays."""

from __future__ import annotations

import unicodedata
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel

from dualvcr_db.sessions.changes import Number
from dualvcr_replay.dom.snapshot import Distance, Rect
from dualvcr_replay.episode.assistance import Op, Text
from dualvcr_replay.workflow.corrections import Corrections


def _not_blank(text: str) -> str:
    if not any(unicodedata.category(char)[0] not in "CZ" for char in text):
        raise ValueError("it is empty")
    return text.strip()


Words = Annotated[Text, AfterValidator(_not_blank)]


class Delete(BaseModel):
    """Delete a step, or restore a deleted one."""

    kind: Literal["delete", "restore"]
    step: Text


class SetOperation(BaseModel):
    """Change a step's operation, value, scroll distance or dialog message."""

    kind: Literal["operation"] = "operation"
    step: Text
    op: Op | None = None
    value: Text | None = None
    distance: Distance | None = None
    message: Text | None = None


class Aim(BaseModel):
    """Change the elements that a step names.

    `point` makes a candidate the target. `accept` adds it to the further targets, or takes it out again.

    `drop` makes it the destination of a drag.
    """

    kind: Literal["point", "accept", "drop"]
    step: Text
    element: Text


class Rewrite(BaseModel):
    """Change a session's task, website or domain."""

    kind: Literal["rewrite"] = "rewrite"
    task: Words | None = None
    website: Text | None = None
    domain: Text | None = None


class CorrectWorkflow(BaseModel):
    """Replace the corrections to the session's workflow."""

    kind: Literal["workflow"] = "workflow"
    corrections: Corrections


class Judge(BaseModel):
    """Approve or reject a session."""

    kind: Literal["approve", "reject"]


class Undo(BaseModel):
    """Undo the logged edit that has this number."""

    kind: Literal["undo"] = "undo"
    edit: Number


class MaskValue(BaseModel):
    """Mask a text wherever it occurs in the session."""

    kind: Literal["mask value"] = "mask value"
    secret: Words


class MaskRegion(BaseModel):
    """Mask a rectangle that was drawn on a step's screenshot."""

    kind: Literal["mask region"] = "mask region"
    step: Text
    region: Rect
    in_every_step: bool = False


Edit = Delete | SetOperation | Aim | Rewrite | CorrectWorkflow | Judge | Undo | MaskValue | MaskRegion

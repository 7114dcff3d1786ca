"""Carrying out an edit, and logging it with what it replaced."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from dualvcr_db.review.edits import (
    Aim,
    CorrectWorkflow,
    Delete,
    Edit,
    Judge,
    MaskRegion,
    MaskValue,
    Rewrite,
    SetOperation,
    Undo,
)
from dualvcr_db.schema.tables import EditRow, SessionRow, StepRow
from dualvcr_db.sessions import flags, generated, masking, reruns
from dualvcr_db.sessions.authors import Member
from dualvcr_db.sessions.steps import capture_of, description
from dualvcr_replay.dom.geometry import Box
from dualvcr_replay.episode.history import PastAction
from dualvcr_replay.episode.operations import takes_value
from dualvcr_replay.errors import UserError


@dataclass(frozen=True)
class Editor:
    """Applies one author's edits to one session, inside the caller's transaction."""

    db: Session
    session: SessionRow
    author: Member

    def apply(self, edit: Edit) -> None:
        """Carry out an edit, and add it to the session's log. Raise UserError if it is not allowed."""
        match edit:
            case Delete() | SetOperation() | Aim():
                step = self._step(edit.step)
                self._set(edit.kind, step, _step_columns(self.db, step, edit))
            case Rewrite():
                old, given = self.session.details, edit.model_dump(include={"website", "domain"}, exclude_none=True)
                details = old | {key: value for key, value in given.items() if value or key in old}
                self._set(edit.kind, self.session, {"task": edit.task or self.session.task, "details": details})
            case CorrectWorkflow():
                self._set(edit.kind, self.session, {"details": edit.corrections.stored_in(self.session.details)})
            case Judge():
                self._set(edit.kind, self.session, {"verdict": "approved" if edit.kind == "approve" else "rejected"})
            case Undo():
                self._undo(edit.edit)
            case MaskValue() | MaskRegion():
                self._mask(edit)

    def _mask(self, edit: MaskValue | MaskRegion) -> None:
        """Mask the session, and those that were generated from it, which show the same pages."""
        earlier = len(masking.stored_rules(self.db, self.session.id))
        if isinstance(edit, MaskValue):
            masking.mask_value(self.db, self.session, edit.secret)
            self._log(edit.kind, None, {}, {})
        else:
            step = self._step(edit.step)
            masking.mask_region(self.db, self.session, step, Box(*edit.region), in_every_step=edit.in_every_step)
            self._log(edit.kind, None if edit.in_every_step else step, {}, {})
        rules = masking.stored_rules(self.db, self.session.id)[earlier:]
        for offspring in generated.offspring_of(self.db, self.session):
            masking.inherit(self.db, offspring, rules)
            replace(self, session=offspring)._log(edit.kind, None, {}, {})

    def _undo(self, number: int) -> None:
        edit = self.db.get(EditRow, number)
        if edit and edit.session_id == self.session.id and edit.is_mask:
            raise UserError("A mask is final. It cannot be undone, because nothing keeps what it hid.")
        if not edit or edit.session_id != self.session.id or not edit.can_be_undone:
            raise UserError("That edit cannot be undone.")
        row = self.session if edit.step is None else self._step(edit.step)
        if any(getattr(row, column) != value for column, value in edit.after.items()):
            raise UserError("A later edit has changed the same thing. Undo that one first.")
        self._set("undo", row, edit.before)
        edit.undone = True

    def _set(self, kind: str, row: SessionRow | StepRow, columns: dict[str, Any]) -> None:
        columns = masking.redact_columns(columns, masking.redactor_of(self.db, self.session.id))
        if not (after := {column: value for column, value in columns.items() if getattr(row, column) != value}):
            return
        if "verdict" in after and not self.author.is_reviewer:
            raise UserError("Only a reviewer can approve or reject.")
        step = row if isinstance(row, StepRow) else None
        self._log(kind, step, {column: getattr(row, column) for column in after}, after)
        for column, value in after.items():
            setattr(row, column, value)
        if step:
            flags.examine_stored(self.db, step)

    def _log(self, kind: str, step: StepRow | None, before: dict[str, Any], after: dict[str, Any]) -> None:
        self.session.version += 1
        if "verdict" in after:
            self.session.verdict_changes += 1
        else:
            reruns.forget(self.db, self.session.id)
        about = {"session_id": self.session.id, "step": step and step.id, "author": self.author.name}
        self.db.add(EditRow(**about, kind=kind, before=before, after=after))

    def _step(self, step_id: str) -> StepRow:
        if step := self.db.scalar(select(StepRow).where(StepRow.session_id == self.session.id, StepRow.id == step_id)):
            return step
        raise UserError("That step is no longer there.")


def _step_columns(db: Session, step: StepRow, edit: Delete | SetOperation | Aim) -> dict[str, Any]:
    match edit:
        case Delete():
            return {"deleted": edit.kind == "delete"}
        case SetOperation():
            extras = edit.model_dump(include={"distance", "message"}, exclude_none=True)
            op, value = edit.op or step.op, step.value if edit.value is None else edit.value
            if not takes_value(op) and value.strip() and value != step.value:
                raise UserError(f"{op} takes no value, so nothing was saved. Clear it, or choose another operation.")
            return extras | _with_history_line(step, op=op, value=value if takes_value(op) else "")
        case Aim(kind="point"):
            also = [element for element in step.also if element != edit.element]
            role, name, caption = capture_of(db, step).naming(edit.element)
            words = _with_history_line(step, role=role, name=name or caption) | {"name": name, "caption": caption}
            return {"pointed": edit.element, "also": also, "point": None, **words}
        case Aim(kind="drop"):
            return {"destination": edit.element, "drop_point": None}
        case Aim():
            return {"also": sorted(set(step.also) ^ {edit.element})}


def _with_history_line(step: StepRow, **parts: str) -> dict[str, Any]:
    """Return the columns that set these parts of a label, with an imported step's line of history updated to match."""
    if not step.descriptions:
        return parts
    past = description(step).action or PastAction("", "", step.op, step.value)
    return {**parts, "descriptions": step.descriptions | {"own": str(replace(past, **parts))}}

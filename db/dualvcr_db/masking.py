"""A mask as a rule of its session: for the steps that it has, those yet to arrive, and whatever is saved later.

It cannot be undone, because nothing may keep the secret: neither the log nor the rule itself.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from pydantic import BaseModel
from sqlalchemy import select
from sqlalchemy.orm import Session

from dualvcr_db import blobs, flags, steps
from dualvcr_db.step_masking import POINT_COLUMNS, WORD_COLUMNS, OpenStep, blurred, within
from dualvcr_db.tables import EditRow, MaskRow, SessionRow, StepRow
from dualvcr_replay.episode.capture import BrowserCapture, Capture
from dualvcr_replay.errors import UserError
from dualvcr_replay.matching.anchors import Anchor, anchors_of, mask_at
from dualvcr_replay.sample.geometry import Box
from dualvcr_replay.sample.masks import Mask, PlaceMask, RegionMask, ValueMask, masked_text
from dualvcr_replay.sample.model import MASK
from dualvcr_replay.sample.phrase import Phrase

_LABEL_COLUMNS = ("role", "name", "caption", "value", "message", "descriptions", "target", "pointed", "also")
_NOWHERE = "That text stands nowhere in this session as whole words. If it is part of an image, mask the region."


class Rule(BaseModel):
    """A phrase, or else the nodes that a region had."""

    phrase: Phrase | None = None
    anchors: list[Anchor] = []

    def mask_for(self, capture: Capture) -> Mask | None:
        if self.phrase:
            return ValueMask(self.phrase)
        return mask_at(capture.snapshot, self.anchors) if isinstance(capture, BrowserCapture) else None


@dataclass(frozen=True)
class Rules:
    rules: Sequence[Rule]

    @classmethod
    def of(cls, db: Session, session_id: str) -> Rules:
        stored = db.scalars(select(MaskRow.rule).where(MaskRow.session_id == session_id).order_by(MaskRow.number))
        return cls(list(map(Rule.model_validate, stored)))

    def apply_to(self, step: OpenStep) -> None:
        for rule in self.rules:
            if mask := rule.mask_for(step.capture):
                step.mask(mask)

    def in_columns(self, columns: dict[str, Any]) -> dict[str, Any]:
        return _reworded_columns(columns, self._by_value())

    def in_text(self, text: str) -> str:
        return masked_text(text, self._by_value())

    def _by_value(self) -> list[ValueMask]:
        return [ValueMask(rule.phrase) for rule in self.rules if rule.phrase]


class Preview(NamedTuple):
    places: Counter[str]
    """Each with the words around it."""
    steps: int
    stale_pictures: int


def preview(db: Session, session: SessionRow, value: str) -> Preview:
    """What `mask_value` would do."""
    mask, rows, reached = ValueMask(value), steps.step_rows(db, session.id, deleted_too=True), 0
    _reworded_columns({"task": session.task, "details": session.details}, [mask])
    for row in rows:
        earlier = mask.found.total()
        steps.capture_of(db, row).masked(mask)
        _reworded_columns({column: getattr(row, column, None) for column in WORD_COLUMNS}, [mask])
        reached += mask.found.total() > earlier
    for edit in _edits(db, session):
        _reworded_columns(edit.before, [mask])
    if not mask.found:
        raise UserError(_NOWHERE)
    return Preview(mask.found, reached, sum(row.screenshot_state == "stale" for row in rows))


def mask_value(db: Session, session: SessionRow, value: str) -> None:
    mask = ValueMask(value)
    session.task, session.details = mask.applied(session.task), within(session.details, mask.applied)
    for row in steps.step_rows(db, session.id, deleted_too=True):
        step = opened(db, row)
        step.mask(mask)
        store(db, step)
    for edit in _edits(db, session):
        edit.before, edit.after = (_reworded_columns(side, [mask]) for side in (edit.before, edit.after))
    if not mask.found:
        raise UserError(_NOWHERE)
    db.add(MaskRow(session_id=session.id, rule=Rule(phrase=mask.phrase).model_dump(mode="json")))


def mask_region(db: Session, session: SessionRow, drawn_on: StepRow, region: Box, *, in_every_step: bool) -> None:
    """A field in the region is masked in every step in any case, or the step that typed its value would tell it."""
    if min(region.width, region.height) < 1:
        raise UserError("Drag over the picture to choose a region.")
    source, drawn = opened(db, drawn_on), RegionMask(region)
    snapshot = source.capture.snapshot if isinstance(source.capture, BrowserCapture) else None
    rule = Rule(anchors=anchors_of(snapshot, region, only_fields=not in_every_step)) if snapshot else None
    _mask_place(db, source, drawn, is_drawn_on=True)
    for row in (each for each in steps.step_rows(db, session.id, deleted_too=True) if each is not drawn_on):
        step = opened(db, row)
        if rule and rule.anchors and isinstance(mask := rule.mask_for(step.capture), PlaceMask):
            _mask_place(db, step, mask)
        elif in_every_step and not rule:  # An imported page has no tree to follow.
            _mask_place(db, step, RegionMask(region))
        elif row.value.strip() in drawn.hidden - {"", MASK}:
            step.mask(ValueMask(row.value))
            store(db, step)
    if rule and rule.anchors:
        db.add(MaskRow(session_id=session.id, rule=rule.model_dump(mode="json")))


def opened(db: Session, row: StepRow) -> OpenStep:
    return OpenStep(row, steps.capture_of(db, row), blobs.get_image(db, row.screenshot) if row.screenshot else None)


def store(db: Session, step: OpenStep) -> None:
    """Write the step, which may be new, with its page and picture, and let go of those that it had."""
    row, old = step.row, (step.row.page, step.row.screenshot)
    page = blobs.put_document(db, step.capture.to_json())
    row.page, row.screenshot = page, blobs.put_image(db, step.picture) if step.picture else None
    flags.examine(row, step.capture)
    db.add(row)
    flags.mark_duplicates_around(db, row)
    blobs.release(db, old)


def _mask_place(db: Session, step: OpenStep, mask: PlaceMask, *, is_drawn_on: bool = False) -> None:
    """The step's edits lose what its label has lost."""
    row = step.row
    label = {column: getattr(row, column) for column in _LABEL_COLUMNS}
    step.mask(mask, spares_stale_picture=is_drawn_on)
    store(db, step)
    changed = {column: getattr(row, column) for column, old in label.items() if getattr(row, column) != old}
    for edit in db.scalars(select(EditRow).where(EditRow.session_id == row.session_id, EditRow.step == row.id)):
        edit.before, edit.after = (
            {
                column: blurred(value, mask)
                if column in POINT_COLUMNS
                else changed.get(column, _unless_hidden(column, value, mask))
                for column, value in side.items()
            }
            for side in (edit.before, edit.after)
        )


def _unless_hidden(column: str, value: Any, mask: PlaceMask) -> Any:
    """An earlier label may have named another element of the region."""
    return (
        within(value, lambda words: MASK if words and words in mask.hidden else words)
        if column in WORD_COLUMNS
        else value
    )


def _reworded_columns(columns: dict[str, Any], masks: Iterable[Mask]) -> dict[str, Any]:
    return {
        column: within(value, lambda words: masked_text(words, masks)) if column in WORD_COLUMNS else value
        for column, value in columns.items()
    }


def _edits(db: Session, session: SessionRow) -> list[EditRow]:
    return list(db.scalars(select(EditRow).where(EditRow.session_id == session.id)))

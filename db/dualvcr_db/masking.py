"""Masking a stored session. It cannot be undone, because nothing may keep the secret: not even the log."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import nullcontext
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from dualvcr_db import blobs, steps
from dualvcr_db.tables import EditRow, SessionRow, StepRow
from dualvcr_replay.episode.history import PastAction
from dualvcr_replay.errors import UserError
from dualvcr_replay.sample.geometry import Box
from dualvcr_replay.sample.masks import Mask, RegionMask, ValueMask, covered

Rewording = Callable[[str], str]

_COLUMNS_OF_WORDS = ("task", "name", "caption", "value", "message", "descriptions")
_COLUMNS_OF_POINTS = ("point", "drop_point")


def mask_value(db: Session, session: SessionRow, value: str) -> None:
    """Wherever it stands in the session."""
    mask, rows = ValueMask(value), steps.step_rows(db, session.id, deleted_too=True)
    found = [mask.applied(session.task) != session.task]
    session.task = mask.applied(session.task)
    found += [_mask_step(db, row, mask) for row in rows]
    found += [_mask_edit(edit, mask.applied) for edit in _edits(db, session)]
    if not any(found):
        raise UserError("That text stands nowhere in this session. If it is part of an image, mask the region.")


def mask_region(db: Session, session: SessionRow, only: StepRow | None, region: Box) -> None:
    """In one step, or at the same place in every step."""
    if min(region.width, region.height) < 1:
        raise UserError("Drag over the picture to choose a region.")
    for row in [only] if only else steps.step_rows(db, session.id, deleted_too=True):
        mask = RegionMask(region)
        _mask_step(db, row, mask)
        for column in _COLUMNS_OF_POINTS:
            setattr(row, column, _blurred(getattr(row, column), region))
        for edit in _edits(db, session):
            if edit.step == row.id:
                _mask_edit(edit, mask.in_label)
                edit.before = edit.before | {
                    column: _blurred(edit.before[column], region)
                    for column in _COLUMNS_OF_POINTS
                    if column in edit.before
                }


def _blurred(point: list[float] | None, region: Box) -> list[float] | None:
    """Where a press fell inside a masked region could tell what stood there, as on a keypad."""
    return list(region.centre) if point and region.holds((point[0], point[1])) else point


def _mask_step(db: Session, row: StepRow, mask: Mask) -> bool:
    """Whether anything changed."""
    old = row.page, row.screenshot
    capture, boxes = steps.capture_of(db, row).masked(mask)
    row.page = blobs.put_document(db, capture.to_json())
    is_relabelled = _mask_label(row, mask.in_label)
    boxes = [mask.region] if isinstance(mask, RegionMask) else boxes
    if boxes and (screenshot := steps.screenshot_of(lambda: nullcontext(db), row)):
        # In a stale picture the words may stand anywhere.
        picture = (
            None if row.screenshot_state == "stale" and isinstance(mask, ValueMask) else covered(screenshot, boxes)
        )
        row.screenshot = blobs.put_image(db, picture) if picture else None
        row.screenshot_state = row.screenshot_state if picture else "missing"
    if is_changed := old != (row.page, row.screenshot):
        # A suggestion's text may quote any part of the page.
        row.suggestions = [{**each, "text": ""} for each in row.suggestions]
        db.flush()
        blobs.release(db, old)
    return is_changed or is_relabelled


def _mask_label(row: StepRow, reworded: Rewording) -> bool:
    before = row.name, row.caption, row.value, row.message, row.descriptions, row.suggestions
    row.name, row.caption, row.value, row.message = map(reworded, before[:4])
    row.descriptions = _within(row.descriptions, reworded)
    row.suggestions = [each | {key: reworded(each[key]) for key in ("text", "value")} for each in row.suggestions]
    return before != (row.name, row.caption, row.value, row.message, row.descriptions, row.suggestions)


def _mask_edit(edit: EditRow, reworded: Rewording) -> bool:
    old = edit.before, edit.after
    edit.before, edit.after = (
        {column: _within(value, reworded) if column in _COLUMNS_OF_WORDS else value for column, value in side.items()}
        for side in old
    )
    return old != (edit.before, edit.after)


def _within(value: Any, reworded: Rewording) -> Any:
    """All the words in a column. An entry of `action_reprs` keeps its form."""
    if isinstance(value, dict):
        return {key: _within(each, reworded) for key, each in value.items()}
    if isinstance(value, list):
        return [_within(each, reworded) for each in value]
    if isinstance(value, str) and (past := PastAction.parse(value)):
        masked = PastAction(past.role, reworded(past.name), past.op, reworded(past.value))
        return value if masked == past else str(masked)
    return value and reworded(value)


def _edits(db: Session, session: SessionRow) -> list[EditRow]:
    return list(db.scalars(select(EditRow).where(EditRow.session_id == session.id)))

"""Why a step is suspect. Flags are stored, so that a list of sessions reads no page."""

from __future__ import annotations

from itertools import pairwise

from sqlalchemy import select, tuple_
from sqlalchemy.orm import Session

from dualvcr_db.schema.tables import StepRow
from dualvcr_db.sessions.steps import (
    IN_ORDER,
    capture_of,
    captured_targets,
    description,
    has_page,
    is_mind2web_step,
    is_on_background,
)
from dualvcr_replay.episode.capture import Capture
from dualvcr_replay.episode.operations import needs_element

MEANINGS = {
    "no target": "The step names no element. Point it at one.",
    "target lost in cleaning": "The element is not among the candidates that a model sees. Point the step at one.",
    "stale picture": "The page had changed since this picture, so exports leave the picture out.",
    "duplicate": "The step before did the same to the same element.",
    "truncated page": "The page was too large, and only part of it was captured.",
}


def of(row: StepRow) -> list[str]:
    """Return the flags that are stored for a step."""
    return row.flags.split(",") if row.flags else []


def examine(row: StepRow, capture: Capture) -> None:
    """Set all of a step's flags but `duplicate`, which `mark_duplicates` adds."""
    targets = captured_targets(row, capture)
    is_aimed = needs_element(row.op) and has_page(row) and not is_on_background(row)
    rests_on_capture = is_aimed and not row.pointed and not row.also
    found = {
        "no target": rests_on_capture and not targets,
        "target lost in cleaning": rests_on_capture and bool(targets) and not any(map(capture.keeps, targets)),
        "stale picture": row.screenshot_state == "stale",
        "truncated page": capture.is_truncated,
    }
    row.row_key = None
    row.flags = ",".join(flag for flag, applies in found.items() if applies)


def examine_stored(db: Session, row: StepRow) -> None:
    """Recompute all the flags of a stored step, and the `duplicate` flag of the step after it."""
    examine(row, capture_of(db, row))
    mark_duplicates_around(db, row)


def mark_duplicates(rows: list[StepRow]) -> None:
    """Flag each step that repeats the one before it. Scrolling twice, or going back twice, is not suspect."""
    for earlier, row in pairwise(rows):
        is_same = (description(earlier), earlier.target, earlier.pointed) == (description(row), row.target, row.pointed)
        _mark(row, is_same and is_mind2web_step(row))


def mark_duplicates_around(db: Session, row: StepRow) -> None:
    """Update the `duplicate` flags next to a step that was added, changed or deleted."""
    db.flush()
    others = select(StepRow).where(StepRow.session_id == row.session_id, ~StepRow.deleted).limit(1)
    sort_key, here = tuple_(*IN_ORDER), (row.at, row.number)
    before = db.scalar(others.where(sort_key < here).order_by(*(column.desc() for column in IN_ORDER)))
    after = db.scalar(others.where(sort_key > here).order_by(*IN_ORDER))
    rows = [step for step in (before, row, after) if step and not step.deleted]
    if rows and not before:
        _mark(rows[0], False)
    mark_duplicates(rows)


def _mark(row: StepRow, is_duplicate: bool) -> None:
    if row.flags is not None:
        row.flags = ",".join([flag for flag in of(row) if flag != "duplicate"] + ["duplicate"] * is_duplicate)

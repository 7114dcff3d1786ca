"""Why a step is suspect. Flags are stored, so that a list of sessions reads no page."""

from __future__ import annotations

import json
from itertools import pairwise

from sqlalchemy import select, tuple_
from sqlalchemy.orm import Session

from dualvcr_db import blobs
from dualvcr_db.steps import IN_ORDER, description
from dualvcr_db.tables import StepRow
from dualvcr_replay.mind2web.recorded import keeps_target
from dualvcr_replay.mind2web.schema import ActionRecord
from dualvcr_replay.sample.page import NODE_ID
from dualvcr_replay.sample.snapshot import Snapshot

MEANINGS = {
    "no target": "The step names no element. Point it at one.",
    "target lost in cleaning": "The element is not among the candidates that a model sees. Point the step at one.",
    "stale picture": "The page had changed since this picture, so exports leave the picture out.",
    "duplicate": "The step before did the same to the same element.",
    "truncated page": "The page was too large, and only part of it was captured.",
}


def of(row: StepRow) -> list[str]:
    return row.flags.split(",") if row.flags else []


def examine(row: StepRow, capture: Snapshot | ActionRecord) -> None:
    """All but `duplicate`, which `mark_duplicates` adds."""
    is_aimed = bool(row.pointed or row.also)
    if isinstance(capture, Snapshot):
        found = {
            "target lost in cleaning": not is_aimed and not keeps_target(capture, row.target or 0),
            "stale picture": row.screenshot_state == "stale",
            "truncated page": capture.truncated,
        }
    else:
        targets = [f'{NODE_ID}="{each["backend_node_id"]}"' for each in capture["pos_candidates"]]
        is_kept = is_aimed or any(target in capture["cleaned_html"] for target in targets)
        found = {"target lost in cleaning" if targets else "no target": not is_kept}
    row.flags = ",".join(flag for flag, applies in found.items() if applies)


def examine_stored(db: Session, row: StepRow) -> None:
    page = blobs.get_document(db, row.page)
    examine(row, json.loads(page) if row.target is None else Snapshot.model_validate_json(page))
    mark_duplicates_around(db, row)


def mark_duplicates(rows: list[StepRow]) -> None:
    """On all but the first of consecutive steps."""
    for earlier, row in pairwise(rows):
        _mark(
            row, (description(earlier), earlier.target, earlier.pointed) == (description(row), row.target, row.pointed)
        )


def mark_duplicates_around(db: Session, row: StepRow) -> None:
    """After this step was added, changed or deleted."""
    db.flush()
    others = select(StepRow).where(StepRow.session_id == row.session_id, ~StepRow.deleted).limit(1)
    place, here = tuple_(*IN_ORDER), (row.at, row.number)
    before = db.scalar(others.where(place < here).order_by(*(column.desc() for column in IN_ORDER)))
    after = db.scalar(others.where(place > here).order_by(*IN_ORDER))
    rows = [each for each in (before, row, after) if each and not each.deleted]
    if rows and not before:
        _mark(rows[0], False)
    mark_duplicates(rows)


def _mark(row: StepRow, is_duplicate: bool) -> None:
    if row.flags is not None:
        row.flags = ",".join([flag for flag in of(row) if flag != "duplicate"] + ["duplicate"] * is_duplicate)

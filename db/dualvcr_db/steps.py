"""Stored steps as Mind2Web's, with the labels that review has given them."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import partial

from sqlalchemy import select
from sqlalchemy.orm import Session

from dualvcr_db import blobs
from dualvcr_db.tables import StepRow
from dualvcr_replay.mind2web import relabelling
from dualvcr_replay.mind2web.recorded import action_record
from dualvcr_replay.mind2web.schema import Step
from dualvcr_replay.sample.geometry import Box
from dualvcr_replay.sample.history import PastAction
from dualvcr_replay.sample.screenshot import Screenshot
from dualvcr_replay.sample.snapshot import Snapshot

Reader = Callable[[], AbstractContextManager[Session]]

IN_ORDER = StepRow.at, StepRow.number


def step_rows(db: Session, session_id: str, *, deleted_too: bool = False) -> list[StepRow]:
    query = select(StepRow).where(StepRow.session_id == session_id).order_by(*IN_ORDER)
    return list(db.scalars(query if deleted_too else query.where(~StepRow.deleted)))


def description(row: StepRow) -> str:
    """The step's entry in `action_reprs`. A recorded step's follows from its label."""
    return row.descriptions["own"] if row.descriptions else str(PastAction(row.role, row.name, row.op, row.value))


def screenshot_of(read: Reader, row: StepRow) -> Screenshot | None:
    """Fresh or stale."""
    if not row.screenshot:
        return None
    return Screenshot(partial(_image, read, row.screenshot), Box.parse(row.screenshot_viewport or ""))


def as_step(read: Reader, row: StepRow, page: bytes) -> Step:
    screenshot = screenshot_of(read, row) if row.screenshot_state == "fresh" else None
    if row.target is not None:
        target = int(row.pointed or row.target)
        snapshot = Snapshot.model_validate_json(page)
        action = action_record(row.id, snapshot, target, row.op, row.value)
        action = relabelling.also_accepting(action, row.also)
        return Step(action, description(row), screenshot, assisted=row.feedback != "not_shown")
    action, absent = relabelling.with_operation(json.loads(page), row.op, row.value), row.descriptions or {}
    action = relabelling.also_accepting(relabelling.pointed(action, row.pointed) if row.pointed else action, row.also)
    return Step(action, description(row), screenshot, tuple(absent["before"]), tuple(absent["after"]))


@dataclass(frozen=True)
class StoredSteps:
    """A session's steps, each read and cleaned only when it is reached."""

    read: Reader
    session_id: str

    def __iter__(self) -> Iterator[Step]:
        with self.read() as db:
            for row in step_rows(db, self.session_id):
                yield as_step(self.read, row, blobs.get_document(db, row.page))


def _image(read: Reader, digest: str) -> bytes:
    with read() as db:
        return blobs.get_image(db, digest)

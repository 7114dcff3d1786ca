"""Stored sessions as Mind2Web tasks, and Mind2Web tasks as stored sessions."""

from __future__ import annotations

import json
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import partial
from itertools import zip_longest

from sqlalchemy import select
from sqlalchemy.orm import Session

from dualvcr_db import blobs
from dualvcr_db.tables import SessionRow, StepRow
from dualvcr_replay.errors import UserError
from dualvcr_replay.mind2web.recorded import action_record
from dualvcr_replay.mind2web.schema import Step, Task
from dualvcr_replay.sample.geometry import Box
from dualvcr_replay.sample.history import PastAction
from dualvcr_replay.sample.screenshot import Screenshot
from dualvcr_replay.sample.snapshot import Snapshot

Reader = Callable[[], AbstractContextManager[Session]]


def step_rows(db: Session, session_id: str) -> list[StepRow]:
    query = select(StepRow).where(StepRow.session_id == session_id).order_by(StepRow.at, StepRow.number)
    return list(db.scalars(query))


def description(row: StepRow) -> str:
    """The step's entry in `action_reprs`. A recorded step's follows from its label."""
    return row.descriptions["own"] if row.descriptions else str(PastAction(row.role, row.name, row.op, row.value))


@dataclass(frozen=True)
class StoredSteps:
    """A session's steps, each read and cleaned only when it is reached."""

    read: Reader
    session_id: str

    def __iter__(self) -> Iterator[Step]:
        with self.read() as db:
            for row in step_rows(db, self.session_id):
                yield self._step(row, blobs.get_document(db, row.page))

    def _step(self, row: StepRow, page: bytes) -> Step:
        screenshot = None
        if row.screenshot and row.screenshot_state == "fresh":
            screenshot = Screenshot(partial(self._image, row.screenshot), Box.parse(row.screenshot_viewport or ""))
        if row.target is not None:
            action = action_record(row.id, Snapshot.model_validate_json(page), row.target, row.op, row.value)
            return Step(action, description(row), screenshot)
        absent = row.descriptions or {}
        return Step(json.loads(page), description(row), screenshot, tuple(absent["before"]), tuple(absent["after"]))

    def _image(self, digest: str) -> bytes:
        with self.read() as db:
            return blobs.get_image(db, digest)


def as_task(read: Reader, session: SessionRow) -> Task:
    return Task(session.id, session.task, session.details, StoredSteps(read, session.id))


def is_same(stored: Task, other: Task) -> bool:
    return stored.header() == other.header() and all(
        ours and theirs and (ours.action, ours.descriptions()) == (theirs.action, theirs.descriptions())
        for ours, theirs in zip_longest(stored.steps, other.steps)
    )


def add(db: Session, task: Task) -> None:
    uids = [step.action["action_uid"] for step in task.steps]
    if len(set(uids)) < len(uids):
        raise UserError(f"task {task.id} has two steps with the same action_uid")
    now = time.time_ns() // 1_000_000
    session = SessionRow(id=task.id, task=task.instruction, details=dict(task.details), started_at=now)
    session.source, session.status = "imported", "finished"
    db.add(session)
    db.flush()
    db.add_all([_imported_step(db, task.id, step, now) for step in task.steps])
    db.flush()


def _imported_step(db: Session, session_id: str, step: Step, at: int) -> StepRow:
    picture = step.screenshot and step.screenshot.page_aligned()
    return StepRow(
        session_id=session_id,
        id=step.action["action_uid"],
        at=at,
        page=blobs.put_document(db, json.dumps(step.action, ensure_ascii=False)),
        screenshot=blobs.put_image(db, picture) if picture else None,
        screenshot_state="fresh" if picture else "missing",
        op=step.action["operation"].get("original_op", step.action["operation"]["op"]),
        value=step.action["operation"]["value"],
        descriptions={"before": step.absent_before, "own": step.description, "after": step.absent_after},
    )

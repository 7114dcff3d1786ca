"""Stored sessions as Mind2Web tasks, and Mind2Web tasks as stored sessions."""

from __future__ import annotations

import json
from itertools import zip_longest

from sqlalchemy.orm import Session

from dualvcr_db import blobs, flags
from dualvcr_db.steps import Reader, StoredSteps
from dualvcr_db.tables import SessionRow, StepRow, now
from dualvcr_replay.errors import UserError
from dualvcr_replay.mind2web.schema import Step, Task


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
    session = SessionRow(id=task.id, task=task.instruction, details=dict(task.details), started_at=now())
    session.source, session.status = "imported", "finished"
    db.add(session)
    db.flush()
    rows = [_imported_step(db, task.id, step, session.started_at) for step in task.steps]
    flags.mark_duplicates(rows)
    db.add_all(rows)
    db.flush()


def _imported_step(db: Session, session_id: str, step: Step, at: int) -> StepRow:
    picture = step.screenshot and step.screenshot.page_aligned()
    row = StepRow(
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
    flags.examine(row, step.action)
    return row

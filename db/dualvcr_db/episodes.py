"""Stored sessions as episodes, and imported episodes as stored sessions."""

from __future__ import annotations

from contextlib import nullcontext

from sqlalchemy.orm import Session

from dualvcr_db import blobs, flags
from dualvcr_db.steps import Reader, StoredSteps
from dualvcr_db.tables import SessionRow, StepRow, now
from dualvcr_replay.episode.capture import BrowserCapture
from dualvcr_replay.episode.episode import Episode, Step
from dualvcr_replay.errors import UserError
from dualvcr_replay.formats.mind2web.conversion import as_task


def as_episode(read: Reader, session: SessionRow) -> Episode:
    return Episode(session.id, session.task, session.details, StoredSteps(read, session.id))


def is_same(db: Session, session: SessionRow, other: Episode) -> bool:
    """Whether importing the episode would add nothing.

    They are compared as Mind2Web sees them, so that a recording is the same as its own export.
    """

    def content(episode: Episode) -> object:
        task = as_task(episode)
        return task.header(), [(step.action, step.descriptions()) for step in task.steps]

    return content(as_episode(lambda: nullcontext(db), session)) == content(other)


def add(db: Session, episode: Episode) -> None:
    ids = [step.id for step in episode.steps]
    if len(set(ids)) < len(ids):
        raise UserError(f"task {episode.id} has two steps with the same action_uid")
    session = SessionRow(
        id=episode.id,
        task=episode.task,
        details=dict(episode.details),
        source="imported",
        status="finished",
        started_at=now(),
    )
    db.add(session)
    db.flush()
    rows = [_imported_step(db, session, step) for step in episode.steps]
    flags.mark_duplicates(rows)
    db.add_all(rows)
    db.flush()


def _imported_step(db: Session, session: SessionRow, step: Step) -> StepRow:
    picture = step.screenshot and step.screenshot.page_aligned()
    row = StepRow(
        session_id=session.id,
        id=step.id,
        at=session.started_at,
        page=blobs.put_document(db, step.capture.to_json()),
        page_format=step.capture.FORMAT,
        screenshot=blobs.put_image(db, picture) if picture else None,
        screenshot_state="fresh" if picture else "missing",
        role=step.role,
        name=step.name,
        op=step.action.op,
        value=step.action.value,
        descriptions={"before": step.absent_before, "own": step.description, "after": step.absent_after},
    )
    if isinstance(step.capture, BrowserCapture):  # A Mind2Web action names its own targets.
        row.target = None if step.action.element is None else int(step.action.element)
        row.also = list(step.also_accepted)
    flags.examine(row, step.capture)
    return row

"""Stored sessions as episodes, and episodes as stored sessions."""

from __future__ import annotations

from contextlib import nullcontext
from functools import partial

from sqlalchemy.orm import Session

from dualvcr_db.schema import blobs
from dualvcr_db.schema.tables import SessionRow, StepRow, now
from dualvcr_db.sessions import archives, flags, masking
from dualvcr_db.sessions.steps import Reader, StoredSteps, captured_targets, set_outcome, step_rows
from dualvcr_replay.episode.archive import Archive
from dualvcr_replay.episode.capture import BrowserCapture
from dualvcr_replay.episode.episode import Episode, Step
from dualvcr_replay.errors import UserError
from dualvcr_replay.formats.episodes import described
from dualvcr_replay.formats.mind2web.capture import Mind2WebCapture
from dualvcr_replay.formats.mind2web.conversion import as_task
from dualvcr_replay.redaction.episodes import redact_episode


def as_episode(read: Reader, session: SessionRow) -> Episode:
    """Read a session as an episode. It is redacted again, since an earlier release stored what is masked today."""
    with read() as db:
        masks = tuple(masking.stored_rules(db, session.id))
        read_archive = partial(_archive, read, session.id) if archives.has_archive(db, session.id) else None
    steps = StoredSteps(read, session.id)
    return redact_episode(Episode(session.id, session.task, session.details, steps, session.blind, masks, read_archive))


def is_same(db: Session, session: SessionRow, other: Episode) -> bool:
    """Return whether importing the episode would add nothing to the stored session.

    One from a Mind2Web file is compared as Mind2Web sees it, so that a recording is the same as its own export.
    """
    is_whole = not all(isinstance(step.capture, Mind2WebCapture) for step in other.steps)

    def content(episode: Episode) -> object:
        if is_whole:
            return episode.task, episode.details, [(described(step), step.capture) for step in episode.steps]
        task = as_task(episode)
        return task.header(), [(step.action, step.descriptions()) for step in task.steps]

    return content(as_episode(lambda: nullcontext(db), session)) == content(other)


def add(db: Session, episode: Episode, source: str, status: str) -> None:
    """Store an episode as a new session. Raise UserError if two of its steps share an id."""
    ids = [step.id for step in episode.steps]
    if len(set(ids)) < len(ids):
        raise UserError(f"task {episode.id} has two steps with the same id (action_uid)")
    session = SessionRow(
        id=episode.id,
        task=episode.task,
        details=dict(episode.details),
        source=source,
        status=status,
        blind=episode.blind,
        started_at=now(),
    )
    db.add(session)
    db.flush()
    rows: list[StepRow] = []
    for step in episode.steps:
        rows.append(_imported_step(db, session, step, previous_at=rows[-1].at if rows else 0))
    flags.mark_duplicates(rows)
    db.add_all(rows)
    db.flush()
    if episode.read_archive:
        archives.put(db, session.id, episode.read_archive())


def delete(db: Session, session: SessionRow) -> None:
    """Delete a session with its steps and its archive, and the blobs that nothing else uses."""
    archives.remove(db, session.id)
    used = [digest for row in step_rows(db, session.id, deleted_too=True) for digest in (row.page, row.screenshot)]
    db.delete(session)
    db.flush()
    db.expunge_all()  # The database has deleted its steps.
    blobs.release(db, used)


def _archive(read: Reader, session_id: str) -> Archive:
    with read() as db:
        if archive := archives.load(db, session_id):
            return archive
    raise UserError(f"the archive of {session_id} has just been deleted; run the command again")


def _imported_step(db: Session, session: SessionRow, step: Step, previous_at: int) -> StepRow:
    action, screenshot, assistance = step.action, step.screenshot, step.assistance
    picture = screenshot and screenshot.read()
    row = StepRow(
        session_id=session.id,
        id=step.id,
        at=previous_at if step.at is None else step.at,
        is_timed=step.at is not None,
        page=blobs.put_document(db, step.capture.to_json()),
        page_format=step.capture.FORMAT,
        screenshot=blobs.put_image(db, picture) if picture else None,
        screenshot_state="fresh" if picture else "missing",
        screenshot_viewport=str(screenshot.viewport) if screenshot and screenshot.viewport else None,
        warnings=list(step.warnings),
        role=step.role,
        name=step.name,
        caption=step.caption,
        op=action.op,
        value=action.value,
        point=action.point and list(action.point),
        destination=action.destination,
        drop_point=action.drop_point and list(action.drop_point),
        distance=step.distance,
        message=step.message,
        modifiers=list(action.modifiers),
        button=action.button,
        click_count=action.click_count,
        feedback=assistance.feedback if assistance else "",
        model=assistance.model if assistance else None,
        suggestions=[suggestion.model_dump() for suggestion in assistance.suggestions] if assistance else [],
    )
    if step.wording is not None:
        row.descriptions = {"before": step.absent_before, "own": step.wording, "after": step.absent_after}
    set_outcome(row, step.outcome)
    _aim(row, step)
    flags.examine(row, step.capture)
    return row


def _aim(row: StepRow, step: Step) -> None:
    """Set the row's targets, apart from those that its capture names."""
    element = step.action.element
    if isinstance(step.capture, BrowserCapture) and element is not None:
        row.target = int(element)
    captured = captured_targets(row, step.capture)
    wanted = [] if element is None else [element, *step.also_accepted]
    if captured and wanted[: len(captured)] == captured:
        row.also = wanted[len(captured) :]
    else:
        row.pointed, row.also = element, list(step.also_accepted)

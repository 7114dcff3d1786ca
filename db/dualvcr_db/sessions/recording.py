"""Applying a recording's changes, each exactly once."""

from __future__ import annotations

from collections.abc import Sequence

from sqlalchemy import select
from sqlalchemy.orm import Session

from dualvcr_db.schema import blobs
from dualvcr_db.schema.tables import AssignmentRow, ClaimRow, ReceiptRow, SessionRow, StepRow
from dualvcr_db.sessions import flags, masking, outcomes, outputs, reruns
from dualvcr_db.sessions.authors import Member
from dualvcr_db.sessions.changes import (
    AddStep,
    Change,
    Finish,
    FollowWorkflow,
    RetractStep,
    ReviseStep,
    SetOutcome,
    Start,
)
from dualvcr_db.sessions.step_masking import OpenStep
from dualvcr_replay.dom.geometry import Box
from dualvcr_replay.episode.capture import BrowserCapture, Capture, MissingCapture
from dualvcr_replay.episode.episode import FOLLOWS, website_of
from dualvcr_replay.errors import UserError
from dualvcr_replay.redaction.redactor import Redactor
from dualvcr_replay.redaction.task_secrets import TaskSecret
from dualvcr_replay.sample.model import MASK


def apply(
    db: Session, change: Change, author: Member, secrets: Sequence[TaskSecret] = (), *, began_here: bool = False
) -> None:
    """Apply a change, redacted. `secrets` are those that the session's task gave."""
    if db.get(ReceiptRow, change.id):
        return
    session = db.scalar(select(SessionRow).where(SessionRow.id == change.session))
    if isinstance(change, Start):
        if session:
            raise UserError(f"the session {change.session} exists already")
        db.add(_new_session(db, change, author))
    elif (reason := why_missing(session, author, began_here=began_here)) or session is None:
        raise UserError(reason)
    else:
        _amend(db, session, change, masking.redactor_of(db, session.id, secrets))
        if not isinstance(change, Finish):
            session.version += 1
            reruns.forget(db, session.id)
            if session.verdict == "approved":  # The reviewer has not seen this.
                session.verdict = ""
    db.flush()
    db.add(ReceiptRow(id=change.id, session_id=change.session))


def why_missing(session: SessionRow | None, author: Member, *, began_here: bool) -> str:
    """Say why the author cannot go on recording into a session. Return an empty string if they can."""
    if session is None and began_here:
        return "this session has been deleted; press Reject, and start the task again"
    if session is None:
        return "this session was deleted or begun in another store; pair as you were paired then, or start again"
    if session.source != "recorded" or not author.may_open(session.annotator):
        return "this recording was begun in another store, or by another member; pair as you were paired then"
    return ""


def _amend(db: Session, session: SessionRow, change: Change, redactor: Redactor) -> None:
    match change:
        case AddStep():
            capture = BrowserCapture(change.snapshot) if change.snapshot else MissingCapture()
            added = OpenStep(_new_step(change, capture), capture, change.picture.image if change.picture else None)
            masking.add_step(db, session, added, redactor)
            outputs.add_outputs(session, change, redactor)
            if change.outcome:
                outcomes.store_outcome(db, session, added.row, change.outcome, redactor)
            if not session.details.get("website") and (website := website_of(added.capture.url)):
                session.details = session.details | {"website": website}
        case ReviseStep() if step := _step(db, change):
            # A value that a region has masked stays so.
            is_hidden = step.value == MASK and any(rule.anchors for rule in redactor.rules)
            step.value = MASK if is_hidden else redactor.typed(change.value, step.name or step.caption)
            if step.feedback == "accepted" and change.by_user:
                step.feedback = "edited"
            flags.mark_duplicates_around(db, step)
        case RetractStep() if step := _step(db, change):
            step.deleted = True
            flags.mark_duplicates_around(db, step)
            db.delete(step)
            db.flush()
            blobs.release(db, (step.page, step.screenshot))
        case SetOutcome() if step := _step(db, change):
            outcomes.store_outcome(db, session, step, change.outcome, redactor)
        case FollowWorkflow():
            session.details = session.details | {FOLLOWS: change.episode}
            session.task = redactor.task(change.task) if change.task else session.task
        case Finish():
            session.status = "rejected" if change.rejected else "finished"
            session.finished_at = change.at


def _step(db: Session, change: ReviseStep | RetractStep | SetOutcome) -> StepRow | None:
    """Return the step that a change names, or None if it has been undone in the meantime."""
    return db.scalar(select(StepRow).where(StepRow.session_id == change.session, StepRow.id == change.step))


def _new_session(db: Session, start: Start, author: Member) -> SessionRow:
    is_theirs = start.assignment and db.get(ClaimRow, (start.assignment, author.name))
    assignment = db.get(AssignmentRow, start.assignment) if is_theirs else None
    listed = {key: value for key, value in assignment.details.items() if value} if assignment else {}
    return SessionRow(
        id=start.session,
        task=Redactor.for_task(start.task).task(start.task),
        details={"website": start.website, "domain": "", "subdomain": "", **listed},
        annotator=author.name,
        assignment=assignment and assignment.number,
        source="recorded",
        status="recording",
        blind=start.blind,
        started_at=start.at,
    )


def _new_step(step: AddStep, capture: Capture) -> StepRow:
    picture = step.picture
    return StepRow(
        session_id=step.session,
        page_format=capture.FORMAT,
        also=[],
        screenshot_state="missing" if picture is None else "fresh" if picture.fresh else "stale",
        screenshot_viewport=picture and str(Box(*picture.viewport)),
        destination=None if step.destination is None else str(step.destination),
        **step.model_dump(
            mode="json", exclude={"type", "session", "snapshot", "picture", "destination", "outcome", "outputs"}
        ),
    )

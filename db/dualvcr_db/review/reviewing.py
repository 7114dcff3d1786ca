"""A session as its reviewer sees it, one step at a time."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from sqlalchemy import select
from sqlalchemy.orm import Session, defer

from dualvcr_db.review.editing import Editor
from dualvcr_db.review.edits import Edit, MaskRegion, MaskValue
from dualvcr_db.review.region_preview import RegionPreview, preview_region
from dualvcr_db.schema.database import Database
from dualvcr_db.schema.tables import EditRow, SessionRow, StepRow
from dualvcr_db.sessions import episodes, masking, steps
from dualvcr_db.sessions.authors import Member
from dualvcr_replay.episode.cases import Case, case
from dualvcr_replay.errors import UserError
from dualvcr_replay.sample.screenshot import Screenshot

_NEARBY_STEPS = 25
_LATEST_EDITS = 200


class NotFoundError(UserError):
    """There is no such session or step. Another annotator's session raises this too, to hide that it exists."""


class ConflictError(UserError):
    """The session has changed since the edit's author saw it."""


@dataclass(frozen=True)
class Visit:
    """What the review page shows of a session at one step. Positions count from 1, and include deleted steps."""

    session: SessionRow
    positions: dict[str, int]
    """The position of every step, by its id."""
    position: int
    nearby: dict[int, StepRow]
    edits: Sequence[EditRow]
    """The session's latest edits, newest first."""

    @property
    def step(self) -> StepRow | None:
        """Return the step at the visited position, or None if the session has no steps."""
        return self.nearby.get(self.position)

    def latest_edit_of(self, author: Member) -> EditRow | None:
        """Return the edit that the author means by "undo". It may be a mask, which is then refused."""
        own = (edit for edit in self.edits if edit.author == author.name)
        return next((edit for edit in own if edit.can_be_undone or edit.is_mask), None)


class StepLink(NamedTuple):
    """Where a step stands in review."""

    number: int
    position: int
    task: str
    step: StepRow


@dataclass(frozen=True)
class Review:
    """The part of the store that the review pages read and edit."""

    database: Database

    def visit(self, reader: Member, number: int, position: int) -> Visit:
        """Load a session with the steps around this position and its latest edits."""
        with self.database.transaction() as db:
            session = _session(db, reader, number)
            own = StepRow.session_id == session.id
            ids = db.scalars(select(StepRow.id).where(own).order_by(*steps.IN_ORDER))
            positions = {id_: ordinal for ordinal, id_ in enumerate(ids, start=1)}
            if not 1 <= position <= max(len(positions), 1):
                raise NotFoundError(f"This session has no step {position}.")
            near = list(positions)[max(position - _NEARBY_STEPS - 1, 0) : position + _NEARBY_STEPS]
            rows = db.scalars(select(StepRow).where(own, StepRow.id.in_(near)).order_by(*steps.IN_ORDER))
            nearby = {positions[row.id]: row for row in rows}
            log = select(EditRow).where(EditRow.session_id == session.id).order_by(EditRow.number.desc())
            return Visit(session, positions, position, nearby, db.scalars(log.limit(_LATEST_EDITS)).all())

    def case(self, session: SessionRow, row: StepRow, *, with_history: bool = False) -> Case:
        """Return a step as a replay would score it. Its history is empty unless `with_history` is set."""
        read = self.database.transaction
        with read() as db:
            step = steps.as_step(read, row, steps.capture_of(db, row))
            rows = steps.step_rows(db, session.id) if with_history else []
        history = steps.history(earlier for earlier in rows if (earlier.at, earlier.number) < (row.at, row.number))
        return case(episodes.as_episode(read, session), step, history, "all")

    def screenshot(self, row: StepRow) -> Screenshot | None:
        """Return the step's screenshot, fresh or stale, or None if it has none."""
        return steps.screenshot_of(self.database.transaction, row)

    def preview_mask(self, reader: Member, number: int, secret: str) -> masking.Preview:
        """Return what masking this text would hide, without changing anything."""
        with self.database.transaction() as db:
            return masking.preview(db, _session(db, reader, number), secret)

    def preview_region(self, reader: Member, number: int, edit: MaskRegion) -> RegionPreview:
        """Return what masking this region would hide, without changing anything."""
        with self.database.transaction() as db:
            return preview_region(db, _session(db, reader, number), edit, reader)

    def links(self, session_ids: Iterable[str]) -> dict[tuple[str, str], StepLink]:
        """Return where review shows each step of these sessions, by session id and step id."""
        links = {}
        query = select(StepRow, SessionRow.number, SessionRow.task).join(SessionRow).options(defer(StepRow.suggestions))
        with self.database.transaction() as db:
            for session_id in set(session_ids):
                rows = db.execute(query.where(SessionRow.id == session_id).order_by(*steps.IN_ORDER))
                for position, (row, number, task) in enumerate(rows, start=1):
                    links[session_id, row.id] = StepLink(number, position, task, row)
        return links

    def masked_since(self, time: int) -> set[str]:
        """Return the ids of the sessions that were given a mask at or after this time."""
        query = select(EditRow.session_id).where(EditRow.kind.startswith("mask"), EditRow.at >= time)
        with self.database.transaction() as db:
            return set(db.scalars(query))

    def edit(self, author: Member, number: int, version: int, edit: Edit) -> None:
        """Apply an edit and commit it.

        `version` is the session's version as the author saw it; raise ConflictError if the session has changed since.
        """
        with self.database.transaction(writes=True) as db:
            session = _session(db, author, number)
            if session.version != version:
                raise ConflictError(
                    "Someone changed this session while you had it open, so your edit was not saved. "
                    "Here it is as it stands now."
                )
            if session.verdict == "approved" and not author.is_reviewer:
                raise UserError("This session is approved, so only a reviewer can change it.")
            Editor(db, session, author).apply(edit)
        if isinstance(edit, MaskValue | MaskRegion):
            self.database.erase_deleted()


def _session(db: Session, reader: Member, number: int) -> SessionRow:
    if (session := db.get(SessionRow, number)) and reader.may_open(session.annotator):
        return session
    raise NotFoundError("There is no such session.")

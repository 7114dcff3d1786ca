"""The sessions that count, as outlines, for a reader that keeps them and asks only what has changed."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import func, select
from sqlalchemy.orm import defer

from dualvcr_db.schema.database import Database
from dualvcr_db.schema.tables import SessionRow, StepRow
from dualvcr_db.sessions import steps
from dualvcr_db.sessions.eligibility import IS_GENERATED, is_eligible
from dualvcr_replay.episode.capture import BrowserCapture
from dualvcr_replay.episode.episode import FOLLOWS, Step
from dualvcr_replay.episode.outline import Outline, StepOutline

Revision = tuple[int, int]
"""A value that changes with every edit of a session, and if another session is stored under the same id."""

_SESSIONS_AT_ONCE = 500


@dataclass(frozen=True)
class Outlines:
    """The part of the store that memory reads. Generated sessions only repeat their source, and are left out."""

    database: Database

    def checksum(self) -> tuple[int, ...]:
        """Return a value that changes whenever `revisions` does, and is quicker to compute."""
        sums = map(func.sum, (SessionRow.number, SessionRow.version, SessionRow.started_at))
        with self.database.transaction() as db:
            return tuple(
                db.execute(select(func.count(), *sums).where(is_eligible(with_empty=True), ~IS_GENERATED)).one()
            )

    def revisions(self, among: Sequence[str] | None = None) -> dict[str, Revision]:
        """Return each session's revision by its id, oldest first."""
        query = select(SessionRow.id, SessionRow.version, SessionRow.started_at).where(is_eligible(), ~IS_GENERATED)
        if among is not None:
            query = query.where(SessionRow.id.in_(among))
        with self.database.transaction() as db:
            return {id_: (version, at) for id_, version, at in db.execute(query.order_by(SessionRow.number))}

    def read(self, session_ids: Sequence[str]) -> list[Outline]:
        """Load the outlines of these sessions, without reading any page."""
        starts = range(0, len(session_ids), _SESSIONS_AT_ONCE)
        return [outline for start in starts for outline in self._read(session_ids[start : start + _SESSIONS_AT_ONCE])]

    def step(self, session_id: str, step_id: str) -> Step | None:
        """Load a step and its snapshot. Return None if it was deleted."""
        with self.database.transaction() as db:
            row = db.scalar(select(StepRow).where(StepRow.session_id == session_id, StepRow.id == step_id))
            return steps.as_step(self.database.transaction, row, steps.capture_of(db, row)) if row else None

    def _read(self, session_ids: Sequence[str]) -> list[Outline]:
        rows = select(StepRow).where(StepRow.session_id.in_(session_ids), ~StepRow.deleted).order_by(*steps.IN_ORDER)
        sessions = select(SessionRow).where(SessionRow.id.in_(session_ids))
        by_session, with_snapshots = defaultdict(list), set[str]()
        with self.database.transaction() as db:
            for row in db.scalars(rows.options(defer(StepRow.suggestions))):
                outline = StepOutline(row.id, steps.past_action(row), steps.is_mind2web_step(row))
                by_session[row.session_id].append(outline)
                if row.page_format == BrowserCapture.FORMAT:
                    with_snapshots.add(row.session_id)
            return [
                Outline(
                    row.id,
                    row.task,
                    tuple(by_session[row.id]),
                    row.annotator,
                    follows=str(row.details.get(FOLLOWS, "")),
                    has_snapshots=row.id in with_snapshots,
                )
                for row in db.scalars(sessions)
            ]

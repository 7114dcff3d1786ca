"""How each session's latest rerun went."""

from __future__ import annotations

import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from dualvcr_db.schema.database import Database
from dualvcr_db.schema.tables import RerunRow, SessionRow, now
from dualvcr_replay.errors import UserError


class Rerun(NamedTuple):
    """The outcome of rerunning one session."""

    state: Literal["passed", "failed", "not started"]
    healed_steps: int
    reason: str
    address: str


@dataclass(frozen=True)
class Reruns:
    """The part of the store that keeps each session's latest rerun."""

    database: Database

    def versions(self, session_ids: Iterable[str]) -> dict[str, int]:
        """Return the sessions' revisions by id.

        Call this before reading the sessions themselves. It raises UserError for one that is not there.
        """
        with self.database.transaction() as db:
            known = {row.id: row.revision for row in db.execute(select(SessionRow.id, SessionRow.revision))}
        try:
            return {session_id: known[session_id] for session_id in session_ids}
        except KeyError as error:
            raise UserError(f"there is no session {error.args[0]}; `dualvcr sessions` lists them") from None

    def keep(self, session_id: str, version: int, rerun: Rerun, report: str | None) -> None:
        """Store a rerun and its report as the session's latest.

        Nothing is kept if the session has changed meanwhile: the report could show what has been masked since.
        """
        texts = {name: getattr(rerun, name).replace("\0", "") for name in ("reason", "address")}
        packed = zlib.compress(report.encode(), 1) if report else None
        with self.database.transaction(writes=True) as db:
            if db.scalar(select(SessionRow.revision).where(SessionRow.id == session_id)) == version:
                db.merge(RerunRow(session_id=session_id, at=now(), report=packed, **rerun._asdict() | texts))

    def latest(self, session_id: str) -> RerunRow | None:
        """Return the session's latest rerun, or None if it has none."""
        with self.database.transaction() as db:
            return db.get(RerunRow, session_id)

    def ended_since(self, time: int) -> set[str]:
        """Return the ids of the sessions whose latest rerun ended at or after this time."""
        with self.database.transaction() as db:
            return set(db.scalars(select(RerunRow.session_id).where(RerunRow.at >= time)))

    def report(self, session_number: int) -> str | None:
        """Return the HTML report of the session's latest rerun, or None if there is none."""
        query = select(RerunRow.report).join(SessionRow).where(SessionRow.number == session_number)
        with self.database.transaction() as db:
            packed = db.scalar(query)
        return zlib.decompress(packed).decode() if packed else None


def forget(db: Session, session_id: str) -> None:
    """Delete the latest rerun of a session whose steps or words have changed."""
    db.execute(delete(RerunRow).where(RerunRow.session_id == session_id))

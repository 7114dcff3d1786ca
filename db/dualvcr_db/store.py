"""The one way into the database."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from sqlalchemy import delete, func, select
from sqlalchemy.exc import DBAPIError
from sqlalchemy.orm import Session

from dualvcr_db import blobs, recording, tasks
from dualvcr_db.changes import Change
from dualvcr_db.database import WRITES, display_name, open_database, run_pragma
from dualvcr_db.tables import EventRow, SessionRow, StepRow
from dualvcr_replay.errors import UserError, first_line
from dualvcr_replay.mind2web.schema import Task


class StorageError(UserError):
    """The database is full, locked or out of reach. Nothing was written, and trying again may work."""


@dataclass(frozen=True)
class SessionSummary:
    id: str
    task: str
    website: str
    source: str
    status: str
    steps: int

    @property
    def is_exported(self) -> bool:
        return self.status != "rejected" and (self.steps > 0 or self.source == "imported")


class Store:
    """Safe to share between threads. Each method is one transaction."""

    def __init__(self, location: str | Path, *, create: bool = True) -> None:
        self._engine = open_database(location, create=create)
        self.name = display_name(self._engine.url)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._engine.dispose()

    def apply(self, change: Change) -> None:
        """Commit a recording's change. Applying it again does nothing."""
        with self._transaction(writes=True) as db:
            recording.apply(db, change)

    def context(self, session_id: str) -> tuple[str, tuple[str, ...]]:
        """A session's task and history, as a model needs them for the next step."""
        with self._transaction() as db:
            return _session(db, session_id).task, tuple(map(tasks.description, tasks.step_rows(db, session_id)))

    def sessions(self) -> list[SessionSummary]:
        steps = select(func.count()).where(StepRow.session_id == SessionRow.id).scalar_subquery()
        with self._transaction() as db:
            return [
                SessionSummary(row.id, row.task, row.details.get("website", ""), row.source, row.status, count)
                for row, count in db.execute(select(SessionRow, steps).order_by(SessionRow.number))
            ]

    def task(self, session_id: str) -> Task:
        with self._transaction() as db:
            return tasks.as_task(self._transaction, _session(db, session_id))

    def tasks(self) -> Iterator[Task]:
        """Every session that is not rejected, oldest first, except recordings with no step."""
        return (self.task(session.id) for session in self.sessions() if session.is_exported)

    def event_counts(self) -> Counter[str]:
        """How often sessions that are not rejected did something that has no Mind2Web operation."""
        query = select(EventRow.kind, func.count()).join(SessionRow).where(SessionRow.status != "rejected")
        with self._transaction() as db:
            return Counter(dict(db.execute(query.group_by(EventRow.kind)).all()))

    def import_tasks(self, incoming: Iterable[Task]) -> tuple[int, int]:
        """Store all of the tasks or none. Gives how many were new, and how many were there already."""
        added = known = 0
        with self._transaction(writes=True) as db:
            for task in incoming:
                stored = db.scalar(select(SessionRow).where(SessionRow.id == task.id))
                if stored is None:
                    tasks.add(db, task)
                    added += 1
                elif tasks.is_same(tasks.as_task(lambda: nullcontext(db), stored), task):
                    known += 1
                else:
                    raise UserError(f"a different task with the id {task.id} came first; delete it or change the id")
        return added, known

    def delete(self, session_ids: Iterable[str]) -> None:
        """Remove sessions for good. SQLite overwrites the space that they took, and empties its log."""
        with self._transaction(writes=True) as db:
            for session in [_session(db, session_id) for session_id in session_ids]:
                used = [digest for row in tasks.step_rows(db, session.id) for digest in (row.page, row.screenshot)]
                db.execute(delete(SessionRow).where(SessionRow.id == session.id))
                blobs.release(db, used)
        run_pragma(self._engine, "wal_checkpoint(TRUNCATE)")

    @contextmanager
    def _transaction(self, *, writes: bool = False) -> Iterator[Session]:
        try:
            with Session(self._engine.execution_options(**{WRITES: writes})) as db, db.begin():
                yield db
        except DBAPIError as error:
            raise StorageError(f"{self.name}: {first_line(error.orig or error)}") from error


def _session(db: Session, session_id: str) -> SessionRow:
    if session := db.scalar(select(SessionRow).where(SessionRow.id == session_id)):
        return session
    raise UserError(f"there is no session {session_id}; `dualvcr sessions` lists them")

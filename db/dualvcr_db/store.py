"""The one way into the database."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from operator import attrgetter
from pathlib import Path
from typing import Self

from sqlalchemy import false, select, update
from sqlalchemy.orm import Session

from dualvcr_db.review.reviewing import Review
from dualvcr_db.schema.database import Database
from dualvcr_db.schema.tables import ArchiveRow, SessionRow, StepRow
from dualvcr_db.sessions import episodes, flags, generated, importing, listing, masking, recording, steps
from dualvcr_db.sessions.authors import OWNER, Member
from dualvcr_db.sessions.changes import Change, Finish, RetractStep, Start
from dualvcr_db.sessions.eligibility import Census
from dualvcr_db.sessions.listing import EVERY_SESSION, Selection, SessionSummary
from dualvcr_db.sessions.outlines import Outlines
from dualvcr_db.sessions.reruns import Reruns
from dualvcr_db.team import agreement, progress
from dualvcr_db.team.assignments import Assignments
from dualvcr_db.team.members import Members
from dualvcr_replay.episode.archive import Archive
from dualvcr_replay.episode.capture import MissingCapture
from dualvcr_replay.episode.cases import History
from dualvcr_replay.episode.episode import Episode, Step
from dualvcr_replay.errors import UserError
from dualvcr_replay.redaction.episodes import redact_episode
from dualvcr_replay.redaction.redactor import Redactor
from dualvcr_replay.redaction.task_secrets import TaskSecret
from dualvcr_replay.sample.model import Actions


class Store:
    """The sessions, reviews and team of one database. It is safe to share between threads."""

    def __init__(self, location: str | Path, *, create: bool = True) -> None:
        self._database = database = Database(location, create=create)
        self._transaction = database.transaction
        self.name, self.url = database.name, database.engine.url
        self.members, self.assignments, self.review = Members(database), Assignments(database), Review(database)
        self.outlines, self.reruns = Outlines(database), Reruns(database)
        self.started: set[str] = set()
        """The recordings that began through this object. Other processes may write to the same database."""
        self._task_secrets: dict[str, Sequence[TaskSecret]] = {}
        """For each recording under way, the secrets that its client left in the task. They are never written."""
        self._examine_migrated_steps()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._database.close()

    def apply(self, change: Change, author: Member = OWNER) -> None:
        """Commit a change from a recording. Applying it again does nothing."""
        with self._transaction(writes=True) as db:
            secrets = self._task_secrets.get(change.session, ())
            recording.apply(db, change, author, secrets, began_here=change.session in self.started)
            # The beginnings of a masked phrase pass through the store while it is being typed.
            is_masked = isinstance(change, Finish) and bool(masking.stored_rules(db, change.session))
        if is_masked or (isinstance(change, RetractStep) and change.erase):
            self._database.erase_deleted()
        if isinstance(change, Start):
            self.started.add(change.session)
            self._task_secrets.setdefault(change.session, Redactor.for_task(change.task).secrets)
        elif isinstance(change, Finish):
            self._task_secrets.pop(change.session, None)

    def redactor(self, session_id: str) -> Redactor:
        """Return what redacts a session's steps, for pages of it that are not stored."""
        with self._transaction() as db:
            return masking.redactor_of(db, session_id, self._task_secrets.get(session_id, ()))

    def why_missing(self, session_id: str, author: Member) -> str:
        """Say why the author's changes to a session would be refused. Return an empty string if they would not."""
        with self._transaction() as db:
            session = db.scalar(select(SessionRow).where(SessionRow.id == session_id))
            return recording.why_missing(session, author, began_here=session_id in self.started)

    def context(self, session_id: str, reader: Member = OWNER) -> tuple[str, History]:
        """Return a session's task and history, as a model needs them for the next step."""
        with self._transaction() as db:
            task = _session(db, session_id, reader).task
            return task, steps.history(steps.step_rows(db, session_id))

    def steps_without_pages(self, session_id: str, reader: Member = OWNER) -> list[Step]:
        """Return a session's steps with their outcomes, without reading any page."""
        with self._transaction() as db:
            rows = steps.step_rows(db, _session(db, session_id, reader).id)
            return [steps.as_step(self._transaction, row, MissingCapture()) for row in rows]

    def sessions(self, selection: Selection = EVERY_SESSION, newest: range | None = None) -> list[SessionSummary]:
        """List the selected sessions, oldest first. With `newest`, list only that slice of them, newest first."""
        with self._transaction() as db:
            return listing.summaries(db, selection, newest)

    def session_ids(self) -> set[str]:
        """Return the ids of all sessions, whatever their state."""
        with self._transaction() as db:
            return set(db.scalars(select(SessionRow.id)))

    def count(self, selection: Selection) -> int:
        """Count the selected sessions, also those that exports leave out."""
        with self._transaction() as db:
            return listing.count(db, selection)

    def census(self, selection: Selection = EVERY_SESSION) -> Census:
        """Return which of the selected sessions count, and why the others do not."""
        sessions = self.sessions(selection)
        revisions = {session.id: session.revision for session in sessions if not session.exclusion}
        return Census(revisions, Counter(session.exclusion for session in sessions if session.exclusion))

    def count_steps(self, selection: Selection, actions: Actions = "mind2web") -> int:
        """Count the steps of `episodes` that a replay scores."""
        counts = self.step_counts(selection)
        return counts.with_page if actions == "all" else counts.in_mind2web

    def step_counts(self, selection: Selection) -> steps.StepCounts:
        """Count the steps of `episodes`, without reading their pages."""
        ids = self.census(selection).revisions
        with self._transaction() as db:
            return steps.counts(db, ids)

    def episode(self, session_id: str) -> Episode:
        """Read one session as an episode, whatever its state. Raise UserError if there is none with this id."""
        with self._transaction() as db:
            return episodes.as_episode(self._transaction, _session(db, session_id))

    def episodes(self, selection: Selection = EVERY_SESSION) -> Iterator[Episode]:
        """Read the selected sessions that count, oldest first. One that is still under way is marked as such."""
        for session in filter(attrgetter("is_exported"), self.sessions(selection)):
            with self._transaction() as db:  # It may have been deleted since it was listed.
                row = db.scalar(select(SessionRow).where(SessionRow.id == session.id))
            if row:
                episode = episodes.as_episode(self._transaction, row)
                yield episode.marked(unfinished=True) if session.status == "recording" else episode

    def progress(self) -> progress.Progress:
        """Return the team's progress, and how far its members agree."""
        agreement.add_row_keys(self._database)
        with self._transaction() as db:
            return progress.progress(db)

    def import_episodes(self, incoming: Iterable[Episode]) -> tuple[int, int]:
        """Store all of the episodes or none. Return how many were new, and how many were there already."""
        return importing.import_episodes(self._database, map(redact_episode, incoming))

    def add_run(self, episode: Episode) -> None:
        """Store what a model did by itself. It is left out of memory and exports until it is approved."""
        with self._transaction(writes=True) as db:
            episodes.add(db, redact_episode(episode), "run", "finished")

    def add_rerun(self, source_id: str, task: str, rerun_steps: Sequence[Step]) -> str:
        """Store a verified rerun of a session as a generated one, and return its id."""
        with self._transaction(writes=True) as db:
            return generated.add(db, _session(db, source_id), task, rerun_steps)

    def add_archive(self, session_id: str, archive: Archive) -> None:
        """Keep a redacted archive in the place of the session's earlier one. Raise UserError if a mask forbids it."""
        with self._transaction(writes=True) as db:
            masking.add_archive(db, _session(db, session_id), archive)

    def archived_ids(self) -> set[str]:
        """Return the ids of the sessions that have an archive."""
        with self._transaction() as db:
            return set(db.scalars(select(ArchiveRow.session_id)))

    def try_writing(self) -> None:
        """Check that the store can be written, without changing it. Raise StorageError if it cannot."""
        with self._transaction(writes=True) as db:
            db.execute(update(SessionRow).where(false()).values(version=0))

    def delete(self, session_ids: Iterable[str]) -> None:
        """Remove sessions for good."""
        with self._transaction(writes=True) as db:
            for session_id in session_ids:
                episodes.delete(db, _session(db, session_id))
        self._database.erase_deleted()

    def _examine_migrated_steps(self) -> None:
        unexamined = select(StepRow).where(StepRow.flags.is_(None)).limit(100)
        with self._transaction() as db:
            remain = db.scalar(unexamined) is not None
        while remain:
            with self._transaction(writes=True) as db:
                rows = db.scalars(unexamined).all()
                for row in rows:
                    flags.examine_stored(db, row)
            remain = bool(rows)


def _session(db: Session, session_id: str, reader: Member = OWNER) -> SessionRow:
    session = db.scalar(select(SessionRow).where(SessionRow.id == session_id))
    if session and reader.may_open(session.annotator):
        return session
    raise UserError(f"there is no session {session_id}; `dualvcr sessions` lists them")

"""Storing imported episodes: all of them or none, while others go on writing."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress

from sqlalchemy import exists, select, update
from sqlalchemy.orm import Session

from dualvcr_db.schema.database import Database
from dualvcr_db.schema.tables import IMPORTING, EditRow, SessionRow
from dualvcr_db.sessions import archives, episodes, masking
from dualvcr_replay.episode.episode import Episode
from dualvcr_replay.errors import UserError


def import_episodes(database: Database, incoming: Iterable[Episode]) -> tuple[int, int]:
    """Store the episodes, and return how many were new and how many were there already.

    Each is written by itself and stays hidden, so that no write holds the store for long. One last write shows them
    all. What a killed import has left hidden is taken over by the next one.
    """
    hidden: dict[str, str] = {}
    known = 0
    try:
        for episode in incoming:
            with database.transaction(writes=True) as db:
                is_new = _add(db, episode.marked(unfinished=False), is_ours=episode.id in hidden)
            if is_new:
                hidden[episode.id] = "recording" if episode.is_unfinished else "finished"
            else:
                known += 1
        with database.transaction(writes=True) as db:
            for id_, status in hidden.items():
                if not db.scalar(
                    update(SessionRow).where(SessionRow.id == id_).values(status=status).returning(SessionRow.id)
                ):
                    raise UserError(f"the task {id_} was deleted during the import; import it again")
    except BaseException:
        for id_ in hidden:
            with database.transaction(writes=True) as db:
                if session := db.scalar(select(SessionRow).where(SessionRow.id == id_, SessionRow.status == IMPORTING)):
                    episodes.delete(db, session)
        raise
    return len(hidden), known


def _add(db: Session, episode: Episode, *, is_ours: bool) -> bool:
    stored = db.scalar(select(SessionRow).where(SessionRow.id == episode.id))
    if stored and stored.status == IMPORTING and not is_ours:
        episodes.delete(db, stored)
    elif stored and (_was_reviewed(db, stored) or episodes.is_same(db, stored, episode)):
        if episode.read_archive and not archives.has_archive(db, stored.id):
            with suppress(UserError):  # A masked region forbids it.
                masking.add_archive(db, stored, episode.read_archive())
        return False
    elif stored:
        raise UserError(f"a different task with the id {episode.id} came first; delete it or change the id")
    episodes.add(db, episode, "imported", IMPORTING)
    return True


def _was_reviewed(db: Session, session: SessionRow) -> bool:
    return bool(db.scalar(select(exists().where(EditRow.session_id == session.id))))

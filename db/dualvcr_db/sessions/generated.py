"""Sessions that `rerun --record` has generated from a demonstration, which is their source."""

from __future__ import annotations

from collections.abc import Sequence

from sqlalchemy import select
from sqlalchemy.orm import Session

from dualvcr_db.schema.tables import SessionRow
from dualvcr_db.sessions import episodes, masking
from dualvcr_replay.episode.episode import GENERATED_FROM, GENERATED_MARK, Episode, Step, generated_id, source_id
from dualvcr_replay.redaction.episodes import redact_episode

_INHERITED_DETAILS = ("website", "domain", "subdomain")


def add(db: Session, source: SessionRow, task: str, steps: Sequence[Step]) -> str:
    """Store a rerun's steps as a new session with its source's masks, and return its id."""
    details = {key: source.details[key] for key in _INHERITED_DETAILS if key in source.details}
    episode = Episode(generated_id(source.id), task, details | {GENERATED_FROM: source_id(source.id)}, steps)
    episodes.add(db, redact_episode(episode), "generated", "finished")
    if rules := masking.stored_rules(db, source.id):  # Some may be newer than the run.
        masking.inherit(db, db.scalars(select(SessionRow).where(SessionRow.id == episode.id)).one(), rules)
    return episode.id


def offspring_of(db: Session, source: SessionRow) -> list[SessionRow]:
    """Return the sessions that were generated from this one."""
    is_offspring = SessionRow.id.startswith(source.id + GENERATED_MARK, autoescape=True)
    return list(db.scalars(select(SessionRow).where(is_offspring)))

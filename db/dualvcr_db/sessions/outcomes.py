"""Storing what followed a step, and keeping it in line with its session's masks."""

from __future__ import annotations

from collections.abc import Collection

from sqlalchemy import select
from sqlalchemy.orm import Session

from dualvcr_db.schema.tables import SessionRow, StepRow
from dualvcr_db.sessions.steps import outcome_of, set_outcome, step_rows
from dualvcr_replay.episode.outcome import Outcome
from dualvcr_replay.redaction.outcomes import limit_words, map_announcements, map_outcome, vocabulary_of
from dualvcr_replay.redaction.redactor import Redactor
from dualvcr_replay.redaction.rules import is_maskable
from dualvcr_replay.sample.masks import ValueMask, masked_text
from dualvcr_replay.sample.model import MASK


def store_outcome(db: Session, session: SessionRow, row: StepRow, outcome: Outcome, redactor: Redactor) -> None:
    """Redact an outcome that has arrived, and put it in the place of the step's present one."""
    if outcome.requests:
        keeps_digests = not (redactor.rules or redactor.secrets)
        outcome = limit_words(outcome, _vocabulary(db, session), keeps_digests=keeps_digests)
    if any(rule.anchors and not rule.is_for_reruns_only for rule in redactor.rules):
        # Nothing tells whether an announcement stood in the masked region.
        outcome = map_announcements(outcome, lambda _: MASK)
    set_outcome(row, map_outcome(outcome, redactor.text))


def apply_mask(db: Session, session: SessionRow, hidden_texts: Collection[str] = ()) -> None:
    """Take out of a session's outcomes what a mask has just taken out of its task, steps and pages.

    `hidden_texts` are those that a region covered. An announcement may repeat them, from any step.
    """
    vocabulary = _vocabulary(db, session)
    masks = [ValueMask(text) for text in sorted(filter(is_maskable, hidden_texts), key=len, reverse=True)]

    def masked(text: str) -> str:
        return MASK if text in hidden_texts else masked_text(text, masks)

    for row in step_rows(db, session.id, deleted_too=True):
        if outcome := outcome_of(row):
            set_outcome(row, limit_words(map_announcements(outcome, masked), vocabulary, keeps_digests=False))


def _vocabulary(db: Session, session: SessionRow) -> set[str]:
    labels = db.execute(select(StepRow.value, StepRow.name).where(StepRow.session_id == session.id))
    return vocabulary_of([session.task, *(text for label in labels for text in label)])

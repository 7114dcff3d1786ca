"""Which sessions count. Export, replay, training, data sets, memory, reruns and a team's progress all ask here."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from typing import Literal

from sqlalchemy import ColumnElement, case, exists
from sqlalchemy.orm import aliased

from dualvcr_db.schema.tables import IMPORTING, SessionRow, StepRow
from dualvcr_replay.episode.capture import MissingCapture
from dualvcr_replay.episode.episode import GENERATED_MARK
from dualvcr_replay.episode.operations import DONE

Exclusion = Literal["rejected session", "unapproved run", "unfinished recording", "empty session"]

STATE = case((SessionRow.verdict != "", SessionRow.verdict), else_=SessionRow.status)
"""`recording`, `finished`, `approved` or `rejected`. A reviewer's verdict overrules the recorder's."""

IS_WORK = (
    ~StepRow.deleted & (StepRow.page_format != MissingCapture.FORMAT) & ((StepRow.op != DONE) | (StepRow.value != ""))
)
"""The steps that make a recording worth keeping. An ending with no answer does not, nor an action with no page."""

_HAS_WORK = exists().where(StepRow.session_id == SessionRow.id, IS_WORK).correlate(SessionRow)

IS_GENERATED = SessionRow.id.contains(GENERATED_MARK)

_SOURCE = aliased(SessionRow)
_HAS_REJECTED_SOURCE = (
    exists().where(_SOURCE.verdict == "rejected", SessionRow.id.startswith(_SOURCE.id + GENERATED_MARK))
).correlate(SessionRow)

_BY_STATE: dict[Exclusion, ColumnElement[bool]] = {
    "rejected session": (STATE == "rejected") | (IS_GENERATED & (STATE != "approved") & _HAS_REJECTED_SOURCE),
    "unapproved run": (SessionRow.source == "run") & (SessionRow.verdict != "approved"),
    "unfinished recording": STATE == "recording",
}


@dataclass(frozen=True)
class Census:
    """The sessions that count among those of a selection, and how many do not."""

    revisions: dict[str, int]
    """The revision of each session that counts, by its id, oldest first."""
    left_out: Counter[str]
    """The number of the other sessions, by `Exclusion`."""


def exclusion(*, with_unfinished: bool = False, with_empty: bool = False) -> ColumnElement[str]:
    """Build the SQL for why a session is left out. It is empty for one that counts."""
    reasons = dict(_BY_STATE)
    if with_unfinished:
        del reasons["unfinished recording"]
    if not with_empty:
        # An imported task may have no step, and must still come out as it went in.
        reasons["empty session"] = (SessionRow.source != "imported") & ~_HAS_WORK
    return case(*((applies, reason) for reason, applies in reasons.items()), else_="")


def is_eligible(*, with_empty: bool = False) -> ColumnElement[bool]:
    """Build the SQL for whether a session counts. With `with_empty`, it reads no steps."""
    return (SessionRow.status != IMPORTING) & (exclusion(with_empty=with_empty) == "")

"""Choosing sessions, and what a list says of each."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import starmap
from typing import Literal

from sqlalchemy import ColumnElement, ScalarSelect, Text, func, or_, select
from sqlalchemy.orm import Session

from dualvcr_db.schema.tables import IMPORTING, RerunRow, SessionRow, StepRow
from dualvcr_db.sessions.eligibility import IS_WORK, STATE, Exclusion, exclusion
from dualvcr_replay.episode.episode import GENERATED_MARK
from dualvcr_replay.redaction.task_secrets import redact_task
from dualvcr_replay.sample.phrase import TYPOGRAPHIC_VARIANTS

WEBSITE = SessionRow.details["website"].as_string()

_VARIANTS, _PLAIN = "".join(TYPOGRAPHIC_VARIANTS), "".join(TYPOGRAPHIC_VARIANTS.values())

_RERUN_STATE = select(RerunRow.state).where(RerunRow.session_id == SessionRow.id).scalar_subquery()


@dataclass(frozen=True)
class Selection:
    """A filter on sessions. A session must meet every condition that is set."""

    state: str = ""
    blind: bool = False
    flagged: bool = False
    websites: Sequence[str] = ()
    annotators: Sequence[str] = ()
    search: str = ""
    source: str = ""
    rerun: str = ""
    """The state of the latest rerun."""

    ids: Collection[str] | None = None
    unfinished: bool = False
    """Whether recordings that are still under way count too."""

    def words(self) -> str:
        """Describe the selection in words, for the provenance of a data set or a run."""
        return (
            "stored sessions"
            + " and unfinished ones" * self.unfinished
            + "".join(
                f", {name}" + ("" if value is True else f": {value if isinstance(value, str) else ' or '.join(value)}")
                for name, value in vars(self).items()
                if value and name not in ("unfinished", "ids")
            )
        )

    def conditions(self) -> Iterator[ColumnElement[bool]]:
        """Yield the SQL conditions of the selection, apart from `ids`."""
        yield SessionRow.status != IMPORTING
        if self.state:
            yield STATE.in_([self.state])
        if self.source:
            yield SessionRow.source == self.source
        if self.rerun:
            yield _RERUN_STATE.in_([self.rerun])
        if self.blind:
            yield SessionRow.blind.is_(True)
        if self.flagged:
            yield _count_steps(StepRow.flags != "") > 0
        if self.websites:
            yield func.lower(WEBSITE).in_([website.lower() for website in self.websites])
        if self.annotators:
            yield SessionRow.annotator.in_(self.annotators)
        for word in self.search.split():
            columns = SessionRow.task, WEBSITE, SessionRow.annotator, SessionRow.id
            plain = (func.translate(column, _VARIANTS, _PLAIN, type_=Text) for column in columns)
            wanted = word.translate(str.maketrans(_VARIANTS, _PLAIN))
            yield or_(*(column.icontains(wanted, autoescape=True) for column in plain))


EVERY_SESSION = Selection()


@dataclass(frozen=True)
class SessionSummary:
    """What a list of sessions shows of each."""

    number: int
    id: str
    task: str
    website: str
    annotator: str
    source: str
    status: str
    blind: bool
    started_at: int
    steps: int
    flagged_steps: int
    rerun: str | None
    version: int
    revision: int
    exclusion: Exclusion | Literal[""]

    @property
    def author(self) -> str:
        """Return who chose the session's actions: its annotator, "a model" or "a rerun"."""
        if GENERATED_MARK in self.id:
            return "a rerun"
        return "a model" if self.source == "run" else self.annotator

    @property
    def awaits_approval(self) -> bool:
        """Return whether it is a model's run that no reviewer has approved yet."""
        return self.exclusion == "unapproved run"

    @property
    def is_exported(self) -> bool:
        """Return whether the session counts for exports, replays and training."""
        return not self.exclusion


def summaries(db: Session, selection: Selection, newest: range | None = None) -> list[SessionSummary]:
    """Return the selected sessions, oldest first. With `newest`, return only that slice of them, newest first."""
    row = SessionRow
    query = select(
        *(row.number, row.id, row.task, func.coalesce(WEBSITE, ""), row.annotator, row.source, STATE, row.blind),
        *(row.started_at, _count_steps(IS_WORK), _count_steps(StepRow.flags != ""), _RERUN_STATE, row.version),
        *(row.revision, exclusion(with_unfinished=selection.unfinished)),
    ).where(*selection.conditions())
    if newest is None:
        query = query.order_by(row.number)
    else:
        query = query.order_by(row.number.desc()).slice(newest.start, newest.stop)
    # A statement can hold only so many ids.
    found = starmap(SessionSummary, db.execute(query))
    chosen = (summary for summary in found if selection.ids is None or summary.id in selection.ids)
    return [replace(summary, task=redact_task(summary.task)) for summary in chosen]


def count(db: Session, selection: Selection) -> int:
    """Count the sessions that meet the selection's SQL conditions."""
    return db.execute(select(func.count(SessionRow.number)).where(*selection.conditions())).scalar_one()


def _count_steps(*conditions: ColumnElement[bool]) -> ScalarSelect[int]:
    return (
        select(func.count())
        .where(StepRow.session_id == SessionRow.id, ~StepRow.deleted, *conditions)
        .correlate(SessionRow)
        .scalar_subquery()
    )

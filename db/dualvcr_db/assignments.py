"""The team's task list, and handing its tasks out."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from sqlalchemy import ColumnElement, delete, exists, func, select, update
from sqlalchemy.orm import Session

from dualvcr_db.database import Database
from dualvcr_db.listing import STATE, step_count
from dualvcr_db.tables import AssignmentRow, ClaimRow, MemberRow, SessionRow
from dualvcr_db.task_list import ListedTask
from dualvcr_replay.errors import UserError

COUNTS_AS_DONE = STATE.in_(("finished", "approved")) & (step_count() > 0)
"""Finishing with neither a step nor an answer does not do a task."""


def is_done() -> ColumnElement[bool]:
    """Of a claim. After a rejection the task is open again."""
    by_claimant = SessionRow.assignment == ClaimRow.assignment, SessionRow.annotator == ClaimRow.annotator
    return exists().where(*by_claimant, COUNTS_AS_DONE).correlate(ClaimRow)


def _takes_a_place() -> ColumnElement[bool]:
    """Of a claim: it is done, or is with someone who can still do it."""
    is_revoked = exists().where(MemberRow.name == ClaimRow.annotator, MemberRow.token_digest.is_(None))
    return is_done() | (ClaimRow.skipped_because.is_(None) & ~is_revoked.correlate(ClaimRow))


class Standing(NamedTuple):
    """A listed task, and who has had it."""

    task: AssignmentRow
    done: list[str]
    holders: list[str]
    skippers: list[str]


@dataclass(frozen=True)
class Assignments:
    database: Database

    def add(self, tasks: Iterable[ListedTask], people: int) -> int:
        """Gives how many were new. One that is listed already can only gain a second person."""
        with self.database.transaction(writes=True) as db:
            listed = {(row.task, row.url, row.details["website"]): row for row in db.scalars(select(AssignmentRow))}
            before = len(listed)
            for task in tasks:
                new = AssignmentRow(task=task.task, url=task.url, details=task.details(), people=1)
                row = listed.setdefault((new.task, new.url, new.details["website"]), new)
                row.people = max(row.people, task.people or people)
                db.add(row)
        return len(listed) - before

    def count(self, search: str) -> int:
        with self.database.transaction() as db:
            return db.execute(select(func.count(AssignmentRow.number)).where(*_found_by(search))).scalar_one()

    def standings(self, search: str, places: range) -> list[Standing]:
        query = select(AssignmentRow).where(*_found_by(search)).order_by(AssignmentRow.number)
        with self.database.transaction() as db:
            rows = db.scalars(query.slice(places.start, places.stop)).all()
            claims = select(ClaimRow, is_done(), _takes_a_place()).where(
                ClaimRow.assignment.in_(each.number for each in rows)
            )
            names = defaultdict[tuple[int, str], list[str]](list)
            for claim, done, takes_a_place in db.execute(claims):
                state = "done" if done else "held" if takes_a_place else "skipped" if claim.skipped_because else ""
                names[claim.assignment, state].append(claim.annotator)
        return [Standing(row, *(names[row.number, state] for state in ("done", "held", "skipped"))) for row in rows]

    def get(self, number: int) -> AssignmentRow:
        with self.database.transaction() as db:
            return _listed(db, number)

    def change(self, number: int, task: ListedTask) -> None:
        """Sessions that were recorded for it keep their own words."""
        with self.database.transaction(writes=True) as db:
            row = _listed(db, number)
            row.task, row.url, row.details, row.people = task.task, task.url, task.details(), task.people or row.people

    def remove(self, number: int) -> None:
        """Its sessions stay."""
        with self.database.transaction(writes=True) as db:
            db.execute(update(SessionRow).where(SessionRow.assignment == number).values(assignment=None))
            db.execute(delete(AssignmentRow).where(AssignmentRow.number == number))

    def offer_again(self, number: int) -> None:
        """Take it from whoever holds it, and forget who has skipped it."""
        with self.database.transaction(writes=True) as db:
            db.execute(delete(ClaimRow).where(ClaimRow.assignment == number, ~is_done()))

    def next_for(self, annotator: str) -> AssignmentRow | None:
        """The task that they hold, or else the first that lacks a person and is new to them."""
        claimed, kept = ClaimRow.assignment == AssignmentRow.number, ClaimRow.skipped_because.is_(None)
        theirs, first = ClaimRow.annotator == annotator, select(AssignmentRow).order_by(AssignmentRow.number).limit(1)
        with self.database.transaction(writes=True) as db:
            if held := db.scalar(first.join(ClaimRow).where(theirs, kept, ~is_done())):
                return held
            holders = select(func.count()).where(claimed, _takes_a_place()).correlate(AssignmentRow).scalar_subquery()
            if free := db.scalar(first.where(holders < AssignmentRow.people, ~exists().where(claimed, theirs))):
                db.add(ClaimRow(assignment=free.number, annotator=annotator))
            return free

    def skip(self, annotator: str, assignment: int, reason: str) -> None:
        """Someone else will be offered it."""
        if not reason.strip():
            raise UserError("Say why you skip this task.")
        with self.database.transaction(writes=True) as db:
            if claim := db.get(ClaimRow, (assignment, annotator)):
                claim.skipped_because = reason.strip()


def _listed(db: Session, number: int) -> AssignmentRow:
    if row := db.get(AssignmentRow, number):
        return row
    raise UserError("That task is no longer on the list.")


def _found_by(search: str) -> list[ColumnElement[bool]]:
    columns = AssignmentRow.task + " " + AssignmentRow.url
    return [columns.icontains(word, autoescape=True) for word in search.split()]

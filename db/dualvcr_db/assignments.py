"""The team's task list, and handing its tasks out."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from sqlalchemy import ColumnElement, exists, func, select

from dualvcr_db.database import Database
from dualvcr_db.listing import STATE
from dualvcr_db.tables import AssignmentRow, ClaimRow, SessionRow
from dualvcr_db.task_list import ListedTask
from dualvcr_replay.errors import UserError

COUNTS_AS_DONE = STATE.in_(("finished", "approved"))


def is_done() -> ColumnElement[bool]:
    """Of a claim. After a rejection the task is open again."""
    by_claimant = SessionRow.assignment == ClaimRow.assignment, SessionRow.annotator == ClaimRow.annotator
    return exists().where(*by_claimant, COUNTS_AS_DONE)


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

    def next_for(self, annotator: str) -> AssignmentRow | None:
        """The task that they hold, or else the first that lacks a person and is new to them."""
        claimed, kept = ClaimRow.assignment == AssignmentRow.number, ClaimRow.skipped_because.is_(None)
        theirs, first = ClaimRow.annotator == annotator, select(AssignmentRow).order_by(AssignmentRow.number).limit(1)
        with self.database.transaction(writes=True) as db:
            if held := db.scalar(first.join(ClaimRow).where(theirs, kept, ~is_done())):
                return held
            holders = select(func.count()).where(claimed, kept).scalar_subquery()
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

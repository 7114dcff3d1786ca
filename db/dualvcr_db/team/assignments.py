"""The team's task list, and handing its tasks out."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from sqlalchemy import ColumnElement, ScalarSelect, exists, func, select, update
from sqlalchemy.orm import Session

from dualvcr_db.schema.database import Database
from dualvcr_db.schema.tables import AssignmentRow, ClaimRow, MemberRow, SessionRow
from dualvcr_db.sessions.eligibility import is_eligible
from dualvcr_db.team.listed_secrets import Wording, require_wording, store_wording, whole_wording, with_secrets_kept
from dualvcr_replay.errors import UserError
from dualvcr_replay.formats.task_lists.tasks import ListedTask


def done_count() -> ScalarSelect[int]:
    """Build the SQL for how many people have done an assignment. It may be more than it wants."""
    query = select(func.count(SessionRow.annotator.distinct()))
    query = query.where(SessionRow.assignment == AssignmentRow.number, is_eligible())
    return query.correlate(AssignmentRow).scalar_subquery()


def _is_done() -> ColumnElement[bool]:
    """Build the SQL for whether a claim is fulfilled. After a rejection the task is open again."""
    by_claimant = SessionRow.assignment == ClaimRow.assignment, SessionRow.annotator == ClaimRow.annotator
    return exists().where(*by_claimant, is_eligible()).correlate(ClaimRow)


def _is_held() -> ColumnElement[bool]:
    """Build the SQL for whether a claim is with someone who has yet to do it, and still can."""
    is_revoked = exists().where(MemberRow.name == ClaimRow.annotator, MemberRow.token_digest.is_(None))
    return ClaimRow.skipped_because.is_(None) & ~ClaimRow.is_released & ~is_revoked.correlate(ClaimRow) & ~_is_done()


def release_claims(db: Session, *conditions: ColumnElement[bool]) -> None:
    """Take back the unfulfilled claims that meet the conditions."""
    db.execute(update(ClaimRow).where(*conditions, ~_is_done()).values(is_released=True, skipped_because=None))


class Standing(NamedTuple):
    """A listed task, and who has had it."""

    task: AssignmentRow
    done: list[str]
    holders: list[str]
    skippers: list[str]


class HandedOutTask(NamedTuple):
    """A listed task as its annotator gets it, with its secrets."""

    number: int
    task: str
    url: str


@dataclass(frozen=True)
class Assignments:
    """The part of the store that keeps the team's task list, and who has claimed each task."""

    database: Database

    def add(self, tasks: Iterable[ListedTask], people: int) -> int:
        """Add tasks to the list, and return how many were new.

        One that is listed already can only gain a second person, or secrets that another key had encrypted.
        """
        added = 0
        with self.database.transaction(writes=True) as db:
            listed = {_identity(row): row for row in db.scalars(select(AssignmentRow))}
            for task in tasks:
                new = _new_row(task, Wording(task.task, task.url), people=1)
                if _identity(new) not in listed:
                    if unreadable := listed.pop((Wording(new.task, new.url), new.details["website"]), None):
                        unreadable.encrypted = new.encrypted
                    listed[_identity(new)] = unreadable or new
                    added += unreadable is None
                row = listed[_identity(new)]
                row.people = max(row.people, task.people or people)
                db.add(row)
        return added

    def encrypt_old_secrets(self) -> None:
        """Mask and encrypt the secrets in tasks that an earlier release has listed.

        This is for the server to call, since it must hold the key that they are encrypted with.
        """
        unmasked = select(AssignmentRow).where(AssignmentRow.encrypted.is_(None))
        with self.database.transaction() as db:
            if db.scalar(unmasked.limit(1)) is None:
                return
        with self.database.transaction(writes=True) as db:
            rows = db.scalars(unmasked).all()
            for row in rows:
                store_wording(row, Wording(row.task, row.url))
        if any(row.encrypted for row in rows):
            self.database.erase_deleted()

    def count(self, search: str) -> int:
        """Count the listed tasks that hold every word of the search."""
        with self.database.transaction() as db:
            return db.execute(select(func.count(AssignmentRow.number)).where(*_found_by(search))).scalar_one()

    def standings(self, search: str, indices: range) -> list[Standing]:
        """Return a slice of the tasks that match the search, each with who has done, holds or has skipped it."""
        query = select(AssignmentRow).where(*_found_by(search)).order_by(AssignmentRow.number)
        with self.database.transaction() as db:
            rows = db.scalars(query.slice(indices.start, indices.stop)).all()
            numbers, names = [row.number for row in rows], defaultdict[tuple[int | None, str], list[str]](list)
            done = select(SessionRow.assignment, SessionRow.annotator).where(SessionRow.assignment.in_(numbers))
            claims = select(ClaimRow.assignment, ClaimRow.annotator).where(ClaimRow.assignment.in_(numbers))
            by_state = {
                "done": done.where(is_eligible()).distinct(),
                "held": claims.where(_is_held()),
                "skipped": claims.where(ClaimRow.skipped_because.is_not(None), ~_is_done()),
            }
            for state, people in by_state.items():
                for number, annotator in db.execute(people.order_by("annotator")):
                    names[number, state].append(annotator)
        return [Standing(row, *(names[row.number, state] for state in by_state)) for row in rows]

    def get(self, number: int) -> AssignmentRow:
        """Return the task with this number. Raise UserError if it is not on the list."""
        with self.database.transaction() as db:
            return _listed(db, number)

    def change(self, number: int, task: ListedTask) -> int:
        """Change a task, and return its number.

        One that has been handed out becomes a new task if its words or its address change, since its recordings are of
        the old one. The old one stays on the list if someone has done it, and wants no more people.
        """
        with self.database.transaction(writes=True) as db:
            row = _listed(db, number)
            wording = with_secrets_kept(Wording(task.task, task.url), row)
            new = _new_row(task, wording, people=task.people or row.people)
            others = select(AssignmentRow).where(AssignmentRow.task == new.task, AssignmentRow.number != number)
            if _identity(new) in map(_identity, db.scalars(others)):
                raise UserError("That task is on the list already. Edit that one, or remove this one.")
            is_same = (row.task.casefold().split(), row.url) == (new.task.casefold().split(), new.url)
            was_handed_out = exists().where(ClaimRow.assignment == number) | exists().where(
                SessionRow.assignment == number
            )
            if is_same or not db.scalar(select(was_handed_out)):
                row.task, row.url, row.details, row.people = new.task, new.url, new.details, new.people
                row.encrypted = new.encrypted
                return number
            db.add(new)
            if done := db.scalar(select(done_count()).select_from(AssignmentRow).where(AssignmentRow.number == number)):
                row.people = min(row.people, done)
                release_claims(db, ClaimRow.assignment == number)
            else:
                _remove(db, row)
            db.flush()
            return new.number

    def remove(self, number: int) -> None:
        """Take a task off the list. Its sessions stay."""
        with self.database.transaction(writes=True) as db:
            _remove(db, _listed(db, number))

    def offer_again(self, number: int) -> None:
        """Take a task back from whoever holds it, and forget who has skipped it."""
        with self.database.transaction(writes=True) as db:
            release_claims(db, ClaimRow.assignment == _listed(db, number).number)

    def next_for(self, annotator: str) -> HandedOutTask | None:
        """Return the task that they hold, or else claim the first that lacks a person and is new to them."""
        claimed, theirs = ClaimRow.assignment == AssignmentRow.number, ClaimRow.annotator == annotator
        first = select(AssignmentRow).order_by(AssignmentRow.number).limit(1)
        holders = select(func.count()).where(claimed, _is_held()).correlate(AssignmentRow).scalar_subquery()
        has_done_it = exists().where(
            SessionRow.assignment == AssignmentRow.number, SessionRow.annotator == annotator, is_eligible()
        )
        is_new_to_them = ~exists().where(claimed, theirs, ~ClaimRow.is_released) & ~has_done_it
        with self.database.transaction(writes=True) as db:
            if held := db.scalar(first.join(ClaimRow).where(theirs, _is_held(), done_count() < AssignmentRow.people)):
                return HandedOutTask(held.number, *require_wording(held))
            if free := db.scalar(first.where(holders + done_count() < AssignmentRow.people, is_new_to_them)):
                db.merge(ClaimRow(assignment=free.number, annotator=annotator, is_released=False))
            return HandedOutTask(free.number, *require_wording(free)) if free else None

    def skip(self, annotator: str, assignment: int, reason: str) -> None:
        """Record why an annotator skips a task, so that someone else is offered it."""
        if not reason.strip():
            raise UserError("Say why you skip this task.")
        with self.database.transaction(writes=True) as db:
            if claim := db.get(ClaimRow, (assignment, annotator)):
                claim.skipped_because, claim.is_released = reason.strip(), False


def _listed(db: Session, number: int) -> AssignmentRow:
    if row := db.get(AssignmentRow, number):
        return row
    raise UserError("That task is no longer on the list.")


def _remove(db: Session, row: AssignmentRow) -> None:
    db.execute(update(SessionRow).where(SessionRow.assignment == row.number).values(assignment=None))
    db.delete(row)


def _new_row(task: ListedTask, wording: Wording, people: int) -> AssignmentRow:
    row = AssignmentRow(details=task.details(), people=people)
    store_wording(row, wording)
    return row


def _identity(row: AssignmentRow) -> tuple[Wording, str]:
    return whole_wording(row) or Wording(row.task, row.url), row.details["website"]


def _found_by(search: str) -> list[ColumnElement[bool]]:
    columns = AssignmentRow.task + " " + AssignmentRow.url
    return [columns.icontains(word, autoescape=True) for word in search.split()]

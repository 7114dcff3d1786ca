"""How far two people agree on a task, step by step."""

from __future__ import annotations

import zlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import zip_longest
from typing import Literal, NamedTuple

from pydantic import BaseModel
from sqlalchemy import select, update
from sqlalchemy.orm import Session, defer

from dualvcr_db import steps
from dualvcr_db.assignments import COUNTS_AS_DONE
from dualvcr_db.database import Database
from dualvcr_db.tables import AssignmentRow, SessionRow, StepRow
from dualvcr_replay.episode.capture import BrowserCapture, Capture
from dualvcr_replay.episode.history import PastAction
from dualvcr_replay.episode.operations import OPERATIONS, is_in_mind2web
from dualvcr_replay.matching.description import describe, link_address
from dualvcr_replay.matching.indexed import IndexedPage
from dualvcr_replay.matching.rows import words_in
from dualvcr_replay.matching.wording import comparable

IS_ON_AN_ELEMENT = StepRow.op.in_(list(filter(is_in_mind2web, OPERATIONS))) & (StepRow.role != "")
"""How often someone scrolls says nothing of their pace, or of whether they agree with another."""

_IS_DOUBLED = SessionRow.assignment == AssignmentRow.number, AssignmentRow.people > 1, COUNTS_AS_DONE


class RowKey(BaseModel):
    """What tells an element from others of its name, as checksums. Storing it spares the team's page every page."""

    needs: set[int] = set()
    words: set[int] = set()
    """Of its row."""
    place: int | None = None
    """For twins that no words tell apart: their part of the page, and their order in it."""

    @classmethod
    def of(cls, capture: Capture, element: str | int | None, task: str) -> RowKey:
        if element is None or not isinstance(capture, BrowserCapture):
            return cls()
        page = IndexedPage(capture.snapshot)
        wanted = describe(page, int(element), task)
        own, alike = wanted.element, sorted([*wanted.lookalikes, wanted.element])
        needs_place = len(wanted.rows) > 1 and (len(alike) > 1 or not wanted.row_needs)
        (place,) = _checksums([link_address(page, own) or f"{page.path(own)} {alike.index(own)}"])
        return cls(
            needs=_checksums(map(comparable, wanted.row_needs.texts)),
            words=_checksums(words_in(page, wanted.row)),
            place=place if needs_place else None,
        )

    def fits(self, other: RowKey) -> bool:
        """Rows may be in another order for each person."""
        has_place = None in (self.place, other.place) or self.place == other.place
        return has_place and self.needs <= other.words and other.needs <= self.words


class Act(NamedTuple):
    action: PastAction
    key: RowKey


class Pairing(NamedTuple):
    first: Act | None
    second: Act | None

    @property
    def verdict(self) -> Literal["same", "same element", "different", "only one"]:
        if not self.first or not self.second:
            return "only one"
        if _called(self.first) != _called(self.second) or not self.first.key.fits(self.second.key):
            return "different"
        one, other = self.first.action, self.second.action
        return "same" if (one.op, one.value.casefold()) == (other.op, other.value.casefold()) else "same element"


@dataclass(frozen=True)
class Agreement:
    assignment: AssignmentRow
    sessions: Sequence[SessionRow]
    steps: list[Pairing]

    @property
    def same(self) -> int:
        return sum(pairing.verdict == "same" for pairing in self.steps)


def add_row_keys(database: Database) -> None:
    """For the steps that agreement needs, and that have none yet."""
    lacking = (
        select(StepRow, SessionRow.task)
        .join(SessionRow)
        .where(*_IS_DOUBLED, IS_ON_AN_ELEMENT, StepRow.row_key.is_(None))
    )
    with database.transaction() as db:
        keys = {
            row: RowKey.of(steps.capture_of(db, row), row.pointed or row.target, task)
            for row, task in db.execute(lacking).all()
        }
    if keys:
        with database.transaction(writes=True) as db:
            for row, key in keys.items():
                unchanged = StepRow.page == row.page, StepRow.pointed.is_not_distinct_from(row.pointed)
                db.execute(
                    update(StepRow)
                    .where(StepRow.number == row.number, *unchanged)
                    .values(row_key=key.model_dump(mode="json"))
                )


def agreements(db: Session) -> list[Agreement]:
    """Of each person's last finished session."""
    sessions = defaultdict[AssignmentRow, dict[str, SessionRow]](dict)
    for assignment, session in db.execute(
        select(AssignmentRow, SessionRow).where(*_IS_DOUBLED).order_by(SessionRow.number)
    ):
        sessions[assignment][session.annotator] = session
    acts = defaultdict[str, list[Act]](list)
    rows = select(StepRow).join(SessionRow).where(*_IS_DOUBLED, IS_ON_AN_ELEMENT, ~StepRow.deleted)
    for row in db.scalars(rows.options(defer(StepRow.suggestions)).order_by(*steps.IN_ORDER)):
        action = PastAction(row.role, row.name or row.caption, row.op, row.value)
        acts[row.session_id].append(Act(action, RowKey.model_validate(row.row_key or {})))
    pairs = {assignment: list(theirs.values())[:2] for assignment, theirs in sessions.items() if len(theirs) > 1}
    return [Agreement(key, pair, _aligned(acts[pair[0].id], acts[pair[1].id])) for key, pair in pairs.items()]


def _aligned(first: Sequence[Act], second: Sequence[Act]) -> list[Pairing]:
    """By element, so that one person's extra step does not shift all that follow."""
    every = [*first, *second]
    elements = [
        next(place for place, other in enumerate(every) if _called(other) == _called(act) and other.key.fits(act.key))
        for act in every
    ]
    matcher = SequenceMatcher(None, elements[: len(first)], elements[len(first) :], autojunk=False)
    return [Pairing(*pair) for _, a, b, c, d in matcher.get_opcodes() for pair in zip_longest(first[a:b], second[c:d])]


def _called(act: Act) -> tuple[str, str]:
    return act.action.role, act.action.name.casefold()


def _checksums(texts: Iterable[str]) -> set[int]:
    return {zlib.crc32(each.encode()) for each in texts}

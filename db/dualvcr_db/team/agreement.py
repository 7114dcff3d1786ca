"""How far two people agree on a task, step by step."""

from __future__ import annotations

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import zip_longest
from typing import Literal, NamedTuple

from sqlalchemy import select, update
from sqlalchemy.orm import Session, defer

from dualvcr_db.schema.database import Database
from dualvcr_db.schema.tables import AssignmentRow, SessionRow, StepRow
from dualvcr_db.sessions import steps
from dualvcr_db.sessions.eligibility import is_eligible
from dualvcr_db.team.assignments import done_count
from dualvcr_db.team.element_key import ElementKey
from dualvcr_replay.episode.history import PastAction
from dualvcr_replay.episode.operations import (
    ANSWERS_TO_DIALOGS,
    DONE,
    DRAG,
    OPERATIONS,
    is_in_mind2web,
    needs_element,
    takes_element,
)

IS_ON_AN_ELEMENT = StepRow.op.in_(list(filter(is_in_mind2web, OPERATIONS))) & (StepRow.role != "")
"""The steps that count towards someone's pace. How often they scroll says nothing of it."""

_NEEDS_A_KEY = StepRow.op.in_(list(filter(needs_element, OPERATIONS))) & (
    StepRow.target.is_not(None) | StepRow.pointed.is_not(None)
)
_IS_COMPARED = _NEEDS_A_KEY | StepRow.op.in_(ANSWERS_TO_DIALOGS) | ((StepRow.op == DONE) & (StepRow.value != ""))
"""The steps that agreement compares. Two people may move about a site in different ways, and still agree."""

_IS_DONE_TWICE = SessionRow.assignment.in_(select(AssignmentRow.number).where(done_count() > 1)) & is_eligible()


class StepKey(ElementKey):
    """The key of a step's element, with that of a drag's destination."""

    destination: ElementKey = ElementKey()
    destination_name: str = ""


class Act(NamedTuple):
    """One person's step, in the form in which agreement compares it."""

    action: PastAction
    key: StepKey
    position: int
    """Its position in its session, as review counts them."""

    @property
    def effect(self) -> tuple[str, str, str]:
        """Return what was done to the element. Case, spacing and an answer's full stop do not matter."""
        value = " ".join(unicodedata.normalize("NFKC", self.action.value).casefold().split())
        return self.action.op, value.rstrip(".!") if self.action.op == DONE else value, self.key.destination_name


class Pairing(NamedTuple):
    """The corresponding steps of two people. One is None if only the other person took the step."""

    first: Act | None
    second: Act | None

    @property
    def verdict(self) -> Literal["same", "same element", "different", "only one"]:
        """Return how far the two steps agree."""
        one, other = self
        if not one or not other:
            return "only one"
        if _role_and_name(one) != _role_and_name(other) or not one.key.fits(other.key):
            return "different"
        if one.effect == other.effect and one.key.destination.fits(other.key.destination):
            return "same"
        return "same element" if takes_element(one.action.op) else "different"


@dataclass(frozen=True)
class Agreement:
    """Two people's sessions of one task, aligned step by step."""

    assignment: AssignmentRow
    sessions: Sequence[SessionRow]
    steps: list[Pairing]

    @property
    def same(self) -> int:
        """Count the steps on which both people did the same."""
        return sum(pairing.verdict == "same" for pairing in self.steps)


def add_row_keys(database: Database) -> None:
    """Compute and store the `StepKey` of each step that agreement compares and that has none yet."""
    lacking = select(StepRow, SessionRow.task).join(SessionRow)
    lacking = lacking.where(_IS_DONE_TWICE, _NEEDS_A_KEY, StepRow.row_key.is_(None))
    with database.transaction() as db:
        keys = {row: _key_of(db, row, task) for row, task in db.execute(lacking).all()}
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
    """Compare the first two people who did each task, by the last session of each that counts."""
    sessions = defaultdict[AssignmentRow, dict[str, SessionRow]](dict)
    doubled = select(AssignmentRow, SessionRow).join(SessionRow, SessionRow.assignment == AssignmentRow.number)
    for assignment, session in db.execute(doubled.where(_IS_DONE_TWICE).order_by(SessionRow.number)):
        sessions[assignment][session.annotator] = session
    acts, positions = defaultdict[str, list[Act]](list), Counter[str]()
    rows = select(StepRow, _IS_COMPARED & ~StepRow.deleted).join(SessionRow).where(_IS_DONE_TWICE)
    for row, is_compared in db.execute(rows.options(defer(StepRow.suggestions)).order_by(*steps.IN_ORDER)):
        positions[row.session_id] += 1
        if is_compared:
            acts[row.session_id].append(_act_of(row, positions[row.session_id]))
    pairs = {assignment: list(theirs.values())[:2] for assignment, theirs in sessions.items()}
    return [Agreement(key, pair, _aligned(acts[pair[0].id], acts[pair[1].id])) for key, pair in pairs.items()]


def _key_of(db: Session, row: StepRow, task: str) -> StepKey:
    capture = steps.capture_of(db, row)
    key = StepKey(**dict(ElementKey.of(capture, row.pointed or row.target, task)))
    if row.op == DRAG and row.destination:
        key.destination_name = capture.naming(row.destination).name
        key.destination = ElementKey.of(capture, row.destination, task)
    return key


def _act_of(row: StepRow, position: int) -> Act:
    if takes_element(row.op):
        action = PastAction(row.role, row.name or row.caption, row.op, row.value)
        return Act(action, StepKey.model_validate(row.row_key or {}), position)
    role, name = ("answer", "") if row.op == DONE else ("dialog", row.message)
    return Act(PastAction(role, name, row.op, row.value), StepKey(), position)


def _aligned(first: Sequence[Act], second: Sequence[Act]) -> list[Pairing]:
    """Pair two people's steps by their elements, so that one person's extra step does not shift all that follow."""
    acts = [*first, *second]
    elements = [
        next(
            index
            for index, other in enumerate(acts)
            if _role_and_name(other) == _role_and_name(act) and other.key.fits(act.key)
        )
        for act in acts
    ]
    matcher = SequenceMatcher(None, elements[: len(first)], elements[len(first) :], autojunk=False)
    return [Pairing(*pair) for _, a, b, c, d in matcher.get_opcodes() for pair in zip_longest(first[a:b], second[c:d])]


def _role_and_name(act: Act) -> tuple[str, str]:
    return act.action.role, act.action.name.casefold()

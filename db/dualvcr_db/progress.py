"""How a team is getting on, and how far two people agree on a task."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from itertools import zip_longest
from statistics import median
from typing import Literal, NamedTuple

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from dualvcr_db.assignments import COUNTS_AS_DONE, is_done
from dualvcr_db.listing import STATE
from dualvcr_db.tables import AssignmentRow, ClaimRow, MemberRow, SessionRow, StepRow
from dualvcr_replay.episode.history import PastAction
from dualvcr_replay.episode.operations import OPERATIONS, is_in_mind2web

_IS_ON_AN_ELEMENT = StepRow.op.in_(list(filter(is_in_mind2web, OPERATIONS))) & (StepRow.role != "")
"""How often someone scrolls says nothing of their pace, or of whether they agree with another."""


@dataclass
class Person:
    role: str = "owner"
    is_revoked: bool = False
    sessions: Counter[str] = field(default_factory=Counter)
    """By state."""
    feedback: Counter[str] = field(default_factory=Counter)
    pauses_ms: list[int] = field(default_factory=list)
    skips: int = 0

    @property
    def acceptance(self) -> float | None:
        """Of the steps at which suggestions were shown, those that took one as it stood."""
        shown = self.feedback.total() - self.feedback["not_shown"]
        return self.feedback["accepted"] / shown if shown else None

    @property
    def seconds_per_step(self) -> float | None:
        """The median, which a lunch break does not move."""
        return median(self.pauses_ms) / 1000 if self.pauses_ms else None


class Pairing(NamedTuple):
    first: PastAction | None
    second: PastAction | None

    @property
    def verdict(self) -> Literal["same", "same element", "different", "only one"]:
        if not self.first or not self.second:
            return "only one"
        if _element(self.first) != _element(self.second):
            return "different"
        alike = self.first.op == self.second.op and self.first.value.casefold() == self.second.value.casefold()
        return "same" if alike else "same element"


@dataclass(frozen=True)
class Agreement:
    assignment: AssignmentRow
    sessions: Sequence[SessionRow]
    steps: list[Pairing]

    @property
    def same(self) -> int:
        return sum(pairing.verdict == "same" for pairing in self.steps)


@dataclass(frozen=True)
class Progress:
    people: dict[str, Person]
    tasks: int
    wanted: int
    """Demonstrations: a task for two people counts twice."""
    done: int
    skips: list[tuple[str, str, str | None]]
    """Task, annotator and reason."""
    agreements: list[Agreement]

    @property
    def agreement(self) -> float | None:
        steps = sum(len(each.steps) for each in self.agreements)
        return sum(each.same for each in self.agreements) / steps if steps else None


def progress(db: Session) -> Progress:
    people = _people(db)
    skipped = select(AssignmentRow.task, ClaimRow.annotator, ClaimRow.skipped_because).join(ClaimRow)
    skips = [(task, name, why) for task, name, why in db.execute(skipped.where(ClaimRow.skipped_because.is_not(None)))]
    for _, annotator, _ in skips:
        people[annotator].skips += 1
    tasks, wanted = db.execute(select(func.count(), func.sum(AssignmentRow.people))).one()
    done = db.execute(select(func.count(ClaimRow.assignment)).where(is_done())).scalar_one()
    return Progress(dict(people), tasks, wanted or 0, done, skips, _agreements(db))


def aligned(first: Sequence[PastAction], second: Sequence[PastAction]) -> list[Pairing]:
    """By element, so that one person's extra step does not shift all that follow."""
    matcher = SequenceMatcher(None, list(map(_element, first)), list(map(_element, second)), autojunk=False)
    return [Pairing(*pair) for _, a, b, c, d in matcher.get_opcodes() for pair in zip_longest(first[a:b], second[c:d])]


def _element(action: PastAction) -> tuple[str, str]:
    """Node ids differ between two visits to a page."""
    return action.role, action.name.casefold()


def _people(db: Session) -> defaultdict[str, Person]:
    members = db.scalars(select(MemberRow).order_by(MemberRow.name))
    people = defaultdict(Person, {row.name: Person(row.role, row.token_digest is None) for row in members})
    recorded = SessionRow.source == "recorded"
    for annotator, state in db.execute(select(SessionRow.annotator, STATE).where(recorded)):
        people[annotator].sessions[state] += 1
    previous = func.lag(StepRow.at).over(partition_by=StepRow.session_id, order_by=(StepRow.at, StepRow.number))
    steps = select(SessionRow.annotator, StepRow.feedback, StepRow.at - func.coalesce(previous, SessionRow.started_at))
    for annotator, feedback, pause in db.execute(
        steps.join_from(SessionRow, StepRow).where(recorded, _IS_ON_AN_ELEMENT)
    ):
        people[annotator].feedback[feedback] += 1
        people[annotator].pauses_ms.append(pause)
    return people


def _agreements(db: Session) -> list[Agreement]:
    """Of each person's last finished session."""
    doubled = SessionRow.assignment == AssignmentRow.number, AssignmentRow.people > 1, COUNTS_AS_DONE
    sessions = defaultdict[AssignmentRow, dict[str, SessionRow]](dict)
    for assignment, session in db.execute(
        select(AssignmentRow, SessionRow).where(*doubled).order_by(SessionRow.number)
    ):
        sessions[assignment][session.annotator] = session
    actions = defaultdict[str, list[PastAction]](list)
    name = func.coalesce(func.nullif(StepRow.name, ""), StepRow.caption)
    steps = select(StepRow.session_id, StepRow.role, name, StepRow.op, StepRow.value).join(SessionRow)
    for id_, *label in db.execute(
        steps.where(*doubled, _IS_ON_AN_ELEMENT, ~StepRow.deleted).order_by(StepRow.at, StepRow.number)
    ):
        actions[id_].append(PastAction(*label))
    pairs = {assignment: list(theirs.values())[:2] for assignment, theirs in sessions.items() if len(theirs) > 1}
    return [Agreement(key, pair, aligned(actions[pair[0].id], actions[pair[1].id])) for key, pair in pairs.items()]

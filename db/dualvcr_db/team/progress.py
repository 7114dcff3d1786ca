"""How a team is getting on."""

from __future__ import annotations

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from statistics import median

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from dualvcr_db.schema.tables import AssignmentRow, ClaimRow, MemberRow, SessionRow, StepRow
from dualvcr_db.sessions.eligibility import STATE
from dualvcr_db.team.agreement import IS_ON_AN_ELEMENT, Agreement, agreements
from dualvcr_db.team.assignments import done_count


@dataclass
class Person:
    """What one member has recorded, and how."""

    role: str = "owner"
    is_revoked: bool = False
    sessions: Counter[str] = field(default_factory=Counter)
    """The number of their sessions in each state."""
    feedback: Counter[str] = field(default_factory=Counter)
    pauses_ms: list[int] = field(default_factory=list)
    skips: int = 0

    @property
    def acceptance(self) -> float | None:
        """Return the share of steps with suggestions that accepted one unchanged, or None if none were shown."""
        shown = self.feedback.total() - self.feedback["not_shown"]
        return self.feedback["accepted"] / shown if shown else None

    @property
    def seconds_per_step(self) -> float | None:
        """Return the median time between steps, which a lunch break does not move, or None if there are no steps."""
        return median(self.pauses_ms) / 1000 if self.pauses_ms else None


@dataclass(frozen=True)
class Progress:
    """The figures of the team's page."""

    people: dict[str, Person]
    tasks: int
    wanted: int
    """Demonstrations: a task for two people counts twice."""
    done: int
    """No task adds more than it wants."""
    skips: list[tuple[str, str, str | None]]
    """Task, annotator and reason."""
    agreements: list[Agreement]

    @property
    def agreement(self) -> float | None:
        """Return the share of compared steps on which two people did the same, or None if none were compared."""
        steps = sum(len(agreement.steps) for agreement in self.agreements)
        return sum(agreement.same for agreement in self.agreements) / steps if steps else None


def progress(db: Session) -> Progress:
    """Compute the team's progress from the store."""
    people = _people(db)
    skipped = select(AssignmentRow.task, ClaimRow.annotator, ClaimRow.skipped_because).join(ClaimRow)
    skips = [(task, name, why) for task, name, why in db.execute(skipped.where(ClaimRow.skipped_because.is_not(None)))]
    for _, annotator, _ in skips:
        people[annotator].skips += 1
    tasks = db.execute(select(AssignmentRow.people, done_count())).all()
    wanted, done = sum(task.people for task in tasks), sum(map(min, tasks))
    return Progress(dict(people), len(tasks), wanted, done, skips, agreements(db))


def _people(db: Session) -> defaultdict[str, Person]:
    members = db.scalars(select(MemberRow).order_by(MemberRow.name))
    people = defaultdict(Person, {row.name: Person(row.role, row.token_digest is None) for row in members})
    recorded = SessionRow.source == "recorded"
    for annotator, state in db.execute(select(SessionRow.annotator, STATE).where(recorded)):
        people[annotator].sessions[state] += 1
    previous = func.lag(StepRow.at).over(partition_by=StepRow.session_id, order_by=(StepRow.at, StepRow.number))
    steps = select(SessionRow.annotator, StepRow.feedback, StepRow.at - func.coalesce(previous, SessionRow.started_at))
    for annotator, feedback, pause in db.execute(
        steps.join_from(SessionRow, StepRow).where(recorded, IS_ON_AN_ELEMENT)
    ):
        people[annotator].feedback[feedback] += 1
        people[annotator].pauses_ms.append(pause)
    return people

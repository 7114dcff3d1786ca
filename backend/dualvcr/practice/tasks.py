"""The practice tasks, each with one way to do it. Models never see these solutions."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Move:
    """One step of a scripted solution: an operation on the element that a Playwright selector finds."""

    op: str
    selector: str
    value: str = ""


@dataclass(frozen=True)
class PracticeTask:
    """A task on the practice site, with a scripted solution."""

    instruction: str
    solution: tuple[Move, ...]
    answer: str = ""


TASKS = (
    PracticeTask(
        "Find flights from Oslo to Lisbon for 2 passengers and select the $129 fare",
        (
            Move("CLICK", "nav >> text=Flights"),
            Move("TYPE", "#from", "Oslo"),
            Move("TYPE", "#to", "Lisbon"),
            Move("SELECT", "select", "2"),
            Move("CLICK", "text=Find flights >> nth=-1"),
            Move("CLICK", ".offer:has-text('$129') button"),
        ),
    ),
    PracticeTask(
        "Rent a car in Porto with pick-up at 11:30 am and return at 4:00 pm, and select the one at $41 a day",
        (
            Move("CLICK", "nav >> text=Rent a car"),
            Move("TYPE", "#city", "Porto"),
            Move("CLICK", "[role=option]"),
            Move("SELECT", "select >> nth=0", "11:30 am"),
            Move("SELECT", "select >> nth=1", "4:00 pm"),
            Move("CLICK", "text=Show cars"),
            Move("CLICK", ".offer:has-text('$41') button"),
        ),
    ),
    PracticeTask(
        "Create an account with the email traveller@example.com and any password, and subscribe to the newsletter",
        (
            Move("CLICK", "nav >> text=Create account"),
            Move("TYPE", "#email", "traveller@example.com"),
            Move("TYPE", "#password", "correct horse"),
            Move("CLICK", "text=Subscribe to the newsletter"),
            Move("CLICK", "form button"),
        ),
    ),
)

_FLIGHT, _CAR, _ACCOUNT = TASKS
_BOOKING = (Move("TYPE", "#name", "Ann Berg"), Move("TYPE", "#email", "ann@example.com"), Move("CLICK", "form button"))

EVALUATED_TASKS = (
    _FLIGHT,
    PracticeTask(
        "Book the $129 flight from Oslo to Lisbon for 2 passengers, for Ann Berg with the email ann@example.com",
        (*_FLIGHT.solution, *_BOOKING),
    ),
    PracticeTask(
        f"{_CAR.instruction}; book it for Ann Berg with the email ann@example.com", (*_CAR.solution, *_BOOKING)
    ),
    _ACCOUNT,
    PracticeTask(
        "What does the flight from Oslo to Lisbon at 09:45 cost?",
        (*_FLIGHT.solution[:3], _FLIGHT.solution[4]),
        answer="$168",
    ),
)

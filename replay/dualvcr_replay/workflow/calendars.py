"""Calendars: the month that one shows, its days, and the controls that turn it."""

from __future__ import annotations

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date
from itertools import islice
from typing import NamedTuple

from dualvcr_replay.dom.index import PageIndex
from dualvcr_replay.episode.operations import CLICK
from dualvcr_replay.locate.strict import NoMatchError, locate
from dualvcr_replay.locate.target import Target
from dualvcr_replay.text.dates import find_month
from dualvcr_replay.workflow.model import DayChoice, WorkflowStep

_FEWEST_DAYS = 28
_TEXTS_IN_A_HEADER = 24
_LEVELS_TO_A_HEADER = 4
_TURNERS = {
    1: re.compile(r"next|forward|later|weiter|nächst|suivant|siguiente|right|^[›>→]$", re.IGNORECASE),  # noqa: RUF001
    -1: re.compile(r"prev|back|earlier|zurück|vorherig|précédent|anterior|left|^[‹<←]$", re.IGNORECASE),  # noqa: RUF001
}


@dataclass(frozen=True)
class Calendar:
    page: PageIndex
    month: date
    days: dict[int, int]
    """For each day of the month, the node of its number."""
    grid: int

    def element_for(self, day: int) -> int:
        """Return the element to press for a day of the month."""
        return self.page.names.control_around(self.page.nodes[self.days[day]].parent)

    def turner(self, direction: int) -> int | None:
        """Return the control that turns to the next month (1) or the previous one (-1), if its markup says so."""
        page = self.page
        for outer in islice((self.grid, *page.ancestors(self.grid)), _LEVELS_TO_A_HEADER):
            for control in (element for element in page.pressable if element in page.subtree(outer)):
                name, classes = page.name(control), " ".join(page.classes(control))
                if any(map(_TURNERS[direction].search, (name, classes))) and not re.search(
                    "year|super", name + classes, re.IGNORECASE
                ):
                    return control
        return None


class CalendarPress(NamedTuple):
    element: int
    is_day: bool
    """If not, it turns the calendar by a month."""


def next_calendar_press(page: PageIndex, day: date, turners: Mapping[int, Target]) -> CalendarPress | None:
    """Return the next press on the way to a day, or None if no calendar on the page can get there."""
    calendars = calendars_on(page)
    if shown := next((calendar for calendar in calendars if not months_between(calendar.month, day)), None):
        return CalendarPress(shown.element_for(day.day), is_day=True) if day.day in shown.days else None
    if not calendars:
        return None
    direction = 1 if months_between(calendars[0].month, day) > 0 else -1
    with suppress(KeyError, NoMatchError):
        return CalendarPress(locate(turners[direction], page).element, is_day=False)
    turner = calendars[0].turner(direction)
    return None if turner is None else CalendarPress(turner, is_day=False)


def calendars_on(page: PageIndex) -> list[Calendar]:
    """Find each run of the numbers from 1 to at least 28 that has a month's name before it."""
    runs: list[list[int]] = []
    for node, text in page.texts.items():
        if text == "1":
            runs.append([node])
        elif runs and text == str(len(runs[-1]) + 1) and page.path(node)[-3:] == page.path(runs[-1][0])[-3:]:
            runs[-1].append(node)
    found = []
    for run in (run for run in runs if _FEWEST_DAYS <= len(run) <= 31):
        if month := _month_before(page, run[0]):
            grid = next(outer for outer in page.ancestors(run[0]) if run[-1] in page.subtree(outer))
            found.append(Calendar(page, month, dict(enumerate(run, start=1)), grid))
    return found


def fold_calendars(steps: list[WorkflowStep]) -> list[WorkflowStep]:
    """Turn each press on a day into the choice of a date, and drop the presses that turned the calendar to it."""
    folded: list[WorkflowStep] = []
    for step in steps:
        if not (step.op == CLICK and step.target and (day := _day_pressed(step.target))):
            folded.append(step)
            continue
        turners: dict[int, Target] = {}
        shown = _first_month(step.target.page)
        while folded and (turn := folded[-1]).op == CLICK and turn.target and shown:
            before = _first_month(turn.target.page)
            if not before or before == shown:
                break
            turners[months_between(before, shown)], shown = turn.target, before
            folded.pop()
        folded.append(replace(step, day=DayChoice(day, None, turners)))
    return folded


def months_between(start: date, end: date) -> int:
    """Count the months from one date's to another's."""
    return 12 * (end.year - start.year) + end.month - start.month


def _day_pressed(target: Target) -> date | None:
    page = target.page
    texts = page.text_nodes(page.subtree(target.element))
    for calendar in calendars_on(page) if texts and page.texts[texts[0]].isdecimal() else ():
        for day in (day for day, node in calendar.days.items() if node == texts[0]):
            with suppress(ValueError):
                return calendar.month.replace(day=day)
    return None


def _first_month(page: PageIndex) -> date | None:
    return next((calendar.month for calendar in calendars_on(page)), None)


def _month_before(page: PageIndex, first_day: int) -> date | None:
    """Read the caption over a grid of days. Its month and year may be separate texts, or chosen in two lists."""
    chosen = (
        node for node in range(first_day) if page.nodes[node].text and page.nodes[page.nodes[node].parent].checked
    )
    nodes = sorted({*page.text_nodes(range(first_day))[-_TEXTS_IN_A_HEADER:], *chosen})[-_TEXTS_IN_A_HEADER:]
    texts = [page.texts.get(node) or page.nodes[node].text.strip() for node in nodes]
    pairs = (" ".join(texts[index : index + 2]) for index in reversed(range(len(texts))))
    return next(filter(None, map(find_month, pairs)), None)

"""Finding and reading the dates in a text, with the month names of several European languages."""

from __future__ import annotations

import re
from contextlib import suppress
from datetime import date

from dualvcr_replay.text.words import Span

_MONTH_NAMES = (
    "january jan januar janvier enero gennaio janeiro januari",
    "february feb februar février febrero febbraio fevereiro februari",
    "march mar märz mars marzo março maart",
    "april apr avril abril aprile",
    "may mai mayo maggio maio mei",
    "june jun juni juin junio giugno junho",
    "july jul juli juillet julio luglio julho",
    "august aug août agosto augustus",
    "september sep sept septembre septiembre settembre setembro",
    "october oct oktober octobre octubre ottobre outubro",
    "november nov novembre noviembre novembro",
    "december dec dezember décembre diciembre dicembre dezembro",
)
MONTHS = {name: number for number, names in enumerate(_MONTH_NAMES, start=1) for name in names.split()}

_MONTH = rf"(?P<month>{'|'.join(sorted(MONTHS, key=len, reverse=True))})\b"
_DAY = r"(?P<day>\d{1,2})(?:st|nd|rd|th|er|\.)?"
_YEAR = r"(?:\.?,? (?:de )?(?P<year>\d{4}))?"
_DATES = [
    re.compile(rf"(?<![\w-]){pattern}(?![\w:-])", re.IGNORECASE)
    for pattern in (
        r"(?P<year>\d{4})[-/](?P<month>\d{1,2})[-/](?P<day>\d{1,2})",
        r"(?P<year>\d{4})年(?P<month>\d{1,2})月(?P<day>\d{1,2})日",
        r"(?P<day>\d{1,2})\.(?P<month>\d{1,2})\.(?P<year>\d{4})",
        rf"{_DAY} (?:of |de )?{_MONTH}{_YEAR}",
        rf"{_MONTH}\.? {_DAY}{_YEAR}",
    )
]
_MONTH_CAPTIONS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"\b{_MONTH}\W{{1,3}}(?:de )?(?P<year>\d{{4}})",
        rf"(?P<year>\d{{4}})\W{{1,3}}{_MONTH}",
        r"(?P<year>\d{4}) ?年 ?(?P<month>\d{1,2}) ?月",
    )
]


def find_dates(text: str, default_year: int | None = None) -> dict[Span, date]:
    """Find the dates that can be read in only one way. One with no year is of this year, unless another is given."""
    found: dict[Span, date] = {}
    for match in (match for pattern in _DATES for match in pattern.finditer(text)):
        if all(match.end() <= start or end <= match.start() for start, end in found):
            with suppress(ValueError):
                year = int(match["year"] or default_year or date.today().year)
                found[match.span()] = date(year, _month(match["month"]), int(match["day"]))
    return found


def parse_date(text: str) -> date | None:
    """Return the date that the whole text is, or None."""
    return find_dates(text).get((0, len(text)))


def find_month(text: str) -> date | None:
    """Return the first day of the month that a caption such as "April 2027" names, or None."""
    for match in filter(None, (pattern.search(text) for pattern in _MONTH_CAPTIONS)):
        with suppress(ValueError):
            return date(int(match["year"]), _month(match["month"]), 1)
    return None


def _month(name: str) -> int:
    return int(name) if name.isdecimal() else MONTHS.get(name.lower(), 0)

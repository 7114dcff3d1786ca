"""Numbers and dates, from values and from a spreadsheet's many spellings to one plain one."""

from __future__ import annotations

import re
from datetime import datetime, time
from decimal import Decimal

_DIGITS_OF_A_FLOAT = 15
_GROUP_SEPARATORS = ",. '\N{RIGHT SINGLE QUOTATION MARK}\N{NARROW NO-BREAK SPACE}"


def plain_text(value: object) -> str:
    """Write a value as a person would type it: a number with no exponent, and a day with no time of midnight."""
    if isinstance(value, float):
        return f"{Decimal(f'{value:.0f}' if value.is_integer() else f'{value:.{_DIGITS_OF_A_FLOAT}g}'):f}"
    if isinstance(value, Decimal):
        return f"{value:f}"
    if isinstance(value, datetime):
        day = value.date().isoformat()
        return day if value.time() == time() else f"{day} {plain_text(value.time())}"
    if isinstance(value, time):
        return value.isoformat("seconds" if value.second else "minutes")
    return str(value)


def number_readings(text: str) -> dict[str, str]:
    """Return a number's plain spelling for each decimal mark with which it can be read. "1,250" has two."""
    readings = {}
    for mark in ".,":
        separators = _GROUP_SEPARATORS.replace(mark, "")
        whole = rf"\d+|[1-9]\d{{0,2}}(?:[{separators}]\d{{3}})+"
        if match := re.fullmatch(rf"([-+\N{{MINUS SIGN}}]?)({whole})(?:[{mark}](\d+))?", text):
            sign, digits, fraction = match.groups()
            readings[mark] = "-" * (sign not in "+") + re.sub(r"\D", "", digits) + (f".{fraction}" if fraction else "")
    return readings

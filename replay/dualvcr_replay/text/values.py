"""Writing a value of the task as a field wants it: "5 March 2027" as `03/05/2027`, or "two" as `2`."""

from __future__ import annotations

import re
import warnings
from contextlib import suppress
from datetime import datetime
from functools import lru_cache

from dateutil import parser

from dualvcr_replay.text.dates import parse_date

_FORMATS_BY_TYPE = {"date": "%Y-%m-%d", "time": "%H:%M", "month": "%Y-%m", "datetime-local": "%Y-%m-%dT%H:%M"}
# The letters for a day, a month and a year in the hints of English, German, French, Spanish and Italian forms.
_DATE_PARTS = {
    **dict.fromkeys(("dd", "tt", "jj", "gg"), "%d"),
    **dict.fromkeys(("yyyy", "jjjj", "aaaa"), "%Y"),
    **dict.fromkeys(("yy", "aa"), "%y"),
    "mm": "%m",
    "mmm": "%b",
}
_PART = "|".join(sorted(_DATE_PARTS, key=len, reverse=True))
_DATE_HINT = re.compile(rf"\b(?:{_PART})(?: ?[-./] ?(?:{_PART})){{1,2}}\b", re.IGNORECASE)
_USUAL_FORMATS = (*_FORMATS_BY_TYPE.values(), "%m/%d/%Y", "%d/%m/%Y", "%d.%m.%Y", "%d-%m-%Y", "%Y/%m/%d", "%H:%M:%S")
_NUMBER = re.compile(r"-?\d+(?:,\d{3})*(?:\.\d+)?")
_LONGEST_VALUE = 80


def format_of(input_type: str, label: str) -> str:
    """Return the format that a field wants: `number`, a pattern for `strftime`, or "" for any text.

    The label may hold a hint, such as "dd/mm/yyyy".
    """
    if input_type in ("number", "range"):
        return "number"
    if input_type in _FORMATS_BY_TYPE:
        return _FORMATS_BY_TYPE[input_type]
    hint = _DATE_HINT.search(label)
    return re.sub(_PART, lambda part: _DATE_PARTS[part[0]], hint[0].lower()) if hint else ""


def written_as(format_: str, words: str) -> str | None:
    """Write the words in that format, or return None if they are no such value. A date with no year is of this year."""
    if not format_:
        return words
    if len(words) > _LONGEST_VALUE:
        return None
    if format_ == "number":
        number = _NUMBER.search(with_digits(words))
        return number[0].replace(",", "") if number else None
    return _as_date(format_, words)


def date_formats_of(value: str) -> list[str]:
    """List the usual formats of a date or a time that the value could be in."""
    formats = []
    for format_ in _USUAL_FORMATS if value[:1].isdigit() else ():
        with suppress(ValueError):
            datetime.strptime(value, format_)
            formats.append(format_)
    return formats


@lru_cache(4096)
def with_digits(text: str) -> str:
    """Write the spelled-out numbers of a text in digits."""
    import number_parser  # The paper's models import this module, and must run without it.

    return str(number_parser.parse(text, language="en"))


def in_case_of(used: str, said: str, new: str) -> str:
    """Give the new words the change of case that turned what was said into what was used."""
    changes = str, str.lower, str.title, str.upper, lambda words: words[:1].upper() + words[1:]
    return str(next((change for change in changes if change(said) == used), str)(new))


def _as_date(format_: str, words: str) -> str | None:
    if day := parse_date(words):
        return day.strftime(format_)
    try:
        with warnings.catch_warnings(action="ignore"):  # About words that might be time zones.
            # Figures that could be read either way are taken to be in the field's own order.
            is_day_first = format_.startswith("%d") and not re.match(r"\d{4}", words)
            start_of_year = datetime(datetime.now().year, 1, 1)
            moment = parser.parse(words, default=start_of_year, dayfirst=is_day_first, fuzzy=True)
    except (ValueError, OverflowError):
        return None
    return moment.strftime(format_)

"""Reading a task list from CSV, as spreadsheets save it and as people type it.

The `csv` module refuses a cell that only begins with a quotation, and does not tell whether a cell was quoted.
"""

from __future__ import annotations

import io
import re
from collections.abc import Iterator

from dualvcr_replay.errors import UserError
from dualvcr_replay.formats.task_lists.columns import Likeness, heading_row
from dualvcr_replay.formats.task_lists.sheet import ROWS_BEFORE_HEADINGS, Cell, Row, Sheet

_DELIMITERS = ",;\t|"
_LONGEST_HEADINGS = 10_000
_QUOTED = r' *"(?P<quoted>(?:[^"]++|"")*+)" *'
_LIKE_PUNCTUATION = re.compile(r"\S[,;] +[^\s\"]|\d,\d{3}(?!\d)")
"""A delimiter as it would stand inside a sentence or a number, from the character before it."""


def read_csv(text: str, likeness: Likeness) -> Sheet:
    """Find the headings, which show the delimiter, and read the rows below. A title may stand above them."""
    lines = io.StringIO(text, newline=None).readlines()
    readings = []
    for delimiter in _DELIMITERS:
        top = [_line_as_headings(line, delimiter) for line in lines[:ROWS_BEFORE_HEADINGS]]
        start = heading_row(top, likeness)
        readings.append((start, delimiter, top[start]))
    start, delimiter, headings = max(readings, key=lambda reading: (likeness(reading[2]), len(reading[2])))
    is_spaced = bool(_LIKE_PUNCTUATION.search(lines[start]))
    body = "".join(lines[start + 1 :])
    rows = list(_rows(body, delimiter if len(headings) > 1 else "", first_line=start + 2, is_spaced=is_spaced))
    for row in rows:
        if any(row.texts()[len(headings) :]):
            raise UserError(f"{row.location} has more cells than there are headings; put its text in quotes")
    return Sheet(headings, rows)


def _line_as_headings(line: str, delimiter: str) -> list[str]:
    cells = re.findall(rf'(?:^|[{delimiter}])( *"[^"]*" *|[^{delimiter}]*)', line[:_LONGEST_HEADINGS].rstrip("\n"))
    return [Cell.of(cell.strip().strip('"')).text for cell in cells]


def _rows(text: str, delimiter: str, *, first_line: int, is_spaced: bool) -> Iterator[Row]:
    """Split the text into rows. With no delimiter there is one column, whose commas are its own.

    `is_spaced` says that this file puts a space after its delimiters.
    """
    end = rf"(?P<delimiter>[{delimiter}])|\n|\Z" if delimiter else r"(?P<delimiter>(?!))|,*+(?:\n|\Z)"
    bare = rf'(?P<bare> *+(?:"[^"\n]*+"|(?!"))[^{delimiter}\n]*+)'
    pattern = re.compile(f"(?:{_QUOTED}|{bare})(?:{end})")
    position, line = 0, first_line
    while position < len(text):
        start, cells, has_more = position, [], True
        while has_more:
            if not (match := pattern.match(text, position)):
                raise UserError(f"line {line} is not valid CSV; close its quotation mark, or double it")
            position, has_more = match.end(), bool(match["delimiter"])
            if match["quoted"] is not None:
                cells.append(Cell.of(match["quoted"].replace('""', '"')))
            else:
                is_doubtful = has_more and not is_spaced and bool(_LIKE_PUNCTUATION.match(text, position - 2))
                cells.append(
                    Cell.of(match["bare"].rstrip(",") if not delimiter else match["bare"], may_continue=is_doubtful)
                )
        yield Row(f"line {line}", cells)
        line += text.count("\n", start, position)

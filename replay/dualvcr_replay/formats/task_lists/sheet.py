"""A task list as headings and rows of cells, whatever kind of file it came from."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

MOST_COLUMNS = 200
ROWS_BEFORE_HEADINGS = 20


class Cell(NamedTuple):
    """One cell of a task list."""

    text: str = ""
    link: str = ""
    """Where it leads, if it is a workbook's hyperlink."""
    may_continue: bool = False
    """Whether the CSV delimiter after it could be its own punctuation."""

    @classmethod
    def of(cls, value: object, link: str = "", *, may_continue: bool = False) -> Cell:
        """Make a cell that shows the value, with plain spaces and line ends."""
        is_whole = isinstance(value, float) and value.is_integer()
        text = "" if value is None else f"{value:.0f}" if is_whole else str(value)
        lines = re.sub(r"\r\n?", "\n", unicodedata.normalize("NFC", text))
        return cls(lines.replace("\0", "").replace("\N{NO-BREAK SPACE}", " ").strip(), link, may_continue)


class Row(NamedTuple):
    """One row of a task list."""

    location: str
    """Where it stands in the file."""
    cells: Sequence[Cell]

    def cell(self, index: int) -> Cell:
        """Return the cell at this index, or an empty one if the row is shorter."""
        return self.cells[index] if index < len(self.cells) else Cell()

    def texts(self) -> list[str]:
        """Return the text of each cell."""
        return [cell.text for cell in self.cells]


class Sheet(NamedTuple):
    """The headings of a task list, and the rows below them."""

    headings: list[str]
    rows: list[Row]

    def column(self, index: int) -> list[Cell]:
        """Return each row's cell at this index."""
        return [row.cell(index) for row in self.rows]

"""A task list as headings and rows of cells, whatever kind of file it came from."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable, Sequence
from decimal import Decimal
from typing import NamedTuple

from dualvcr_replay.errors import UserError
from dualvcr_replay.text.figures import plain_text

MOST_COLUMNS = 200
ROWS_BEFORE_HEADINGS = 20


class Cell(NamedTuple):
    """One cell of a task list."""

    text: str = ""
    link: str = ""
    """Where it leads, if it is a workbook's hyperlink."""
    may_continue: bool = False
    """Whether the CSV delimiter after it could be its own punctuation."""
    items: tuple[str, ...] | None = None
    """The texts of its items, if it is a JSON array. An object has none."""
    is_number: bool = False
    """Whether the file stores it as a number, so that a point in it is a decimal point."""
    width: int = 1
    """How many of a workbook's columns it is merged across."""
    may_be_title: bool = False
    """Whether it stands alone in its row and is wider than its heading, as the title of a section is."""

    @classmethod
    def of(cls, value: object, link: str = "", *, may_continue: bool = False) -> Cell:
        """Make a cell that shows the value, with plain spaces and line ends."""
        lines = re.sub(r"\r\n?", "\n", unicodedata.normalize("NFC", "" if value is None else plain_text(value)))
        text = lines.replace("\0", "").replace("\N{NO-BREAK SPACE}", " ").strip()
        if isinstance(value, list | dict):
            return cls(text, items=tuple(cls.of(item).text for item in value) if isinstance(value, list) else ())
        return cls(text, link, may_continue, is_number=isinstance(value, int | float | Decimal))


class Row(NamedTuple):
    """One row of a task list."""

    location: str
    """Where it stands in the file."""
    cells: Sequence[Cell]

    def cell(self, index: int) -> Cell:
        """Return the cell at this index, or an empty one if the row is shorter."""
        return self.cells[index] if index < len(self.cells) else Cell()

    def refuse_title(self, indices: Iterable[int]) -> None:
        """Raise UserError if one of these cells may be the title of a section. Nothing tells that from a long value."""
        for cell in map(self.cell, indices):
            if cell.may_be_title:
                raise UserError(
                    f'{self.location}: "{cell.text[:40]}" is merged across columns; '
                    "if it is a section's title, hide or delete the row, and otherwise unmerge it"
                )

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

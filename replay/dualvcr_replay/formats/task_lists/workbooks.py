"""Reading an Excel workbook as it looks: without what is hidden, and with its merged cells and links."""

from __future__ import annotations

import io
import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from dualvcr_replay.errors import UserError, first_line
from dualvcr_replay.formats.task_lists.columns import Likeness, heading_row
from dualvcr_replay.formats.task_lists.sheet import MOST_COLUMNS, ROWS_BEFORE_HEADINGS, Cell, Row, Sheet
from dualvcr_replay.text.figures import plain_text

if TYPE_CHECKING:
    from openpyxl.worksheet.worksheet import Worksheet

_MOST_UNPACKED_BYTES = 50_000_000
_LINK_FORMULA = re.compile(r'=\s*HYPERLINK\(\s*"([^"]+)"\s*[,;)]', re.IGNORECASE)


def read_workbook(content: bytes, likeness: Likeness) -> dict[str, Sheet]:
    """Return each visible sheet that is not empty, by its title."""
    from openpyxl import load_workbook

    try:
        if sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(content)).infolist()) > _MOST_UNPACKED_BYTES:
            raise UserError(f"it unpacks to more than {_MOST_UNPACKED_BYTES // 1_000_000} MB; split it")
        values, formulas = (load_workbook(io.BytesIO(content), data_only=only) for only in (True, False))
    except (zipfile.BadZipFile, KeyError, ValueError, TypeError, SyntaxError, OSError) as error:
        raise UserError(f"it is no readable workbook ({first_line(error)[:100]}); save it again as .xlsx") from error
    sheets = {}
    for worksheet in values.worksheets:
        if worksheet.sheet_state == "visible" and (rows := list(_visible_rows(worksheet, formulas[worksheet.title]))):
            start = heading_row([row.texts() for row in rows[:ROWS_BEFORE_HEADINGS]], likeness)
            sheets[worksheet.title] = Sheet(
                rows[start].texts(), [_with_title_marked(row, rows[start]) for row in rows[start + 1 :]]
            )
    return sheets


def _with_title_marked(row: Row, headings: Row) -> Row:
    filled = [index for index, cell in enumerate(row.cells) if cell.text]
    if len(filled) != 1 or row.cell(filled[0]).width <= headings.cell(filled[0]).width:
        return row
    return row._replace(cells=[cell._replace(may_be_title=bool(cell.text)) for cell in row.cells])


def _visible_rows(values: Worksheet, formulas: Worksheet) -> Iterator[Row]:
    filled = dict(_filled_cells(values, formulas))
    for merged in values.merged_cells.ranges:
        if cell := filled.get((merged.min_row, merged.min_col)):
            cell = cell._replace(width=merged.size["columns"])
            filled.update({(number, merged.min_col): cell for number in range(merged.min_row, merged.max_row + 1)})
    hidden_rows = {number for number, row in values.row_dimensions.items() if row.hidden}
    hidden_ranges = [
        range(dimension.min or 0, (dimension.max or 0) + 1)
        for dimension in values.column_dimensions.values()
        if dimension.hidden
    ]
    columns = sorted({column for _, column in filled if not any(column in hidden for hidden in hidden_ranges)})
    by_row = defaultdict[int, dict[int, Cell]](dict)
    for (number, column), cell in filled.items():
        by_row[number][column] = cell
    for number in sorted(by_row.keys() - hidden_rows):
        cells = [by_row[number].get(column, Cell()) for column in columns[:MOST_COLUMNS]]
        yield Row(f'row {number} of "{values.title}"', cells)


def _filled_cells(values: Worksheet, formulas: Any) -> Iterator[tuple[tuple[int, int], Cell]]:
    # `iter_rows` would make every empty cell too, and a sheet that is formatted to its end has millions.
    for coordinates, stored in formulas._cells.items():
        if stored.value is not None:
            cell = Cell.of(_shown(values.cell(*coordinates).value, stored.number_format), _link_of(stored))
            if cell.text or cell.link:
                yield coordinates, cell


def _shown(value: object, number_format: str) -> object:
    """Apply the number formats that change what a cell says: a postcode's leading zeros, and a percent sign."""
    if isinstance(value, int) and re.fullmatch("00+", number_format):
        return f"{value:0{len(number_format)}}"
    if isinstance(value, int | float) and number_format.endswith("%"):
        return f"{plain_text(100.0 * value)}%"
    return value


def _link_of(stored: Any) -> str:
    if (link := stored.hyperlink) and link.target:
        return f"{link.target}#{link.location}" if link.location else str(link.target)
    formula = _LINK_FORMULA.match(str(stored.value)) if stored.data_type == "f" else None
    return formula[1] if formula else ""

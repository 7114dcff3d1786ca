"""The results as tables with a line for each row. No cell of them is a formula, whatever a page has said."""

from __future__ import annotations

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from dualvcr.rows.journal import Journal
from dualvcr.rows.reading import InputRow
from dualvcr_replay.atomic import atomic_write
from dualvcr_replay.errors import UserError
from dualvcr_replay.workflow.describing import output_text
from dualvcr_replay.workflow.values import items_of

CSV_FILE, WORKBOOK_FILE = "results.csv", "results.xlsx"

_LIKE_A_FORMULA = re.compile(r"(?!-\d+(\.\d+)?\Z)\s*[=+\-@\uff1d\uff0b\uff0d\uff20]|[\t\r]")
_OWN_HEADINGS = ("row", "status", "reason", "downloads")


def write_results(folder: Path, rows: Sequence[InputRow], journal: Journal, *, with_workbook: bool) -> None:
    """Replace the CSV file, and the workbook if asked. Raise UserError if one cannot be written."""
    writers = {CSV_FILE: _write_csv, **({WORKBOOK_FILE: _write_workbook} if with_workbook else {})}
    for name, write in writers.items():
        try:
            with atomic_write(folder / name) as draft:
                write(draft, _table(rows, journal))
        except OSError as error:
            raise UserError(
                f"{folder / name}: cannot be written ({error.strerror}); close it, and give the same command again"
            ) from error


def _table(rows: Sequence[InputRow], journal: Journal) -> Iterator[list[str]]:
    workflow = rows[0].binding.workflow
    inputs, outputs = list(workflow.examples), list(dict.fromkeys(output.name for output in workflow.outputs))
    yield [
        "row",
        *(f"input {name}" if name in _OWN_HEADINGS else name for name in inputs),
        "status",
        *(f"output {name}" if name in (*_OWN_HEADINGS, *inputs) else name for name in outputs),
        "downloads",
        "reason",
    ]
    for row in rows:
        status, result = journal.entry(row)
        yield [
            row.location,
            *("\n".join(items_of(row.binding.inputs[name])) for name in inputs),
            status,
            *(output_text(read) if (read := result["outputs"].get(name)) is not None else "" for name in outputs),
            "\n".join(result["downloads"]),
            result["reason"],
        ]


def _write_csv(path: Path, table: Iterable[list[str]]) -> None:
    # Excel reads UTF-8 only after a byte order mark. The quotes keep a cell whole where semicolons are the delimiter.
    with path.open("w", encoding="utf-8-sig", errors="replace", newline="") as file:
        escaped = ([f"'{cell}" if _LIKE_A_FORMULA.match(cell) else cell for cell in line] for line in table)
        csv.writer(file, quoting=csv.QUOTE_ALL).writerows(escaped)


def _write_workbook(path: Path, table: Iterable[list[str]]) -> None:
    from openpyxl import Workbook
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell

    workbook = Workbook(write_only=True)
    sheet = workbook.create_sheet("Results")
    for line in table:
        cells = [WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub(" ", text)) for text in line]
        for cell in cells:
            cell.data_type, cell.number_format = "s", "@"  # Else a text that begins with = is stored as a formula.
        sheet.append(cells)
    workbook.save(path)

"""Opening a task list's file: CSV, an Excel workbook, or JSON."""

from __future__ import annotations

import io
import json
from collections.abc import Sequence
from itertools import islice
from typing import BinaryIO

from dualvcr_replay.errors import UserError
from dualvcr_replay.formats.json_stream import read_records
from dualvcr_replay.formats.task_lists.columns import Likeness, likeness_to_headings, meaning_of
from dualvcr_replay.formats.task_lists.csv_files import read_csv
from dualvcr_replay.formats.task_lists.sheet import MOST_COLUMNS, Cell, Row, Sheet
from dualvcr_replay.formats.task_lists.workbooks import read_workbook

MAX_LIST_BYTES = 10_000_000

COMMON_ENCODINGS = {
    "cp1252": "Western European, Windows",
    "mac_roman": "Western European, Mac",
    "cp1250": "Central European, Windows",
    "cp1251": "Cyrillic, Windows",
    "cp1253": "Greek, Windows",
    "cp1254": "Turkish, Windows",
    "cp1255": "Hebrew, Windows",
    "cp1256": "Arabic, Windows",
    "cp1257": "Baltic, Windows",
    "cp1258": "Vietnamese, Windows",
    "cp874": "Thai, Windows",
    "cp932": "Japanese",
    "gb18030": "Simplified Chinese",
    "cp950": "Traditional Chinese",
    "cp949": "Korean",
}
"""The encodings in which Excel saves plain CSV."""


class AmbiguousFileError(UserError):
    """The file can be read in several ways, and the user has to choose one."""

    def __init__(self, cause: str, option: str, choices: dict[str, str], remedy: str) -> None:
        super().__init__(f"{cause}; {remedy}")
        self.cause, self.option, self.choices = cause, option, choices


def read_content(file: BinaryIO) -> bytes:
    """Return the file's bytes, or refuse it if it is too large."""
    if len(content := file.read(MAX_LIST_BYTES + 1)) > MAX_LIST_BYTES:
        raise UserError(f"a task list has at most {MAX_LIST_BYTES // 1_000_000} MB; split it")
    return content


def read_sheet(
    content: bytes, name: str, *, encoding: str = "", sheet: str = "", likeness: Likeness | None = None
) -> Sheet:
    """Read a file by its name's suffix. `encoding` is for text, and `sheet` names one of a workbook.

    The headings are those of a list of tasks, unless `likeness` looks for others.
    """
    if name.lower().endswith((".xlsx", ".xlsm")):
        return _chosen(read_workbook(content, likeness or likeness_to_headings), sheet, likeness)
    if name.lower().endswith((".xls", ".xlsb", ".ods", ".numbers")):
        raise UserError("this kind of spreadsheet is not read; save it as .xlsx")
    text = _decoded(content, encoding)
    if not text.strip():
        raise UserError("it is empty")
    is_json = name.lower().endswith((".json", ".jsonl", ".ndjson"))
    return _read_json(text) if is_json else read_csv(text, likeness or likeness_to_headings)


def _decoded(content: bytes, encoding: str) -> str:
    """Decode as the user says, or else as Unicode. Other encodings cannot be told apart by their bytes."""
    try:
        return content.decode(encoding or json.detect_encoding(content)).removeprefix("\ufeff")
    except LookupError as error:
        raise UserError(f"there is no encoding {encoding}; try {' or '.join(islice(COMMON_ENCODINGS, 2))}") from error
    except UnicodeError as error:
        cause = f"it is not {encoding} text" if encoding else "it is not UTF-8 text, and does not say its encoding"
        remedy = "save it as .xlsx or CSV UTF-8, or add --encoding, such as cp1252 (Windows) or mac_roman"
        raise AmbiguousFileError(cause, "encoding", COMMON_ENCODINGS, remedy) from error


def _chosen(sheets: dict[str, Sheet], name: str, likeness: Likeness | None) -> Sheet:
    """Return the named sheet. With no name, return the one that fits, or join lists of tasks with the same headings."""
    if name in sheets:
        return sheets[name]
    if not sheets:
        raise UserError("it is empty")
    fits = (lambda sheet: any(likeness(sheet.headings))) if likeness else _may_list_tasks
    listing = {title: sheet for title, sheet in sheets.items() if fits(sheet)} or sheets
    # Rows that will be acted on are never joined: the other sheet may be last month's.
    kinds = listing if likeness else {frozenset(_folded(sheet.headings)) for sheet in listing.values()}
    if not name and len(kinds) == 1:
        return _joined(list(listing.values()))
    titles = " or ".join(f'"{title}"' for title in (sheets if name else listing))
    cause = (
        f'it has no sheet "{name}", but {titles}'
        if name
        else f"the {'rows' if likeness else 'tasks'} could be on the sheet {titles}"
    )
    raise AmbiguousFileError(cause, "sheet", {title: title for title in sheets}, "say which with --sheet NAME")


def _may_list_tasks(sheet: Sheet) -> bool:
    has_heading = any(meaning and meaning.field == "task" for meaning in map(meaning_of, sheet.headings))
    cells = (cell for row in sheet.rows if len(row.cells) > 1 for cell in row.cells)
    return has_heading or any((cell.link or cell.text).startswith(("http://", "https://")) for cell in cells)


def _joined(sheets: Sequence[Sheet]) -> Sheet:
    """Put the rows of all the sheets under the first one's headings, in its order of columns."""
    first, *others = sheets
    rows, wanted = list(first.rows), _folded(first.headings)
    for sheet in others:
        own = _folded(sheet.headings)
        indices = range(len(own)) if own == wanted else [own.index(heading) for heading in wanted]
        rows += (Row(row.location, [row.cell(index) for index in indices]) for row in sheet.rows)
    return Sheet(first.headings, rows)


def _folded(headings: Sequence[str]) -> list[str]:
    return [heading.casefold() for heading in headings]


def _read_json(text: str) -> Sheet:
    entries: list[object] = []
    for record in read_records(io.BytesIO(text.encode())):
        listed = record.get("tasks") if isinstance(record, dict) else None
        entries += listed if isinstance(listed, list) else [record]
    records = [entry if isinstance(entry, dict) else {"": entry} for entry in entries]
    headings = list(islice(dict.fromkeys(key for record in records for key in record if key), MOST_COLUMNS))
    # An entry that is only a string is a task.
    task = next((key for key in headings if (meaning := meaning_of(key)) and meaning.field == "task"), "task")
    headings += [task] * (task not in headings and any("" in record for record in records))
    rows = ([record.get(key, record.get("") if key == task else None) for key in headings] for record in records)
    return Sheet(headings, [Row(f"entry {index}", list(map(Cell.of, row))) for index, row in enumerate(rows, 1)])

"""Reading a task list's file as headings and rows of text: CSV, an Excel workbook, or JSON."""

from __future__ import annotations

import csv
import io
import re
import unicodedata
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import BinaryIO, NamedTuple

import chardet
from pydantic import BaseModel

from dualvcr_db.task_columns import meaning_of
from dualvcr_replay.errors import UserError, first_line
from dualvcr_replay.formats.json_stream import read_records

MAX_LIST_BYTES = 10_000_000

_MOST_UNPACKED_BYTES = 100_000_000
_MOST_COLUMNS = 200
_DELIMITERS = ",;\t|"
_LINES_BEFORE_HEADINGS = 20
_NO_HEADINGS = "no column is headed `task`; put headings such as task,url above the rows"


class Row(NamedTuple):
    place: str
    """Where it stands in the file."""
    cells: list[str]


class Sheet(BaseModel):
    headings: list[str]
    rows: list[Row]

    def column(self, index: int) -> list[str]:
        return [row.cells[index] for row in self.rows if index < len(row.cells)]


def read_sheet(file: BinaryIO, name: str) -> Sheet:
    if len(content := file.read(MAX_LIST_BYTES + 1)) > MAX_LIST_BYTES:
        raise UserError(f"a task list has at most {MAX_LIST_BYTES // 1_000_000} MB; split it")
    if name.lower().endswith((".xlsx", ".xlsm")):
        return _workbook(content)
    detected = chardet.detect(content, encoding_era=chardet.EncodingEra.MODERN_WEB, max_bytes=len(content) or 1)
    if not (encoding := detected["encoding"]):
        raise UserError("it is neither text nor an .xlsx workbook; save it as one of those")
    text = content.decode(encoding, errors="replace").removeprefix("\ufeff")
    return _json(text) if name.lower().endswith((".json", ".jsonl")) else _csv(text)


def _json(text: str) -> Sheet:
    entries: list[object] = []
    for record in read_records(io.BytesIO(text.encode())):
        listed = record.get("tasks") if isinstance(record, dict) else None
        entries += listed if isinstance(listed, list) else [record]
    records = [each if isinstance(each, dict) else {"": each} for each in entries]
    headings = list(islice(dict.fromkeys(key for each in records for key in each if key), _MOST_COLUMNS))
    # An entry that is only a string is a task.
    task = next((each for each in headings if (meaning := meaning_of(each)) and meaning.field == "task"), "task")
    headings += [task] * (task not in headings and any("" in each for each in records))
    rows = ([each.get(key, each.get("") if key == task else None) for key in headings] for each in records)
    return Sheet(headings=headings, rows=[Row(f"entry {place}", _texts(row)) for place, row in enumerate(rows, 1)])


def _workbook(content: bytes) -> Sheet:
    """The first visible sheet that has the headings."""
    from openpyxl import load_workbook

    try:
        if sum(each.file_size for each in zipfile.ZipFile(io.BytesIO(content)).infolist()) > _MOST_UNPACKED_BYTES:
            raise UserError(f"it unpacks to more than {_MOST_UNPACKED_BYTES // 1_000_000} MB; split it")
        for sheet in load_workbook(io.BytesIO(content), read_only=True, data_only=True).worksheets:
            sheet.reset_dimensions()  # Some programs write wrong ones.
            rows = [_texts(row[:_MOST_COLUMNS]) for row in sheet.iter_rows(values_only=True)]
            if sheet.sheet_state == "visible" and (start := _heading_row(rows[:_LINES_BEFORE_HEADINGS])) is not None:
                body = [Row(f"row {place}", row) for place, row in enumerate(rows[start + 1 :], start + 2)]
                return Sheet(headings=rows[start], rows=body)
    except (zipfile.BadZipFile, KeyError, ValueError, SyntaxError, OSError) as error:
        raise UserError(f"it is no readable workbook ({first_line(error)[:100]}); save it again as .xlsx") from error
    raise UserError(_NO_HEADINGS)


def _csv(text: str) -> Sheet:
    """The headings show the delimiter. Above them may stand a title, or Excel's `sep=` line."""
    lines = io.StringIO(text, newline="").readlines()
    readings = [
        (start, delimiter, rows[start])
        for delimiter in _DELIMITERS
        for rows in [
            [next(csv.reader([line[:10_000]], delimiter=delimiter), []) for line in lines[:_LINES_BEFORE_HEADINGS]]
        ]
        if (start := _heading_row(rows)) is not None
    ]
    if not readings:
        raise UserError(_NO_HEADINGS)
    start, delimiter, headings = max(readings, key=lambda each: _as_headings(each[2]))
    body = lines[start + 1 :]
    rows = _single_cells(body) if len(headings) == 1 else _cells(body, delimiter)
    sheet = Sheet(headings=headings, rows=[])
    try:
        for number, cells in rows:
            sheet.rows.append(row := Row(f"line {start + 1 + number}", _texts(cells)))
            if any(row.cells[len(headings) :]):
                raise UserError(f"{row.place} has more cells than there are headings; put its text in quotes")
    except csv.Error as error:
        place = f"after {sheet.rows[-1].place}" if sheet.rows else "after the headings"
        raise UserError(f"the row {place} is not valid CSV ({first_line(error)})") from error
    return sheet


def _cells(lines: Sequence[str], delimiter: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    return ((reader.line_num, cells) for cells in reader)


def _single_cells(lines: Sequence[str]) -> Iterator[tuple[int, list[str]]]:
    """A list of one column is often typed by hand, with commas and quotation marks as they come."""
    number = 0
    while number < len(lines):
        line = lines[number].strip()
        is_cell = re.fullmatch(r'"(?:[^"]|"")*+(?:"[,;]*)?', line)
        count, cells = next(
            _cells(lines[number:], ",") if is_cell and not line.endswith('";') else iter([(1, [line.rstrip(",")])])
        )
        number += count
        yield number, cells[:1]


def _heading_row(rows: Sequence[Sequence[str]]) -> int | None:
    """The first that is most like headings. A title such as "Tasks" may stand right above it."""
    likenesses = list(map(_as_headings, rows))
    if not any(count for count, _ in likenesses):
        return None
    best = likenesses.index(max(likenesses))
    following = next((place for place in range(best + 1, len(rows)) if any(map(str.strip, rows[place]))), best)
    return following if likenesses[following][0] == likenesses[best][0] and likenesses[following][1] > 0 else best


def _as_headings(cells: Sequence[str]) -> tuple[int, int]:
    """How many of them are known, and how well the task's is. Nothing, unless one is the task's."""
    meanings = list(filter(None, map(meaning_of, cells)))
    of_task = [each.certainty for each in meanings if each.field == "task"]
    return (len(meanings), max(of_task)) if of_task else (0, 0)


def _texts(cells: Iterable[object]) -> list[str]:
    texts = (
        "" if each is None else str(int(each) if isinstance(each, float) and each.is_integer() else each)
        for each in cells
    )
    return list(map(_tidied, texts))


def _tidied(cell: str) -> str:
    lines = re.sub(r"\r\n?", "\n", unicodedata.normalize("NFC", cell))
    return lines.replace("\0", "").replace("\N{NO-BREAK SPACE}", " ").strip()

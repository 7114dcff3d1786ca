"""Reading a task list from CSV or JSON."""

from __future__ import annotations

import csv
import io
import re
import unicodedata
from collections.abc import Iterator, Mapping
from typing import BinaryIO
from urllib.parse import urlsplit

from pydantic import BaseModel, ConfigDict, Field, HttpUrl, ValidationError, field_validator

from dualvcr_replay.errors import UserError, first_line, first_problem
from dualvcr_replay.formats.json_stream import read_records

MAX_LIST_BYTES = 10_000_000

_COLUMNS = {
    "task": ("task", "confirmed task", "instruction", "task description", "tasks"),
    "url": ("url", "start url", "link"),
    "website": ("website", "site"),
    "domain": ("domain",),
    "subdomain": ("subdomain",),
    "people": ("people", "annotators"),
}
_FIELDS = {heading: field for field, headings in _COLUMNS.items() for heading in headings}
_DELIMITERS = ",;\t|"
_LINES_BEFORE_HEADINGS = 20

_Row = tuple[str, Mapping[str, object]]
"""Where it stands, and its cells by heading."""


class ListedTask(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, str_strip_whitespace=True)

    task: str = Field(max_length=5000)
    url: str = ""
    website: str = ""
    domain: str = ""
    subdomain: str = ""
    people: int | None = Field(None, ge=1, le=2)

    @field_validator("url")
    @classmethod
    def _is_a_web_address(cls, url: str) -> str:
        """The panel opens it, so no other scheme may pass."""
        try:
            return str(HttpUrl(url if re.match(r"[a-z]+:(?!\d)", url, re.IGNORECASE) else f"https://{url}"))
        except ValidationError:
            raise ValueError("it is no http or https address") from None

    def details(self) -> dict[str, str]:
        host = (urlsplit(self.url).hostname or "").removeprefix("www.")
        return {"website": self.website or host, "domain": self.domain, "subdomain": self.subdomain}


def read_task_list(file: BinaryIO, name: str) -> list[ListedTask]:
    try:
        text = _text(file)
        rows = _json_rows(text) if name.lower().endswith((".json", ".jsonl")) else _csv_rows(text)
        if not (tasks := [task for place, cells in rows if (task := _task(place, cells))]):
            raise UserError("it lists no task")
    except UserError as error:
        raise UserError(f"{name}: {error}") from error
    return tasks


def _text(file: BinaryIO) -> str:
    if len(content := file.read(MAX_LIST_BYTES + 1)) > MAX_LIST_BYTES:
        raise UserError(f"a task list has at most {MAX_LIST_BYTES // 1_000_000} MB; split it")
    try:
        text = content.decode("utf-8-sig")
    except UnicodeError:
        text = "\0"
    if "\0" in text:
        raise UserError("it is not UTF-8 text; in a spreadsheet, save it as CSV UTF-8")
    return text


def _json_rows(text: str) -> Iterator[_Row]:
    for number, record in enumerate(read_records(io.BytesIO(text.encode())), start=1):
        listed = record.get("tasks") if isinstance(record, dict) else None
        for place, each in enumerate(listed, start=1) if isinstance(listed, list) else [(number, record)]:
            yield f"entry {place}", each if isinstance(each, dict) else {"task": each}


def _csv_rows(text: str) -> Iterator[_Row]:
    """The headings show the delimiter. Above them may stand a title, or Excel's `sep=` line."""
    lines = io.StringIO(text, newline="").readlines()
    start, delimiter, headings = _headings(lines)
    reader = csv.reader(lines[start + 1 :], delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        for cells in reader:
            place = f"line {start + 1 + reader.line_num}"
            if len(headings) == 1:  # A list of one column is often typed without quotes.
                cells = [lines[start + reader.line_num].rstrip(",\r\n")] if any(cells[1:]) else cells
            if any(cell.strip() for cell in cells[len(headings) :]):
                raise UserError(f"{place} has more cells than there are headings; put its text in quotes")
            yield place, dict(zip(headings, cells, strict=False))
    except csv.Error as error:
        raise UserError(f"line {start + 1 + reader.line_num} is not valid CSV ({first_line(error)})") from error


def _headings(lines: list[str]) -> tuple[int, str, list[str]]:
    found = [
        (start, delimiter, cells)
        for start, line in enumerate(lines[:_LINES_BEFORE_HEADINGS])
        for delimiter in _DELIMITERS
        if "task" in map(_field, cells := next(csv.reader([line[:10_000]], delimiter=delimiter), []))
    ]
    if not found:
        raise UserError("no column is headed `task`; put headings such as task,url above the rows")
    return max(found, key=lambda each: sum(map(bool, map(_field, each[2]))))


def _field(heading: str) -> str | None:
    return _FIELDS.get(" ".join(re.findall(r"[a-z0-9]+", heading.lower())))


def _task(place: str, cells: Mapping[str, object]) -> ListedTask | None:
    """None for an empty row."""
    filled = {heading: value for heading, value in cells.items() if not _is_blank(value)}
    fields = {field: _tidied(value) for heading, value in filled.items() if (field := _field(heading))}
    if str(fields.get("website", "")).startswith(("http://", "https://")):
        fields.setdefault("url", fields.pop("website"))
    try:
        return ListedTask.model_validate(fields) if fields else None
    except ValidationError as error:
        raise UserError(f"{place}: {first_problem(error)}") from error


def _is_blank(value: object) -> bool:
    """People mark an empty cell with a dash or the like. An emoji says something."""
    return value is None or not any(each.isalnum() or unicodedata.category(each) == "So" for each in str(value))


def _tidied(value: object) -> object:
    if not isinstance(value, str):
        return value
    return re.sub(r"\r\n?", "\n", value).replace("\0", "").replace("\N{NO-BREAK SPACE}", " ").strip()

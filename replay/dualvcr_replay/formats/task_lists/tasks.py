"""The tasks of a task list."""

from __future__ import annotations

import re
from collections.abc import Mapping
from contextlib import suppress
from typing import BinaryIO
from urllib.parse import unquote

from pydantic import BaseModel, ConfigDict, Field, HttpUrl, ValidationError, field_validator

from dualvcr_replay.episode.episode import website_of
from dualvcr_replay.errors import UserError, first_problem
from dualvcr_replay.formats.task_lists.columns import FIELDS, is_address, is_blank, likely_columns
from dualvcr_replay.formats.task_lists.files import read_content, read_sheet
from dualvcr_replay.formats.task_lists.sheet import Cell, Row, Sheet

_HEADINGS_NAMED = 20


class ListedTask(BaseModel):
    """A task to be recorded, where it starts, and how many people should do it."""

    model_config = ConfigDict(coerce_numbers_to_str=True, str_strip_whitespace=True)

    task: str = Field(min_length=1, max_length=5000)
    url: str = ""
    website: str = ""
    domain: str = ""
    subdomain: str = ""
    people: int | None = Field(None, ge=1, le=2)

    @field_validator("url")
    @classmethod
    def _is_a_web_address(cls, url: str) -> str:
        """Normalise an http(s) URL, and refuse any other scheme, since the panel opens it."""
        has_scheme = re.match(r"[a-z]+:(?!\d)", url, re.IGNORECASE)
        if has_scheme or re.match(r"[^/]*[.:]|localhost", url):
            with suppress(ValidationError):
                return str(HttpUrl(url if has_scheme else f"https://{url}"))
        if url:
            raise ValueError(f"{url[:60]!r} is no http or https address")
        return url

    def details(self) -> dict[str, str]:
        """Return the details for the task's recordings.

        A website that is given as a host gets the name that a recording on it would.
        """
        as_host = website_of(f"https://{self.website}") if re.fullmatch(r"\S+\.\S+", self.website) else ""
        website = website_of(self.website) or as_host or self.website or website_of(self.url)
        return {"website": website, "domain": self.domain, "subdomain": self.subdomain}


def read_task_list(
    file: BinaryIO, name: str, headings: Mapping[str, str] | None = None, *, encoding: str = "", sheet: str = ""
) -> list[ListedTask]:
    """Read a file's tasks. `headings` says for some fields which column they are in; an empty one stands for none."""
    try:
        table = read_sheet(read_content(file), name, encoding=encoding, sheet=sheet)
        return tasks_of(table, _columns(table, headings or {}))
    except UserError as error:
        raise UserError(f"{name}: {error}") from error


def tasks_of(sheet: Sheet, columns: Mapping[str, int]) -> list[ListedTask]:
    """Return the task of each row that is not empty."""
    tasks = []
    for row in sheet.rows:
        row.refuse_title(columns.values())
        if "task" in columns:
            _refuse_split_task(row, columns)
        given = {
            field: _address_in(row.cell(index), row) if field == "url" else row.cell(index).text
            for field, index in columns.items()
        }
        if fields := {field: text for field, text in given.items() if not is_blank(text, field)}:
            tasks.append(checked_task(fields, f"{row.location}: "))
    if not tasks:
        raise UserError("it lists no task")
    return tasks


def _refuse_split_task(row: Row, columns: Mapping[str, int]) -> None:
    """Refuse a task that an unquoted comma may have cut, unless the next cell is plainly a field of its own."""
    task, following = row.cell(columns["task"]), row.cell(columns["task"] + 1).text
    is_people = columns.get("people") == columns["task"] + 1 and following in ("1", "2")
    if task.may_continue and not (is_address(following) or is_people or is_blank(following)):
        raise UserError(f'{row.location}: "{following[:40]}" may be part of the task; put the whole task in quotes')


def _address_in(cell: Cell, row: Row) -> str:
    """Return a cell's link, or else its text. Excel keeps the old link when a cell is given another address."""
    shown = cell.text.rstrip("/.\N{HORIZONTAL ELLIPSIS}")
    if cell.link and re.match(r"https?://", shown) and not unquote(cell.link).startswith(unquote(shown)):
        raise UserError(f"{row.location} shows {cell.text[:80]} but links to {cell.link[:80]}; correct one of them")
    return cell.link or cell.text


def checked_task(fields: Mapping[str, str], location: str = "") -> ListedTask:
    """Validate a task's fields, and return it. Raise UserError with a message that begins with `location`."""
    has_address = fields.get("website", "").startswith(("http://", "https://"))
    try:
        return ListedTask.model_validate({"url": fields["website"], **fields} if has_address else fields)
    except ValidationError as error:
        raise UserError(f"{location}{first_problem(error)}") from error


def _columns(sheet: Sheet, chosen: Mapping[str, str]) -> dict[str, int]:
    columns, headings = dict(likely_columns(sheet)), [heading.casefold() for heading in sheet.headings]
    known = ", ".join(f'"{heading[:40]}"' for heading in sheet.headings[:_HEADINGS_NAMED] if heading)
    for field, heading in chosen.items():
        if field not in FIELDS or (heading and heading.casefold() not in headings):
            raise UserError(f"--column takes one of {', '.join(FIELDS)}, then = and one of {known}")
        columns[field] = [headings.index(heading.casefold())] if heading else []
    if not columns["task"]:
        raise UserError(
            f"no column is headed `task` and holds tasks, among {known}; "
            "name one with --column task=HEADING, or put headings such as task,url above the rows"
        )
    for field, indices in columns.items():
        if len(indices) > 1:
            names = " or ".join(f'"{sheet.headings[index]}"' for index in indices)
            raise UserError(f"the {field} could be in {names}; say which with --column {field}=HEADING")
    return {field: indices[0] for field, indices in columns.items() if indices}

"""The tasks of a task list."""

from __future__ import annotations

import re
from collections.abc import Mapping
from contextlib import suppress
from typing import BinaryIO

from pydantic import BaseModel, ConfigDict, Field, HttpUrl, ValidationError, field_validator

from dualvcr_db.task_columns import FIELDS, candidates, is_blank
from dualvcr_db.task_sheet import Sheet, read_sheet
from dualvcr_replay.episode.episode import website_of
from dualvcr_replay.errors import UserError, first_problem


class ListedTask(BaseModel):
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
        """The panel opens it, so no other scheme may pass."""
        has_scheme = re.match(r"[a-z]+:(?!\d)", url, re.IGNORECASE)
        if has_scheme or re.match(r"[^/]*[.:]|localhost", url):
            with suppress(ValidationError):
                return str(HttpUrl(url if has_scheme else f"https://{url}"))
        if url:
            raise ValueError("it is no http or https address")
        return url

    def details(self) -> dict[str, str]:
        """A website that is given as a host gets the name that a recording on it would."""
        as_host = website_of(f"https://{self.website}") if re.fullmatch(r"\S+\.\S+", self.website) else ""
        website = website_of(self.website) or as_host or self.website or website_of(self.url)
        return {"website": website, "domain": self.domain, "subdomain": self.subdomain}


def read_task_list(file: BinaryIO, name: str, headings: Mapping[str, str] | None = None) -> list[ListedTask]:
    """`headings` says for some fields which column they are in. An empty one stands for none."""
    try:
        sheet = read_sheet(file, name)
        return tasks_of(sheet, _columns(sheet, headings or {}))
    except UserError as error:
        raise UserError(f"{name}: {error}") from error


def likely_columns(sheet: Sheet) -> Mapping[str, list[int]]:
    return candidates(sheet.headings, list(map(sheet.column, range(len(sheet.headings)))))


def tasks_of(sheet: Sheet, columns: Mapping[str, int]) -> list[ListedTask]:
    """Empty rows are passed over."""
    tasks = []
    for place, cells in sheet.rows:
        given = {field: cells[index] for field, index in columns.items() if index < len(cells)}
        if fields := {field: cell for field, cell in given.items() if not is_blank(cell, field)}:
            tasks.append(checked_task(fields, f"{place}: "))
    if not tasks:
        raise UserError("it lists no task")
    return tasks


def checked_task(fields: Mapping[str, str], place: str = "") -> ListedTask:
    is_address = fields.get("website", "").startswith(("http://", "https://"))
    try:
        return ListedTask.model_validate({"url": fields["website"], **fields} if is_address else fields)
    except ValidationError as error:
        raise UserError(f"{place}{first_problem(error)}") from error


def _columns(sheet: Sheet, chosen: Mapping[str, str]) -> dict[str, int]:
    columns, headings = dict(likely_columns(sheet)), [each.strip().casefold() for each in sheet.headings]
    for field, heading in chosen.items():
        if field not in FIELDS or (heading and heading.casefold() not in headings):
            raise UserError(f"--column takes one of {', '.join(FIELDS)}, then = and a heading of the file")
        columns[field] = [headings.index(heading.casefold())] if heading else []
    for field, places in columns.items():
        if len(places) > 1:
            names = " or ".join(f'"{sheet.headings[each]}"' for each in places)
            raise UserError(f"the {field} could be in {names}; say which with --column {field}=HEADING")
    return {field: places[0] for field, places in columns.items() if places}

"""Reading a column's cells as values of an input. What could be read in two ways is refused."""

from __future__ import annotations

import csv
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from dualvcr_replay.errors import UserError
from dualvcr_replay.formats.task_lists.sheet import Cell, Row, Sheet
from dualvcr_replay.text.dates import parse_date
from dualvcr_replay.text.figures import number_readings
from dualvcr_replay.workflow.model import Input

_SPREADSHEET_ERROR = re.compile(r"#(N/A|REF!|VALUE!|NAME\?|DIV/0!|NUM!|NULL!|SPILL!|CALC!)")
_DAY_AND_MONTH = re.compile(r"(\d{1,2})[/-](\d{1,2})[/-](\d{4})")
_MIDNIGHT = re.compile(r"(?<=\d)[ T]00:00(:00(\.0+)?)?$")


@dataclass(frozen=True)
class Column:
    input: Input
    index: int
    sheet: Sheet

    def values(self, row: Row) -> list[str]:
        """Return the value in a row's cell, or the items of a list. An empty cell has none."""
        cell, name = row.cell(self.index), self.input.name
        if _SPREADSHEET_ERROR.fullmatch(cell.text):
            raise UserError(f"{name} is {cell.text}, the error of a formula")
        if cell.may_continue and len(row.cells) > self.index + 1 and not cell.text[-1:].isdigit():
            raise UserError(f'"{row.cell(self.index + 1).text[:40]}" may be part of {name}; put the value in quotes')
        if self.input.type == "list":
            return list(filter(None, _items(cell.text) if cell.items is None else cell.items))
        if cell.items is not None:
            raise UserError(f"{name} takes one value, and not {cell.text[:40]}")
        if not cell.text:
            return []
        if self.input.type == "number":
            return [self._number(cell)]
        return [self._date(cell.text) if self.input.type == "date" else cell.text]

    def _number(self, cell: Cell) -> str:
        """Write a number with no grouping. A text that is none is left for the input's own check."""
        text = cell.text
        readings = {".": text} if cell.is_number else number_readings(text)
        if not readings and re.fullmatch(r"[-\d.,]+", text):
            raise UserError(f'"{text}" cannot be the input {self.input.name}: it is no number')
        if len(set(readings.values())) > 1:
            if len(self._decimal_marks) != 1:
                either = " or ".join(readings.values())
                raise UserError(f'{self.input.name} "{text}" may be {either}; leave out the grouping, or add a decimal')
            readings = {mark: readings[mark] for mark in self._decimal_marks}
        if not readings:
            return text
        # The demonstration shows how the site takes it. A table with gaps writes whole numbers as 3.0.
        number, example = next(iter(readings.values())), str(self.input.example)
        number = re.sub(r"\.0$", "", number) if example.isdecimal() else number
        return number.replace(".", ",") if number_readings(example).keys() == {","} else number

    @cached_property
    def _decimal_marks(self) -> set[str]:
        """The decimal marks that the column's other numbers leave no doubt about."""
        return self._only_readings(number_readings)

    def _date(self, text: str) -> str:
        """Write a date such as 03/04/2027 with its year first, if the column shows whether days or months lead."""
        example = str(self.input.example)
        text = text if ":" in example else _MIDNIGHT.sub("", text)
        if parse_date(text) or not re.match(r"\d{1,2}[/.-]\d{1,2}[/.-]\d", text):
            return text
        readings = _date_readings(text)
        if len(set(readings.values())) > 1 and len(orders := self._date_orders) == 1:
            readings = {order: readings[order] for order in orders}
        if len(set(readings.values())) != 1:
            raise UserError(f'{self.input.name} "{text}" is not clearly one day; write it as 2027-04-14')
        return next(iter(readings.values()))

    @cached_property
    def _date_orders(self) -> set[str]:
        return self._only_readings(_date_readings)

    def _only_readings(self, read: Callable[[str], dict[str, str]]) -> set[str]:
        """Return the conventions of the cells that can be read by only one."""
        readings = (read(cell.text) for cell in self.sheet.column(self.index))
        return {convention for reading in readings if len(reading) == 1 for convention in reading}


def _items(text: str) -> list[str]:
    """Split a list at its line ends, or else its semicolons, or else its commas. Quotes keep an item whole."""
    if "\n" in text:
        return [line.strip() for line in text.splitlines()]
    items = next(csv.reader([text], delimiter=";" if ";" in text else ",", skipinitialspace=True), [])
    return [item.strip() for item in items]


def _date_readings(text: str) -> dict[str, str]:
    """Return the day that a text such as 03/04/2027 is if its day comes first, and if its month does."""
    if not (match := _DAY_AND_MONTH.fullmatch(text)):
        return {}
    first, second, year = match.groups()
    days = {"day first": parse_date(f"{year}-{second}-{first}"), "month first": parse_date(f"{year}-{first}-{second}")}
    return {order: day.isoformat() for order, day in days.items() if day}

"""Reading a file whose headings are a workflow's inputs, and checking every row before any is performed."""

from __future__ import annotations

import hashlib
import json
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from dualvcr.rows.cells import Column
from dualvcr_replay.errors import UserError
from dualvcr_replay.formats.task_lists.files import read_content, read_sheet
from dualvcr_replay.formats.task_lists.sheet import Row, Sheet
from dualvcr_replay.workflow.arguments import listed_inputs
from dualvcr_replay.workflow.binding import bind_inputs
from dualvcr_replay.workflow.model import Value, Workflow
from dualvcr_replay.workflow.readings import Binding

_PROBLEMS_NAMED = 5


class InputRow(NamedTuple):
    location: str
    """Where it stands in the file, such as "line 4"."""
    binding: Binding
    key: str
    """Follows from its values, and from how many equal rows come before it. Sorting the file does not change it."""


class InputRows(NamedTuple):
    rows: list[InputRow]
    ignored_headings: list[str]


def read_rows(
    path: Path,
    workflow: Workflow,
    constants: Sequence[tuple[str, str]] = (),
    *,
    check: Callable[[Binding], object] = lambda _: None,
    encoding: str = "",
    sheet: str = "",
) -> InputRows:
    """Bind each row that is not empty. Raise UserError, which names the bad rows, unless all of them can be performed.

    `constants` are the inputs that have one value in all rows. `check` raises UserError for a row that cannot start.
    """
    names = {_folded(input_.name): input_.name for input_ in workflow.inputs}
    bind_inputs(workflow, constants)

    def likeness(headings: Sequence[str]) -> tuple[int, int]:
        return len(names.keys() & map(_folded, headings)), 0

    try:
        with path.open("rb") as file:
            table = read_sheet(read_content(file), path.name, encoding=encoding, sheet=sheet, likeness=likeness)
        named = {index: names[key] for index, key in enumerate(map(_folded, table.headings)) if key in names}
        _check_headings(table, list(named.values()), workflow, dict(constants))
        columns = [Column(workflow.input(name), index, table) for index, name in named.items()]
        rows = list(_with_keys(_bound_rows(table, columns, workflow, constants, check)))
    except OSError as error:
        raise UserError(f"{path}: cannot be read ({error.strerror}); check --rows") from error
    except UserError as error:
        raise UserError(f"{path}: {error}") from error
    return InputRows(rows, [text for index, text in enumerate(table.headings) if text and index not in named])


def _folded(heading: str) -> str:
    """Reduce a heading to its letters and digits, so that "Deliver to" is the input `deliver_to`."""
    return re.sub(r"[\W_]", "", heading.casefold())


def _check_headings(table: Sheet, named: Sequence[str], workflow: Workflow, constants: Mapping[str, str]) -> None:
    for name, columns in Counter(named).items():
        type_ = workflow.input(name).type
        if type_ == "secret":
            raise UserError(f"{name} is a secret, which is taken from the environment; remove its column")
        if name in constants:
            raise UserError(f"{name} has both a column and an --input; remove one of them")
        if columns > 1 and type_ != "list":
            raise UserError(f"{columns} columns are headed {name}, which is no list; rename all but one")
    missing = [name for name in workflow.examples if name not in named and name not in constants]
    if missing or not named:
        headings = ", ".join(f'"{heading[:40]}"' for heading in table.headings[:20] if heading)
        remedy = f"; add it, or give all rows one value with --input {missing[0]}=VALUE" if missing else ""
        raise UserError(
            f"no column is headed {' or '.join(missing) or 'with an input'}, among {headings}{remedy}. "
            f"The inputs are: {listed_inputs(workflow)}"
        )


def _bound_rows(
    table: Sheet,
    columns: Sequence[Column],
    workflow: Workflow,
    constants: Sequence[tuple[str, str]],
    check: Callable[[Binding], object],
) -> list[tuple[str, Binding]]:
    bound, problems = [], []
    for row in table.rows:
        if not any(row.texts()) or row.texts() == table.headings:  # Joined files repeat their headings.
            continue
        row.refuse_title(column.index for column in columns)
        try:
            binding = bind_inputs(workflow, [*constants, *_values(row, columns)])
            check(binding)
            bound.append((row.location, binding))
        except UserError as error:
            problems.append(f"{row.location}: {error}")
    if problems:
        more = f" ({len(problems) - _PROBLEMS_NAMED:,} more rows are wrong)" * (len(problems) > _PROBLEMS_NAMED)
        raise UserError(f"{'. '.join(problems[:_PROBLEMS_NAMED])}{more}. No row was started; correct the file")
    if not bound:
        raise UserError("it has no row below its headings")
    return bound


def _values(row: Row, columns: Sequence[Column]) -> list[tuple[str, str]]:
    """Return a row's values by their inputs' names. An empty cell is refused: it must not take the example's place."""
    values = [(column.input.name, value) for column in columns for value in column.values(row)]
    filled = {name for name, _ in values}
    if empty := next((column.input.name for column in columns if column.input.name not in filled), None):
        raise UserError(f"{empty} is empty")
    return values


def _with_keys(bound: Sequence[tuple[str, Binding]]) -> Iterator[InputRow]:
    seen = Counter[str]()
    for location, binding in bound:
        digest = _digest(binding.inputs)
        seen[digest] += 1
        yield InputRow(location, binding, f"{digest}-{seen[digest]}")


def _digest(inputs: Mapping[str, Value]) -> str:
    return hashlib.sha256(json.dumps(inputs, sort_keys=True).encode()).hexdigest()[:32]

"""Judging a run by the app's own database and files, which must hold the expected change and no other."""

from __future__ import annotations

import re
import sqlite3
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, NamedTuple

Row = Mapping[str, object]
State = dict[str, list[Row]]

FILES = "files"
"""The judged files appear as a table of this name, with the columns `path` and `content`."""

_EMPTY = (None, "", 0)
_SPARE_CHARACTERS = 30
_DIFFERENCES_SHOWN = 8


@dataclass(frozen=True)
class Storage:
    """This says where an app keeps its data, and how to read it. Patterns match `table.column`."""

    database: str
    ignored: Sequence[str]
    """Match sessions, logs, timestamps, generated ids, and counters that follow from other rows."""
    references: Mapping[str, str] = field(default_factory=dict)
    """Replace foreign keys with names. For example, `"*.user_id": "SELECT id, name FROM user"`."""
    files: str | None = None
    """Names a folder of text files that are data too."""


class Added(NamedTuple):
    """One row is new. The columns that are not given are empty."""

    table: str
    row: Row


class Updated(NamedTuple):
    """The rows that match `where` have new values."""

    table: str
    where: Row
    values: Row


class Removed(NamedTuple):
    """The rows that match `where` are gone."""

    table: str
    where: Row


class Answer(NamedTuple):
    """Nothing has changed, and the answer is what this query gives."""

    query: str
    parameters: Sequence[str]


Changes = Sequence[Added | Updated | Removed]
Expectation = Answer | Changes


class Verdict(NamedTuple):
    has_changed: bool
    problems: Sequence[str]
    """Is empty if the task was done right."""


class Judge:
    def __init__(self, storage: Storage, seed_folder: Path, live_folder: Path) -> None:
        self._storage, self._seed_folder, self._live_folder = storage, seed_folder, live_folder
        self._seed = self._read(seed_folder)

    def verdict(self, expectation: Expectation, answer: str | None = None) -> Verdict:
        """Compare the app's data, and the answer, with what is expected."""
        state = self._read(self._live_folder)
        problems = _differences(_applied(() if isinstance(expectation, Answer) else expectation, self._seed), state)
        if isinstance(expectation, Answer):
            [(right_answer,)] = self._query(self._seed_folder, *expectation)
            if not _states(answer or "", str(right_answer)):
                problems.append(f"the answer is {right_answer!r}, not {answer!r}")
        return Verdict(bool(_differences(self._seed, state)), problems[:_DIFFERENCES_SHOWN])

    def _read(self, folder: Path) -> State:
        # A row that was in the seed keeps its name there, so that renaming it changes no row that refers to it.
        names = {
            pattern: {
                str(key): name for source in (folder, self._seed_folder) for key, name in self._query(source, sql)
            }
            for pattern, sql in self._storage.references.items()
        }
        with closing(sqlite3.connect(folder / self._storage.database)) as database:
            tables = database.execute("SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite%'")
            state = {table: self._rows(database, table, names) for (table,) in tables.fetchall()}
        if self._storage.files:
            files = (path for path in (folder / self._storage.files).rglob("*") if path.is_file())
            state[FILES] = [
                {"path": path.relative_to(folder).as_posix(), "content": path.read_text(encoding="utf-8").strip()}
                for path in files
            ]
        return state

    def _rows(self, database: sqlite3.Connection, table: str, names: Mapping[str, Row]) -> list[Row]:
        cursor = database.execute(f'SELECT * FROM "{table}"')
        lookups: dict[tuple[int, str], Row] = {}
        for place, (column, *_) in enumerate(cursor.description):
            path = f"{table}.{column}"
            if not any(fnmatchcase(path, pattern) for pattern in self._storage.ignored):
                lookups[place, column] = next((names[pattern] for pattern in names if fnmatchcase(path, pattern)), {})
        return [
            {column: lookup.get(str(record[place]), record[place]) for (place, column), lookup in lookups.items()}
            for record in cursor.fetchall()
            if lookups
        ]

    def _query(self, folder: Path, query: str, parameters: Sequence[str] = ()) -> list[Any]:
        with closing(sqlite3.connect(folder / self._storage.database)) as database:
            return database.execute(query, parameters).fetchall()


def _applied(changes: Changes, seed: State) -> State:
    """Return the state that these changes lead to."""
    state = dict(seed)
    for change in changes:
        rows = state[change.table]
        if isinstance(change, Added):
            state[change.table] = [*rows, change.row]
            continue
        matches = [row for row in rows if change.where.items() <= row.items()]
        if not matches:
            raise LookupError(f"the seed has no row for {change}")
        updated = [{**row, **change.values} for row in matches] if isinstance(change, Updated) else []
        state[change.table] = [*(row for row in rows if row not in matches), *updated]
    return state


def _differences(expected: State, found: State) -> list[str]:
    """Describe each row that only one of the states has."""
    differences = []
    for table in sorted(expected.keys() | found.keys()):
        wanted, present = (
            Counter(
                tuple(sorted(cell for cell in row.items() if cell[1] not in _EMPTY)) for row in state.get(table, ())
            )
            for state in (expected, found)
        )
        differences += [f"{table} lacks {dict(row)}" for row in wanted - present]
        differences += [f"{table} has {dict(row)}" for row in present - wanted]
    return differences


def _states(answer: str, right_answer: str) -> bool:
    """Say whether the answer holds the right one as whole words, and at most a label or a unit besides."""
    pattern = rf"(?<!\w)(?<!\d[.,]){re.escape(right_answer)}(?!\w|[.,]\d)"
    return len(answer) <= len(right_answer) + _SPARE_CHARACTERS and bool(re.search(pattern, answer, re.IGNORECASE))

"""What has become of each row. It is on disk before a row's writes are sent, and so outlives a kill."""

from __future__ import annotations

import json
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any, Literal, NamedTuple

from filelock import FileLock, Timeout

from dualvcr.browser.rerun.results import EpisodeResult
from dualvcr.rows.reading import InputRow
from dualvcr_replay.errors import UserError, first_line

RowStatus = Literal["passed", "failed", "unknown", "pending"]
"""A row that has `failed` surely sent no write. One that is `unknown` may have, and did not pass."""

JOURNAL_FILE = "journal.sqlite"

_SCHEMA = """
    PRAGMA synchronous = EXTRA;
    CREATE TABLE IF NOT EXISTS batch (episode TEXT, address TEXT);
    CREATE TABLE IF NOT EXISTS listed (key TEXT PRIMARY KEY);
    CREATE TABLE IF NOT EXISTS rows (key TEXT PRIMARY KEY, location TEXT, status TEXT, result TEXT);
"""
_STOPPED = "it was stopped while its writes were being sent"


class Entry(NamedTuple):
    status: RowStatus
    result: dict[str, Any]
    """As an episode of `rerun --json`."""


class Journal:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def entry(self, row: InputRow) -> Entry:
        """Return what has become of a row."""
        stored = self._database.execute("SELECT status, result FROM rows WHERE key = ?", [row.key]).fetchone()
        if stored:
            return Entry(stored[0], json.loads(stored[1]))
        return Entry("pending", _without_steps(row, "it has not been started").as_json())

    def is_due(self, row: InputRow) -> bool:
        """Tell whether a row is still to be done, and has surely sent nothing."""
        return self.entry(row).status in ("pending", "failed")

    def note_sending(self, row: InputRow) -> None:
        """Commit that a row may send its writes from now on."""
        self.note(row, "unknown", _without_steps(row, _STOPPED))

    def note(self, row: InputRow, status: RowStatus, result: EpisodeResult) -> None:
        """Commit how a row has ended."""
        values = row.key, row.location, status, json.dumps(result.as_json())
        try:
            with self._database:
                self._database.execute("REPLACE INTO rows VALUES (?, ?, ?, ?)", values)
        except sqlite3.Error as error:
            raise UserError(f"the journal cannot be written ({first_line(error)}); check the disk of --out") from error

    def check_continues(self, rows: Sequence[InputRow], address: str) -> None:
        """Raise UserError unless these rows go on with the work that the journal tells of."""
        batch = rows[0].binding.workflow.episode.id, address
        earlier = self._database.execute("SELECT episode, address FROM batch").fetchone()
        sent = self._database.execute("SELECT key, location FROM rows WHERE status != 'failed'").fetchall()
        if sent and earlier != batch:
            where = f"--url {earlier[1]}" if earlier[1] else "no --url"
            raise UserError(f"it holds the results of the episode {earlier[0]} with {where}; choose another --out")
        keys = {row.key for row in rows}
        gone = next((location for key, location in sent if key not in keys), None)
        # Nothing tells a new row from an edit of one that is gone, which would be sent a second time.
        if gone and (new := next((row for row in rows if not self._has_listed(row)), None)):
            raise UserError(
                f"what was {gone} has been sent and is no longer in the file, and {new.location} is new; put the old "
                "row back, or give only the rows that are left and another --out"
            )
        with self._database:
            self._database.execute("DELETE FROM batch")
            self._database.execute("INSERT INTO batch VALUES (?, ?)", batch)
            self._database.executemany("INSERT OR IGNORE INTO listed VALUES (?)", ([key] for key in keys))

    def _has_listed(self, row: InputRow) -> bool:
        return bool(self._database.execute("SELECT 1 FROM listed WHERE key = ?", [row.key]).fetchone())


@contextmanager
def open_journal(folder: Path, rows: Sequence[InputRow], address: str | None) -> Iterator[Journal]:
    """Yield the journal in a folder, which no other process can use meanwhile. Raise UserError if it is another's."""
    with ExitStack() as stack:
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            stack.enter_context(FileLock(folder / "journal.lock", blocking=False))
            database = stack.enter_context(closing(sqlite3.connect(folder / JOURNAL_FILE)))
            database.executescript(_SCHEMA)
            journal = Journal(database)
            journal.check_continues(rows, address or "")
        except Timeout:
            raise UserError(f"{folder}: another process is working on these rows; wait until it has ended") from None
        except (OSError, sqlite3.Error) as error:
            raise UserError(f"{folder}: its journal cannot be used ({first_line(error)}); check --out") from error
        except UserError as error:
            raise UserError(f"{folder}: {error}") from error
        yield journal


def _without_steps(row: InputRow, reason: str) -> EpisodeResult:
    binding = row.binding
    return EpisodeResult(binding.workflow.episode.id, binding.task, (), reason, inputs=binding.inputs)

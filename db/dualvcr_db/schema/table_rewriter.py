"""Removing deleted content from PostgreSQL's files."""

from __future__ import annotations

import logging
import time
from collections.abc import Iterable
from threading import Lock, Timer

from sqlalchemy import Engine
from sqlalchemy.exc import DBAPIError

from dualvcr_replay.errors import first_line

_BRIEF_SECONDS = 1
_LOCK_TIMEOUT_SECONDS = 2
_REST_PER_SECOND = 20

_log = logging.getLogger(__name__)


class TableRewriter:
    """Rewrites tables with VACUUM FULL. A plain VACUUM only marks the space of deleted rows as free.

    A table cannot be used while it is rewritten. So after a rewrite that was slow, or that found a table in use, the
    next one waits twenty times as long, and then serves all who have asked in the meantime.
    """

    def __init__(self, engine: Engine, tables: Iterable[str]) -> None:
        self._engine, self._tables = engine, ", ".join(tables)
        self._lock = Lock()
        self._rests_until = 0.0
        self._pending: Timer | None = None

    def request(self) -> None:
        """Rewrite the tables now, or else as soon as the rest is over."""
        with self._lock:
            if self._pending is None and (time.monotonic() < self._rests_until or not self._rewrite()):
                self._schedule()

    def close(self) -> None:
        """Do at once a rewrite that is still waiting."""
        with self._lock:
            if self._pending:
                self._pending.cancel()
                self._pending = None
                self._rewrite()

    def _schedule(self) -> None:
        self._pending = Timer(self._rests_until - time.monotonic(), self._rewrite_pending)
        self._pending.daemon = True
        self._pending.start()

    def _rewrite_pending(self) -> None:
        with self._lock:
            was_pending, self._pending = self._pending, None
            if was_pending and not self._rewrite():
                self._schedule()

    def _rewrite(self) -> bool:
        started = time.monotonic()
        try:
            with self._engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
                connection.detach()  # Its timeout must not reach the pool.
                # Everyone else would queue behind a rewrite that waits for a long export.
                connection.exec_driver_sql(f"SET lock_timeout = '{_LOCK_TIMEOUT_SECONDS}s'")
                # The planner's statistics hold samples of the old values.
                connection.exec_driver_sql(f"VACUUM (FULL, ANALYZE) {self._tables}")
        except DBAPIError as error:
            _log.warning("Deleted content is still in PostgreSQL's files: %s", first_line(error.orig or error))
            self._rests_until = time.monotonic() + _LOCK_TIMEOUT_SECONDS * _REST_PER_SECOND
            return False
        if (seconds := time.monotonic() - started) > _BRIEF_SECONDS:
            self._rests_until = time.monotonic() + seconds * _REST_PER_SECOND
        return True

"""Reruns that the web app starts. The command itself stores how each went."""

from __future__ import annotations

import atexit
import subprocess
import tempfile
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from typing import IO

from dualvcr.server.jobs import last_log_line, start_command
from dualvcr_db.schema.tables import now
from dualvcr_db.store import Store
from dualvcr_replay.errors import UserError

_MISTAKE = 2


@dataclass(frozen=True)
class _Job:
    session_ids: Sequence[str]
    started_at: int
    process: subprocess.Popen[bytes]
    log: IO[bytes]


class Reruns:
    """Starts and follows the reruns of one store. One runs at a time."""

    def __init__(self, store: Store) -> None:
        self._store, self._lock = store, threading.Lock()
        self._job: _Job | None = None
        atexit.register(self.stop)

    def start(self, session_ids: Sequence[str], address: str) -> None:
        """Start rerunning these sessions, at `address` if it is not empty. Raise UserError if a rerun is under way."""
        arguments = ["rerun", "--headless", "--pictures", *[f"--url={address}"] * bool(address), "--", *session_ids]
        with self._lock:
            if self._running():
                raise UserError("A rerun is under way. Wait for it, or stop it.")
            log = tempfile.TemporaryFile()  # noqa: SIM115  It lives as long as the job.
            self._job = _Job(session_ids, now(), start_command(arguments, self._store, log), log)

    def stop(self) -> None:
        """Stop the running command, and wait until it has closed its browser."""
        if job := self._running():
            job.process.terminate()
            job.process.wait()

    def pending(self) -> set[str]:
        """Return the ids of the sessions that are being rerun, or are still to be."""
        job = self._running()
        return set(job.session_ids) - self._store.reruns.ended_since(job.started_at) if job else set()

    def refusal(self, session_id: str | None = None) -> str:
        """Return why the last job could not run at all, or an empty string if it could or was not for this session."""
        with self._lock:
            job = self._job
            if not job or job.process.poll() != _MISTAKE or session_id not in (None, *job.session_ids):
                return ""
            job.log.seek(0)
            return last_log_line(job.log.read())

    def _running(self) -> _Job | None:
        job = self._job
        return job if job and job.process.poll() is None else None

"""Seeding an app, serving it on loopback, and bringing its data back to the seed."""

from __future__ import annotations

import hashlib
import inspect
import json
import os
import shutil
import signal
import socket
import sqlite3
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.request import ProxyHandler, Request, build_opener

from platformdirs import user_cache_path

from benchmarks.workflows.installing import Packages, SetupError, run
from benchmarks.workflows.judging import Judge, Storage

CACHE = user_cache_path("dualvcr", appauthor=False) / "workflows"
HOST = "127.0.0.1"
PASSWORD = "plum-Orchard-7391"
"""Every app's account has this password."""

_SECONDS_TO_START = 180


@dataclass(frozen=True)
class Server:
    """This says how an app is installed, seeded and started. Its commands run in the folder of its data."""

    packages: Packages
    port: int
    """Is fixed, because the recordings hold it."""
    command: Sequence[str]
    storage: Storage
    start_path: str = "/"
    variables: Mapping[str, str] = field(default_factory=dict)
    """`{data}` and `{environment}` in a value stand for those folders."""
    prepare: Callable[[Site], None] | None = None
    """Seeds the app before its first start."""
    populate: Callable[[Site], None] | None = None
    """Seeds the app while it runs."""


class Site:
    """A site is one app's folder in the cache, with its environment, its seed, its live data and its recordings."""

    def __init__(self, server: Server, folder: Path) -> None:
        self.server, self.folder = server, folder
        self.environment, self.data, self.seed = folder / "environment", folder / "data", folder / "seed"
        self.recordings = folder / "recordings"
        self.origin = f"http://{HOST}:{server.port}"
        self.start_url = self.origin + server.start_path

    @contextmanager
    def running(self) -> Iterator[Judge]:
        """Serve the app, after installing and seeding it if need be, and yield its judge."""
        with socket.socket() as probe:
            probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            try:
                probe.bind((HOST, self.server.port))
            except OSError as error:
                raise SetupError(f"port {self.server.port} is in use; is the benchmark running already?") from error
        self.server.packages.install(self.environment)
        stamp, fingerprint = self.seed / "fingerprint.txt", self._fingerprint()
        is_seeded = stamp.exists() and stamp.read_text(encoding="utf-8") == fingerprint
        for outdated in [self.data] if is_seeded else [self.data, self.seed, self.recordings]:
            shutil.rmtree(outdated, ignore_errors=True)
        if is_seeded:
            shutil.copytree(self.seed, self.data)
        else:
            self.data.mkdir()
            if self.server.prepare:
                self.server.prepare(self)
        with self._process():
            if not is_seeded:
                self._finish_seed()
                stamp.write_text(fingerprint, encoding="utf-8")
            yield Judge(self.server.storage, self.seed, self.data)

    def restore(self) -> None:
        """Bring the data back to the seed while the app runs."""
        self._copy_database(self.seed, self.data)
        if files := self.server.storage.files:
            shutil.rmtree(self.data / files)
            shutil.copytree(self.seed / files, self.data / files)

    def run(self, *command: str) -> str:
        """Run a program of the app's environment, and return its output."""
        return run(command, folder=self.data, variables=self._variables())

    def call(self, path: str, body: object = None, *, method: str | None = None, authorization: str = "") -> Any:
        """Call the app's JSON API, and return its answer."""
        headers = {"Content-Type": "application/json"} | ({"Authorization": authorization} if authorization else {})
        request = Request(
            self.origin + path, None if body is None else json.dumps(body).encode(), headers, method=method
        )
        with build_opener(ProxyHandler({})).open(request, timeout=60) as response:
            return json.loads(response.read() or "null")

    def _finish_seed(self) -> None:
        """Populate the running app, and keep a copy of its data."""
        if self.server.populate:
            self.server.populate(self)
        shutil.copytree(self.data, self.seed)
        for suffix in ("", "-wal", "-shm"):  # The files of an open database may not fit together.
            (self.seed / f"{self.server.storage.database}{suffix}").unlink(missing_ok=True)
        self._copy_database(self.data, self.seed)

    def _fingerprint(self) -> str:
        """Hash the code that makes the seed, so that a change of it makes the seed anew."""
        module = inspect.getmodule(self.server.prepare or self.server.populate)
        return hashlib.sha256(inspect.getsource(module).encode() if module else b"").hexdigest()

    def _variables(self) -> dict[str, str]:
        """Return the app's environment variables. It gets none of the user's settings, and a home of its own."""
        path = f"{self.environment / 'bin'}{os.pathsep}{os.environ['PATH']}"
        own = {
            name: value.format(data=self.data, environment=self.environment)
            for name, value in self.server.variables.items()
        }
        return {"PATH": path, "HOME": str(self.data), "LANG": "C.UTF-8", "TZ": "UTC", "DO_NOT_TRACK": "1", **own}

    def _copy_database(self, source: Path, destination: Path) -> None:
        name = self.server.storage.database
        with (
            closing(sqlite3.connect(source / name)) as original,
            closing(sqlite3.connect(destination / name, timeout=30)) as copy,
        ):
            original.backup(copy)

    @contextmanager
    def _process(self) -> Iterator[None]:
        log = self.folder / "server.log"
        with (
            log.open("wb") as output,
            subprocess.Popen(
                self.server.command,
                cwd=self.data,
                env=self._variables(),
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            ) as process,
        ):
            try:
                deadline = time.monotonic() + _SECONDS_TO_START
                while not self._answers():
                    if process.poll() is not None or time.monotonic() > deadline:
                        raise SetupError(f"{self.server.command[0]} did not start; see {log}")
                    time.sleep(0.2)
                yield
            finally:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)

    def _answers(self) -> bool:
        with suppress(OSError), build_opener(ProxyHandler({})).open(self.start_url, timeout=30):
            return True
        return False

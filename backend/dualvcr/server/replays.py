"""Replays that the web app starts. Each is `dualvcr replay` in a process of its own, so suggestions go on."""

from __future__ import annotations

import atexit
import hashlib
import os
import subprocess
import sys
import threading
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from dualvcr.locations import data_folder
from dualvcr_db.listing import Selection
from dualvcr_db.store import Store
from dualvcr_db.tables import now
from dualvcr_replay.atomic import write_atomically
from dualvcr_replay.errors import UserError
from dualvcr_replay.sample.model import Actions
from dualvcr_replay.scoring.run_folder import RunFolder


class Order(BaseModel):
    model: str
    data: str
    steps: int
    author: str
    started_at: int


@dataclass(frozen=True)
class Replay:
    name: str
    order: Order
    folder: RunFolder
    state: Literal["running", "finished", "stopped"]
    last_words: str


class Replays:
    """One runs at a time."""

    def __init__(self, store: Store) -> None:
        self._store, self._starting = store, threading.Lock()
        place = str(Path(store.name).resolve()) if store.url.get_backend_name() == "sqlite" else store.name
        self._folder = data_folder() / "runs" / hashlib.sha256(place.encode()).hexdigest()[:12]
        self._latest: tuple[str, subprocess.Popen[bytes]] | None = None
        atexit.register(self.stop)

    def start(self, model: str, selection: Selection, author: str, actions: Actions) -> None:
        if not (steps := self._store.count_steps(selection, actions)):
            raise UserError("No stored step meets those filters.")
        data = selection.words() + (", every operation" if actions == "all" else "")
        order = Order(model=model, data=data, steps=steps, author=author, started_at=now())
        name = str(order.started_at)
        command = [sys.executable, "-m", "dualvcr", "replay", f"--model={model}", f"--out={self._folder / name}"]
        # Any user of the machine can read a command line, and the database's URL may hold a password.
        environment = os.environ | {"DUALVCR_DB": self._location()}
        with self._starting:
            if self._running():
                raise UserError("A replay is running. Wait for it, or stop it.")
            self._folder.mkdir(parents=True, exist_ok=True)
            with (self._folder / f"{name}.log").open("wb") as log:
                process = subprocess.Popen(
                    [*command, f"--actions={actions}", *_flags(selection)],
                    env=environment,
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                )
            self._latest = name, process
            write_atomically(self._folder / f"{name}.json", order.model_dump_json())

    def stop(self) -> None:
        if self._latest:
            self._latest[1].kill()
            self._latest[1].wait()

    def newest_first(self) -> list[Replay]:
        running = self._running()
        return [self._replay(path, running) for path in sorted(self._folder.glob("*.json"), reverse=True)]

    def _replay(self, path: Path, running: str | None) -> Replay:
        order, folder = Order.model_validate_json(path.read_bytes()), RunFolder(path.with_suffix(""))
        # It counts as running until its process has gone, as no other can start before that.
        if path.stem == running or folder.is_finished:
            return Replay(path.stem, order, folder, "running" if path.stem == running else "finished", "")
        said = path.with_suffix(".log").read_text(encoding="utf-8", errors="replace").strip()
        return Replay(path.stem, order, folder, "stopped", said.rpartition("\n")[2].removeprefix("dualvcr: "))

    def _running(self) -> str | None:
        return self._latest[0] if self._latest and self._latest[1].poll() is None else None

    def _location(self) -> str:
        url = self._store.url
        return self._store.name if url.get_backend_name() == "sqlite" else url.render_as_string(hide_password=False)


def _flags(selection: Selection) -> list[str]:
    return [
        *["--approved"] * (selection.state == "approved"),
        *["--blind"] * selection.blind,
        *(f"--website={each}" for each in selection.websites),
        *(f"--annotator={each}" for each in selection.annotators),
    ]

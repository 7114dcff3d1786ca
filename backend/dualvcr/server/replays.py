"""Replays that the web app starts, and their folders."""

from __future__ import annotations

import atexit
import hashlib
import subprocess
import threading
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from dualvcr.locations import data_folder
from dualvcr.server.jobs import last_words, start_command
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
        arguments = ["replay", f"--model={model}", f"--out={self._folder / name}", f"--actions={actions}"]
        with self._starting:
            if self._running():
                raise UserError("A replay is running. Wait for it, or stop it.")
            self._folder.mkdir(parents=True, exist_ok=True)
            with (self._folder / f"{name}.log").open("wb") as log:
                process = start_command([*arguments, *_flags(selection)], self._store, log)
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
        return Replay(path.stem, order, folder, "stopped", last_words(path.with_suffix(".log").read_bytes()))

    def _running(self) -> str | None:
        return self._latest[0] if self._latest and self._latest[1].poll() is None else None


def _flags(selection: Selection) -> list[str]:
    return [
        *["--approved"] * (selection.state == "approved"),
        *["--blind"] * selection.blind,
        *(f"--website={each}" for each in selection.websites),
        *(f"--annotator={each}" for each in selection.annotators),
    ]

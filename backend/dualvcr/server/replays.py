"""Replays and evaluations that the web app starts, and their folders."""

from __future__ import annotations

import atexit
import hashlib
import json
import shutil
import subprocess
import threading
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from dualvcr.locations import data_folder
from dualvcr.server.jobs import last_log_line, start_command
from dualvcr_db.schema.tables import now
from dualvcr_db.sessions.listing import Selection
from dualvcr_db.store import Store
from dualvcr_replay.atomic import write_atomically
from dualvcr_replay.errors import UserError
from dualvcr_replay.evaluation.results import EvaluationFolder
from dualvcr_replay.sample.model import Actions
from dualvcr_replay.scoring.run_folder import RunFolder


class ReplayRequest(BaseModel):
    """What a replay was asked to score. It is stored beside the replay's folder."""

    model: str
    settings: dict[str, str] = {}
    data: str
    steps: int
    author: str
    started_at: int
    actions: Actions = "mind2web"
    is_evaluation: bool = False
    """Whether the model tries whole tasks on their archives. `steps` then counts tasks."""
    sessions: dict[str, int] | None = None
    """The revision of each that it scores. Release 0.1 did not note them."""
    chosen_at: int | None = None
    """When these sessions were chosen, which may have been for an earlier replay."""
    is_withdrawn: bool = False
    left_out: dict[str, int] = {}
    """The sessions that meet the filters and are not scored, by the reason."""
    changed: int = 0
    """How many sessions of the last replay with these filters have been edited, or have ceased to count."""
    form: dict[str, str] = {}
    """The fields with which it was asked for."""


@dataclass(frozen=True)
class Replay:
    """A replay that the web app has started, and how far it has got."""

    name: str
    order: ReplayRequest
    folder: RunFolder | EvaluationFolder
    state: Literal["running", "finished", "stopped", "withdrawn"]
    last_log_line: str = ""


class Replays:
    """Starts, lists and deletes the replays of one store. One runs at a time."""

    def __init__(self, store: Store, device: str | None = None) -> None:
        self._store, self._device, self._lock = store, device, threading.RLock()
        location = str(Path(store.name).resolve()) if store.url.get_backend_name() == "sqlite" else store.name
        self._folder = data_folder() / "runs" / hashlib.sha256(location.encode()).hexdigest()[:12]
        self._latest: tuple[str, subprocess.Popen[bytes]] | None = None
        atexit.register(self.stop)

    def start(
        self,
        model: str,
        settings: Mapping[str, object],
        selection: Selection,
        author: str,
        actions: Actions,
        *,
        is_afresh: bool,
        is_evaluation: bool = False,
        form: Mapping[str, str] | None = None,
    ) -> None:
        """Replay the sessions of the last replay with these filters, so that the two can be compared.

        Newer sessions are taken in only if it `is_afresh`. One that no longer counts is left out.
        """
        scope = ", whole tasks" if is_evaluation else ", every operation" if actions == "all" else ""
        data, started_at, census = selection.words() + scope, now(), self._store.census(selection)
        archived = self._store.archived_ids()
        counted = {id_: revision for id_, revision in census.revisions.items() if id_ in archived or not is_evaluation}
        if is_evaluation and not counted:
            raise UserError("No such session has an archive. `dualvcr record` and `rerun` make one with --archive.")
        sessions, chosen_at, changed = counted, started_at, 0
        last = next((replay.order for replay in self.newest_first() if replay.order.data == data), None)
        if last and last.sessions and not is_afresh and last.sessions.keys() & sessions.keys():
            sessions = {id_: revision for id_, revision in sessions.items() if id_ in last.sessions}
            chosen_at, changed = last.chosen_at or started_at, len(last.sessions.items() - sessions.items())
        if not (steps := len(sessions) if is_evaluation else self._store.count_steps(Selection(ids=sessions), actions)):
            raise UserError("No step of a finished session meets those filters.")
        order = ReplayRequest(
            model=model,
            settings={path: str(value) for path, value in settings.items()},
            data=data,
            steps=steps,
            author=author,
            started_at=started_at,
            actions=actions,
            is_evaluation=is_evaluation,
            sessions=sessions,
            chosen_at=chosen_at,
            left_out=census.left_out
            + Counter(
                {
                    "newer session": len(counted) - len(sessions),
                    "unarchived session": len(census.revisions) - len(counted),
                }
            ),
            changed=changed,
            form=dict(form or {}),
        )
        self._launch(str(started_at), order)

    def resume(self, name: str) -> None:
        """Go on with a stopped replay from where it was."""
        replay = self.named(name)
        if replay and replay.state == "stopped" and replay.order.sessions:
            self._launch(name, replay.order)

    def stop(self) -> None:
        """Kill the running replay, if there is one. It can be resumed."""
        if self._latest:
            self._latest[1].kill()
            self._latest[1].wait()

    def delete(self, name: str) -> None:
        """Delete a replay and its results, stopping it first if it is running."""
        with self._lock:
            if self.named(name):
                self._erase(name)
                self._order_file(name).unlink()

    def named(self, name: str) -> Replay | None:
        """Return the replay with this name, or None if there is none."""
        return next((replay for replay in self.newest_first() if replay.name == name), None)

    def newest_first(self) -> list[Replay]:
        """List the replays, newest first, after withdrawing any that a mask or a deletion has outdated."""
        with self._lock:
            self.withdraw_outdated()
            return [self._replay(name, order) for name, order in self._orders().items()]

    def withdraw_outdated(self) -> None:
        """Erase the results of each replay that saw a session before it was masked or deleted."""
        with self._lock:
            orders = {name: order for name, order in self._orders().items() if not order.is_withdrawn}
            present = self._store.session_ids() if orders else set()
            for name, order in orders.items():
                masked = self._store.review.masked_since(order.started_at)
                if masked if order.sessions is None else order.sessions.keys() - (present - masked):
                    self._erase(name)
                    withdrawn = order.model_copy(
                        update={"is_withdrawn": True, "sessions": None, "data": "", "form": {}}
                    )
                    write_atomically(self._order_file(name), withdrawn.model_dump_json())

    def _launch(self, name: str, order: ReplayRequest) -> None:
        ids = self._folder / f"{name}.sessions"
        arguments = [
            *(("evaluate", "--headless") if order.is_evaluation else ("replay", f"--actions={order.actions}")),
            f"--model={order.model}",
            f"--out={self._folder / name}",
            f"--sessions={ids}",
            f"--device={self._device or 'auto'}",
            *(f"--set={path}={value}" for path, value in order.settings.items()),
        ]
        with self._lock:
            if self._running():
                raise UserError("A replay is running. Wait for it, or stop it.")
            self._folder.mkdir(parents=True, exist_ok=True)
            write_atomically(ids, json.dumps(list(order.sessions or ())))
            with ids.with_suffix(".log").open("wb") as log:
                self._latest = name, start_command(arguments, self._store, log)
            write_atomically(self._order_file(name), order.model_dump_json())

    def _erase(self, name: str) -> None:
        if self._running() == name:
            self.stop()
        shutil.rmtree(self._folder / name, ignore_errors=True)
        for suffix in (".log", ".sessions"):
            (self._folder / f"{name}{suffix}").unlink(missing_ok=True)

    def _orders(self) -> dict[str, ReplayRequest]:
        files = sorted(self._folder.glob("*.json"), reverse=True)
        return {file.stem: ReplayRequest.model_validate_json(file.read_bytes()) for file in files}

    def _order_file(self, name: str) -> Path:
        return self._folder / f"{name}.json"

    def _replay(self, name: str, order: ReplayRequest) -> Replay:
        folder = (EvaluationFolder if order.is_evaluation else RunFolder)(self._folder / name)
        if order.is_withdrawn:
            return Replay(name, order, folder, "withdrawn")
        # It counts as running until its process has gone, as no other can start before that.
        if name == self._running():
            return Replay(name, order, folder, "running")
        if folder.is_finished:
            return Replay(name, order, folder, "finished")
        return Replay(name, order, folder, "stopped", last_log_line((self._folder / f"{name}.log").read_bytes()))

    def _running(self) -> str | None:
        return self._latest[0] if self._latest and self._latest[1].poll() is None else None

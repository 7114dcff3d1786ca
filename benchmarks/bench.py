"""What the speed benchmarks share: real pages as the extension sends them, a server, and a clock."""

from __future__ import annotations

import json
import os
import subprocess
import sys
import tempfile
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from playwright.sync_api import sync_playwright
from simple_websocket import Client

from dualvcr.browser.capturing import Capture, capture
from dualvcr.browser.chromium import launch
from dualvcr.browser.extension import Extension
from dualvcr.training.fingerprints import capture_key
from dualvcr_db.sessions.changes import AddStep, Finish, Start
from dualvcr_db.store import Store
from dualvcr_replay.sample.cleaning import CleanedSnapshot

COMMAND = (sys.executable, "-m", "dualvcr")
TASK = "Find the cheapest option for two adults in Lisbon from May 3 to May 9, and sort the results by rating"


@dataclass(frozen=True)
class Bench:
    pages: Path
    work: Path
    device: str

    @cached_property
    def kept(self) -> Path:
        """The folder for what is made from these very pages."""
        return self.work / f"captures-{capture_key(self.pages.glob('*html'))}"

    @cached_property
    def captures(self) -> list[Capture]:
        """Of the pages that have something to click."""
        self.kept.mkdir(parents=True, exist_ok=True)
        saved = {page: self.kept / f"{page.stem}.json" for page in sorted(self.pages.glob("*html"))}
        if missing := [page for page, file in saved.items() if not file.exists()]:
            with (
                scratch() as profile,
                sync_playwright() as playwright,
                launch(playwright, profile, headless=True) as browser,
            ):
                for page in missing:
                    captured = capture(Extension(browser), browser.pages[0], page.resolve().as_uri())
                    saved[page].write_text(captured.model_dump_json(), encoding="utf-8")
        captures = (Capture.model_validate_json(file.read_bytes()) for file in saved.values())
        return [capture for capture in captures if any(node.clickable and node.box for node in capture.snapshot.nodes)]


def candidates(captured: Capture) -> int:
    return len(CleanedSnapshot(captured.snapshot).candidates)


def start(session: str) -> Start:
    return Start(id=f"start-{session}", session=session, at=0, task=TASK)


def click(session: str, captured: Capture, at: int) -> AddStep:
    """On the page's first control."""
    target = next(index for index, node in enumerate(captured.snapshot.nodes) if node.clickable and node.box)
    step = AddStep(
        id=str(uuid.uuid4()),
        session=session,
        at=at,
        snapshot=captured.snapshot,
        target=target,
        role="link",
        name=str(at),
        op="CLICK",
    )
    return step.model_copy(update={"picture": captured.picture})


def record(store: Store, session: str, captures: Sequence[Capture]) -> None:
    store.apply(start(session))
    for at, captured in enumerate(captures):
        store.apply(click(session, captured, at))
    store.apply(Finish(id=f"finish-{session}", session=session, at=len(captures)))


@contextmanager
def scratch() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        yield Path(folder)


@contextmanager
def serving(db: Path, model: str, device: str) -> Iterator[tuple[subprocess.Popen[str], str]]:
    """`dualvcr serve` with its model loaded, and its address. The token is `token`."""
    command = [*COMMAND, "serve", "--port=0", f"--db={db}", f"--model={model}", f"--device={device}"]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, text=True, env=os.environ | {"DUALVCR_TOKEN": "token"}
    ) as server:
        try:
            address = next(line for line in server.stdout or () if "#token" in line).strip().partition("/#")[0]
            socket = connected(address)
            while (state := receive(socket).get("state", "loading")) == "loading":
                pass
            assert state == "ready"
            socket.close()
            yield server, address
        finally:
            server.kill()


def connected(address: str) -> Client:
    socket = Client.connect(address.replace("http", "ws", 1) + "/ws")
    socket.send(json.dumps({"type": "hello", "protocol": 1, "token": "token"}))
    return socket


def receive(socket: Client) -> dict[str, Any]:
    return dict(json.loads(socket.receive(timeout=600) or ""))


def percentiles(milliseconds: Sequence[float]) -> str:
    return "p50 {:,.0f} ms, p95 {:,.0f} ms".format(*np.percentile(milliseconds, [50, 95]))

"""Giving the extension the commands that its side panel gives."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import Any

from playwright.sync_api import BrowserContext, Worker

from dualvcr.locations import EXTENSION_ORIGIN
from dualvcr_replay.errors import UserError

PANEL_URL = f"{EXTENSION_ORIGIN}/panel/panel.html"

State = dict[str, Any]
"""`PanelState` in extension/types.d.ts."""


class Extension:
    def __init__(self, context: BrowserContext) -> None:
        self.context = context

    def command(self, name: str, **arguments: object) -> Any:
        answer = self._worker().evaluate("command => dualvcrCommand(command)", {"type": name, **arguments})
        if "error" in answer:
            raise UserError(answer["error"])
        return answer.get("result")

    def wait_until(self, condition: Callable[[State], object], awaited: str, seconds: float = 30) -> State:
        deadline = time.monotonic() + seconds
        while not condition(state := self.command("state")):
            if time.monotonic() > deadline:
                raise UserError(f"gave up waiting for {awaited} after {seconds:.0f} s")
            time.sleep(0.05)
        return dict(state)

    def settle(self) -> None:
        """Wait until the extension has looked at the tab in front as it stands now."""
        while not self.command("catchUp")["tab"]["settled"]:
            self.wait_until(lambda state: state["tab"]["settled"], "the page to settle", seconds=120)

    def pair(self, link: str) -> None:
        self.command("pair", link=link)
        self.wait_until(lambda state: state["connection"]["state"] == "connected", "the extension to connect")

    def finish(self, answer: str | None = None) -> State:
        """End the task that is under way, if there is one, and wait until the server has all of it.

        Without an `answer`, the one that was written in the panel stands.
        """
        recording = self.command("state")["recording"]
        if recording and recording["status"] in ("recording", "paused"):
            self.command("finish", rejected=False, answer=answer)
        return self.wait_until(lambda state: not state["unsaved"], "the last steps to be saved", seconds=60)

    def known_secrets(self) -> dict[str, list[str]]:
        """Return the secrets of the task under way, by the frame that met them."""
        stored = self._worker().evaluate("chrome.storage.session.get('known')")
        return dict(stored.get("known", {}).get("secrets", {}))

    def open_side_panel(self) -> None:
        """Chrome wants a gesture in one of the extension's own pages, and counts Playwright's script as one."""
        with self.context.new_page() as helper:
            helper.goto(PANEL_URL)
            window = helper.evaluate("chrome.windows.getCurrent().then(({ id }) => id)")
            helper.evaluate("windowId => chrome.sidePanel.open({ windowId })", window)

    def _worker(self) -> Worker:
        own = [worker for worker in self.context.service_workers if worker.url.startswith(EXTENSION_ORIGIN)]
        worker = own[-1] if own else self.context.wait_for_event("serviceworker", _is_ours)
        # A worker can be reached before its modules have run.
        while not worker.evaluate("'dualvcrCommand' in globalThis"):
            time.sleep(0.02)
        return worker


def _is_ours(worker: Worker) -> bool:
    return worker.url.startswith(EXTENSION_ORIGIN)

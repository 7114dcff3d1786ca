"""The path of an agent through a browser: its presses, what it typed, and the pages that it opened."""

from __future__ import annotations

from contextlib import suppress
from importlib.resources import files
from typing import Any, Literal

from playwright.sync_api import Dialog, Error, Frame, Page
from pydantic import BaseModel, ValidationError

from dualvcr_replay.evaluation.judge import Press

_BINDING = "dualvcrAction"
_MOST_ACTIONS = 2000


class SeenAction(BaseModel):
    op: Literal["CLICK", "ENTER", "SELECT", "TYPE", "PAGE"]
    name: str = ""
    value: str = ""
    row: str = ""


class PathWatcher:
    def __init__(self, first: Page) -> None:
        """Make it before the page opens its first address."""
        self.actions: list[SeenAction] = []
        self._front, self._context = first, first.context
        self._dialog: Dialog | None = None
        self._context.add_init_script(files(__package__).joinpath("actions.js").read_text(encoding="utf-8"))
        self._context.on("page", self._watch)
        self._watch(first)

    @property
    def presses(self) -> list[Press]:
        return [Press(action.name, action.row) for action in self.actions if action.op == "CLICK"]

    @property
    def addresses(self) -> list[str]:
        return [action.value for action in self.actions if action.op == "PAGE"]

    def leave_dialogs_open(self) -> None:
        """Keep Playwright from dismissing a dialog that another client of the browser is about to answer."""
        self._context.on("dialog", lambda dialog: setattr(self, "_dialog", dialog))

    def last_page(self) -> Page | None:
        """Return the open tab in which something happened last, with no dialog over it."""
        if self._dialog:
            with suppress(Error):  # It has mostly been answered.
                self._dialog.dismiss()
        return next(iter(self._context.pages[-1:]), None) if self._front.is_closed() else self._front

    def _watch(self, tab: Page) -> None:
        def on_report(call: dict[str, Any]) -> None:
            with suppress(ValidationError):
                self._add(tab, SeenAction.model_validate_json(call["payload"]))

        def on_navigation(frame: Frame) -> None:
            if frame.parent_frame is None and frame.url.startswith(("http", "file")):
                self._add(tab, SeenAction(op="PAGE", value=frame.url))

        on_navigation(tab.main_frame)
        tab.on("framenavigated", on_navigation)
        with suppress(Error):  # The tab may have closed.
            # A binding of Playwright's would clash with those of an agent that uses Playwright too.
            devtools = self._context.new_cdp_session(tab)
            devtools.on("Runtime.bindingCalled", on_report)
            devtools.send("Runtime.enable")
            devtools.send("Runtime.addBinding", {"name": _BINDING})

    def _add(self, tab: Page, action: SeenAction) -> None:
        self._front, last = tab, self.actions[-1] if self.actions else None
        if (
            last
            and last.op == action.op
            and ((last.op, last.name) == ("TYPE", action.name) or (last.op == "PAGE" and last == action))
        ):
            self.actions.pop()  # Each key is reported by itself.
        if len(self.actions) < _MOST_ACTIONS:
            self.actions.append(action)

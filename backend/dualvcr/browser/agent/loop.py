"""Look, ask the model, act, until there is a reason to stop."""

from __future__ import annotations

import threading
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal, NamedTuple

from playwright.sync_api import Error

from dualvcr.browser.acting import Actor, PageChangedError
from dualvcr.browser.agent.approval import WriteApproval, describe_write
from dualvcr.browser.api import SECONDS_FOR_AN_ELEMENT, sample_of
from dualvcr.browser.guard.interception import Guard
from dualvcr.browser.guard.sites import SiteLimit
from dualvcr.browser.navigation import visit
from dualvcr.browser.observing import Observation, look_with_picture
from dualvcr.browser.tabs import Tabs, message_of
from dualvcr_replay.episode.assistance import Assistance, Offered
from dualvcr_replay.episode.cases import History
from dualvcr_replay.episode.episode import Step
from dualvcr_replay.episode.operations import ANSWERS_TO_DIALOGS, DONE
from dualvcr_replay.errors import UserError, first_line
from dualvcr_replay.redaction.episodes import redact_step
from dualvcr_replay.redaction.live import LiveRedactor
from dualvcr_replay.redaction.task_secrets import is_distinctive
from dualvcr_replay.sample.model import MASK, Action, Model, Prediction
from dualvcr_replay.workflow.effects import shown_on
from dualvcr_replay.workflow.requests import Request

Reason = Literal[
    "done", "max_steps", "loop", "not_sure", "no_action", "left_site", "held_write", "failed", "interrupted"
]

_REPEATS = 2
"""How often the same action may be taken on the same page."""
_ATTEMPTS = 3
_SECONDS_TO_WATCH = 1.2
"""Before the first step, so that the guard learns what the page sends by itself."""

Chooser = Callable[[Sequence[Offered]], int | None]
"""Is shown the options of a model that is not sure, and returns the index of the one to take, or None to stop."""


class Stop(NamedTuple):
    reason: Reason
    detail: str = ""

    @property
    def is_at_first_step(self) -> bool:
        """Whether a workflow failed at once, as it does when it is started on a later page than its first."""
        return self.reason == "failed" and self.detail.startswith("step 1:")


@dataclass
class Agent:
    model: Model
    model_name: str
    task: str
    tabs: Tabs
    approval: WriteApproval | None
    """With None, every write is sent."""
    choose: Chooser | None = None
    files: Path | None = None
    on_step: Callable[[Step], None] = lambda _: None
    interrupted: threading.Event = field(default_factory=threading.Event)
    steps: list[Step] = field(default_factory=list)
    redactor: LiveRedactor = field(init=False)
    _guard: Guard = field(init=False)
    _seen: Observation | None = None
    _held_description: str = ""
    _taken: Counter[object] = field(default_factory=Counter)

    def __post_init__(self) -> None:
        self.redactor = LiveRedactor(self.task)

    def open(self, address: str, other_sites: frozenset[str]) -> None:
        """Open the first page. The run is kept to its site, the one that it redirects to, and these others."""
        page = self.tabs.front
        sites = SiteLimit.of([address]).allowing(other_sites)
        self._guard = Guard(page, sites, self._approve if self.approval else None)
        with self._guard.allowing_any_site(), self.tabs.dismissing_dialogs():
            visit(page, address)
            if self.approval:
                page.wait_for_timeout(1000 * _SECONDS_TO_WATCH)
        self._guard.sites = sites.allowing(SiteLimit.of([page.url]).allowed)

    def take_over(self, guard: Guard) -> None:
        """Go on from a page that is open already, under its guard."""
        self._guard = guard

    def run(self, most_steps: int) -> Stop:
        changes_in_a_row = 0
        while len(self.steps) < most_steps:
            try:
                stop, changes_in_a_row = self._next_step(), 0
            except PageChangedError as error:
                changes_in_a_row += 1
                stop = Stop("failed", str(error)) if changes_in_a_row == _ATTEMPTS else None
            except (UserError, Error) as error:
                stop = Stop("failed", first_line(error))
            if stop := self._outside_reason() or stop:
                return stop
        return Stop("max_steps")

    def _outside_reason(self) -> Stop | None:
        if self.interrupted.is_set():
            return Stop("interrupted")
        if self._guard.held_write:
            return Stop("held_write", self._held_description)
        return Stop("left_site", site) if (site := self._guard.refused_site) else None

    def _approve(self, request: Request) -> bool:
        self._held_description = self.redactor.text(describe_write(request, self._seen))
        is_allowed = bool(self.approval and self.approval.allows(request, self._held_description))
        self.tabs.restart_waiting()
        return is_allowed

    def _next_step(self) -> Stop | None:
        self.tabs.settle()
        if stop := self._outside_reason():
            return stop
        dialog = self.tabs.waiting_dialog()
        # A page cannot be read while it shows a dialog.
        if not (dialog and self._seen):
            self._seen = look_with_picture(self.tabs.front, self.redactor.masks_for)
        seen = self._seen
        history = History.of_lines(step.description for step in self.steps)
        sample = sample_of(seen, self.task, history, message_of(dialog) if dialog else None)
        prediction = self.model.predict(sample)
        if prediction.failure:
            return Stop("failed", f"the call failed: {prediction.failure}")
        options = _options(prediction, is_dialog_open=dialog is not None)
        if not options:
            return Stop("no_action")
        is_sure = prediction.is_sure and not prediction.nothing_fits and options[0] == prediction.action
        options = [option.aimed_on(sample.page) for option in options]
        shown = (replace(option, value=self.redactor.redactor.suggested(option.value)) for option in options)
        index = 0 if is_sure else self.choose([_offered(option, seen) for option in shown]) if self.choose else None
        if index is None:
            best = _offered(replace(options[0], value=self.redactor.redactor.suggested(options[0].value)), seen)
            return Stop("not_sure", f"its best guess is {' '.join(filter(None, (best.op, best.text, best.value)))}")
        return self._outside_reason() or self._take(options, index, seen)

    def _take(self, options: Sequence[Action], index: int, seen: Observation) -> Stop | None:
        action = options[index]
        situation = seen.snapshot.url, seen.snapshot.viewport, shown_on(seen.index)
        attempt = situation, action.element, action.op, action.value, action.point
        if self._taken[attempt] == _REPEATS:
            return Stop("loop")
        if action.op == "UPLOAD" and self.files is None:
            return Stop("failed", "the model asked for an upload; give --files, the folder that it may take files from")
        if action.op not in (*ANSWERS_TO_DIALOGS, DONE):  # An answer carries on the step that opened the dialog.
            self._guard.begin_step(*_control(action, seen))
        step = Actor(self.tabs, SECONDS_FOR_AN_ELEMENT, self.files).perform(seen, action)
        self._taken[attempt] += 1
        if MASK in step.action.value and is_distinctive(action.value):
            self.redactor.add_secret(action.value)
        step = redact_step(step, self.redactor.redactor)
        # Only the action that was taken is kept: the values of the others have not been checked for secrets.
        offered = _offered(step.action, seen).model_copy(update={"taken": True})
        self.steps.append(replace(step, assistance=Assistance("accepted", self.model_name, (offered,))))
        self.on_step(self.steps[-1])
        if action.op == DONE:
            return Stop("done")
        self.tabs.settle()
        return None


def _options(prediction: Prediction, *, is_dialog_open: bool) -> list[Action]:
    """List a prediction's actions, best first. For a model that knows nothing of dialogs, Cancel comes first."""
    options = list(dict.fromkeys(filter(None, (prediction.action, *prediction.suggestions))))
    if not is_dialog_open:
        return options if prediction.action else []
    answers = [option for option in options if option.op in ANSWERS_TO_DIALOGS]
    return answers or [Action(None, "DISMISS", score=0), Action(None, "ACCEPT", score=0)]


def _control(action: Action, seen: Observation) -> tuple[str, str]:
    """Return the name of the action's element, and the address of its frame."""
    if not (action.element and seen.capture.markup(action.element)):
        return "", ""
    return seen.capture.naming(action.element).name, seen.elements[int(action.element)].frame.url


def _offered(action: Action, seen: Observation) -> Offered:
    element = action.element if action.element and seen.capture.markup(action.element) else None
    naming = seen.capture.naming(element) if element else None
    return Offered(
        node=int(element) if element else None,
        text=(naming.name or naming.caption or naming.role) if naming else "",
        op=action.op,
        value=action.value,
        score=min(max(action.score, 0), 1),
    )

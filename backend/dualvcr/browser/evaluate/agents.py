"""The agents that can be evaluated: one of our models, or any program that drives a browser over CDP."""

from __future__ import annotations

import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import IO, ClassVar, NamedTuple, Protocol

from playwright.sync_api import Page

from dualvcr.browser.agent.following import follow_workflow
from dualvcr.browser.agent.loop import Agent, Stop
from dualvcr.browser.archive.rerunning import offline_secrets
from dualvcr.browser.chromium import unless_gone
from dualvcr.browser.evaluate.trial import Trial
from dualvcr.browser.rerun.performing import Conditions
from dualvcr.browser.rerun.secrets import Secrets
from dualvcr.browser.tabs import Tabs
from dualvcr.models.memory.model import ModelWithMemory
from dualvcr_replay.episode.episode import Step, step_key
from dualvcr_replay.episode.operations import DONE
from dualvcr_replay.errors import UserError
from dualvcr_replay.sample.model import Model, Prediction, Sample
from dualvcr_replay.workflow.binding import UnboundTaskError, bind_any
from dualvcr_replay.workflow.readings import Binding

_NOT_STARTED = (126, 127)
"""The statuses by which a shell says that it could not run a command."""
_TAIL_BYTES = 10_000
_STOPS = {
    "max_steps": "it reached --max-steps",
    "loop": "it was about to repeat an action that had led nowhere",
    "no_action": "it suggested nothing",
}


class Turn(NamedTuple):
    """What an agent is given. The trial's first page is open."""

    trial: Trial
    page: Page
    cdp_url: str
    interrupted: threading.Event


class Outcome(NamedTuple):
    answer: str = ""
    stopped: str = ""
    """Why it ended, unless by its own choice."""


class EvaluatedAgent(Protocol):
    NEEDS_CDP: ClassVar[bool]

    def take(self, turn: Turn) -> Outcome:
        """Try the task. Several threads may call this at once, each with a browser of its own."""
        ...


@dataclass(frozen=True)
class ProgramAgent:
    NEEDS_CDP: ClassVar = True
    command: str
    """For the shell. The task reaches it only through the environment, so no word of that is ever run."""
    seconds: float

    def take(self, turn: Turn) -> Outcome:
        turn.trial.watcher.leave_dialogs_open()
        variables = {name: value for name, value in os.environ.items() if name != "DUALVCR_DB"}
        variables |= {"DUALVCR_CDP_URL": turn.cdp_url, "DUALVCR_TASK": turn.trial.plan.task.replace("\0", "")}
        with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
            process = subprocess.Popen(
                self.command,
                shell=True,
                env=variables,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=errors,
                start_new_session=True,
            )
            try:
                status = self._wait_for(process, turn)
            finally:
                _end(process)
            if status in _NOT_STARTED:
                raise UserError(f"the agent could not be started ({_last_line(errors)}); check --agent")
            if status is None:
                return Outcome(stopped=f"it had not ended after {self.seconds:g} s")
            return Outcome(
                _last_line(output),
                f"it exited with status {status}: {_last_line(errors)}".removesuffix(": ") if status else "",
            )

    def _wait_for(self, process: subprocess.Popen[bytes], turn: Turn) -> int | None:
        deadline = time.monotonic() + self.seconds
        while process.poll() is None and time.monotonic() < deadline and not turn.interrupted.is_set():
            with suppress(subprocess.TimeoutExpired):
                process.wait(0.005)
            with unless_gone():  # Playwright delivers its events, and lets paused requests go on, only while it waits.
                turn.page.context.wait_for_event("close", timeout=50)
        return process.poll()


@dataclass(frozen=True)
class ModelAgent:
    """Acts as `run --guess --allow-writes` does."""

    NEEDS_CDP: ClassVar = False
    model: Model
    name: str
    most_steps: int
    files: Path | None = None
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def take(self, turn: Turn) -> Outcome:
        trial, steps = turn.trial, list[Step]()
        model = _ModelUnderTest(self.model, step_key(trial.episode.id, "whole"), self._lock)
        if binding := model.binding(trial.plan.task):
            secrets = offline_secrets() if trial.site else Secrets()
            conditions = Conditions(secrets, files=self.files, interrupted=turn.interrupted, on_step=steps.append)
            stop = follow_workflow(binding, turn.page, trial.start, conditions, is_signed_in=trial.is_signed_in)
            if steps or not stop.is_at_first_step:
                return _outcome(stop, steps)
        with Tabs(turn.page) as tabs:
            agent = Agent(
                model, self.name, trial.plan.task, tabs, None, lambda _: 0, self.files, interrupted=turn.interrupted
            )
            agent.take_over(trial.guard)
            stop = agent.run(self.most_steps)
            if dialog := tabs.take_dialog():
                dialog.dismiss()
        if stop.detail.startswith("the call failed"):  # That is no wrong answer, and the next task's would fail too.
            raise UserError(f"{stop.detail}; the same command with the same --out goes on from here")
        return _outcome(stop, agent.steps)


@dataclass(frozen=True)
class _ModelUnderTest:
    """Gives each sample a key, by which memory leaves out the episode, its source and others of the very same task."""

    model: Model
    key: str
    lock: threading.Lock

    def predict(self, sample: Sample) -> Prediction:
        with self.lock:
            return self.model.predict(replace(sample, key=self.key))

    def binding(self, task: str) -> Binding | None:
        """Bind the task to another demonstration's workflow, if that can be done without doubt."""
        with self.lock, suppress(UnboundTaskError):
            if isinstance(self.model, ModelWithMemory):
                binding = bind_any(self.model.workflows_near(task, self.key), task)
                return None if binding.doubts else binding
        return None


def _outcome(stop: Stop, steps: list[Step]) -> Outcome:
    answer = steps[-1].action.value if steps and steps[-1].action.op == DONE else ""
    return Outcome(answer, _STOPS.get(stop.reason, stop.detail))


def _end(process: subprocess.Popen[bytes]) -> None:
    """End a shell with all that it has started."""
    with suppress(ProcessLookupError):
        if sys.platform == "win32":
            process.kill()
        else:
            os.killpg(process.pid, signal.SIGKILL)
    process.wait()


def _last_line(file: IO[bytes]) -> str:
    file.seek(max(file.seek(0, os.SEEK_END) - _TAIL_BYTES, 0))
    return file.read().decode(errors="replace").strip().rpartition("\n")[2].strip()

"""What came of a rerun. No secret is in it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from dualvcr_replay.dom.geometry import Box
from dualvcr_replay.sample.screenshot import Screenshot
from dualvcr_replay.workflow.describing import output_text
from dualvcr_replay.workflow.model import OutputValue, Value
from dualvcr_replay.workflow.outputs import ANSWER

Status = Literal["same", "healed", "failed", "skipped", "started", "pending"]
"""The last two are only of an episode that is under way."""


class Picture(NamedTuple):
    screenshot: Screenshot
    boxes: Sequence[Box] = ()
    """Of the element that was used, or of those that fitted equally."""


@dataclass(frozen=True)
class StepResult:
    op: str
    action: str
    """As a line of history."""
    status: Status
    note: str = ""
    """What had changed, or why it failed or was skipped."""
    recorded: Picture | None = None
    before: Picture | None = None


@dataclass(frozen=True)
class EpisodeResult:
    id: str
    task: str
    steps: Sequence[StepResult]
    reason: str = ""
    """Why it did not pass."""
    notes: Sequence[str] = ()
    seconds: float = 0
    address: str = ""
    last_picture: Picture | None = None
    was_started: bool = True
    stopped_by_guard: Literal["", "left_site", "held_write"] = ""
    inputs: Mapping[str, Value] = field(default_factory=dict)
    outputs: Mapping[str, OutputValue | None] = field(default_factory=dict)
    """As read from the page in this run."""
    downloads: Sequence[str] = ()
    """The paths of the saved files."""
    recorded: str | None = None
    """The id of the episode that `--record` has made of it."""

    @property
    def answer(self) -> str | None:
        answer = self.outputs.get(ANSWER)
        return None if answer is None else output_text(answer)

    @property
    def passed(self) -> bool:
        return not self.reason

    @property
    def has_ended(self) -> bool:
        return not self.counts["started"]

    @property
    def state(self) -> Literal["passed", "failed", "not started"]:
        return "passed" if self.passed else "failed" if self.was_started else "not started"

    @property
    def counts(self) -> Counter[Status]:
        return Counter(step.status for step in self.steps)

    def as_json(self) -> dict[str, Any]:
        steps = [{name: getattr(step, name) for name in ("op", "status", "action", "note")} for step in self.steps]
        about = {
            name: getattr(self, name)
            for name in (
                "id",
                "task",
                "passed",
                "reason",
                "notes",
                "seconds",
                "inputs",
                "answer",
                "outputs",
                "downloads",
                "recorded",
            )
        }
        return {**about, "steps": steps}

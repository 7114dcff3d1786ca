"""An episode and its steps. The store and every file format read and write these."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from dualvcr_replay.episode.capture import Capture
from dualvcr_replay.episode.history import PastAction
from dualvcr_replay.sample.model import Action
from dualvcr_replay.sample.screenshot import Screenshot


@dataclass(frozen=True)
class Step:
    """One action, with the page from before it."""

    id: str
    capture: Capture
    action: Action
    role: str = ""
    name: str = ""
    """With `role`, what the action's element is called."""
    also_accepted: tuple[str, ...] = ()
    """Further elements on which the action would have been right."""
    screenshot: Screenshot | None = None
    assisted: bool | None = None
    """Whether its author saw suggestions. None if the source does not say."""
    wording: str | None = None
    """The source's own line of history for it. Such a line is model input, so it is kept as it is."""
    absent_before: tuple[str, ...] = ()
    absent_after: tuple[str, ...] = ()
    """The lines of adjacent steps that the source lacks, as when a Parquet shard ends inside a task."""

    @property
    def description(self) -> str:
        """Its line in the history of later steps."""
        if self.wording is not None:
            return self.wording
        return str(PastAction(self.role, self.name, self.action.op, self.action.value))

    def targets(self) -> frozenset[str]:
        """The ids of all the elements that count as right."""
        element = self.action.element
        own = frozenset() if element is None else self.capture.targets_for(element)
        return own.union(self.also_accepted)


@dataclass(frozen=True)
class Episode:
    """A task, and the steps that were taken for it."""

    id: str
    task: str
    details: Mapping[str, Any]
    """`website`, `domain`, `subdomain`, and whatever else the source said about the task."""
    steps: Iterable[Step]
    """They may be loaded only as they are reached, but can be gone through more than once."""

    @property
    def website(self) -> str:
        return str(self.details.get("website", ""))

    @property
    def domain(self) -> str:
        return str(self.details.get("domain", ""))


def step_key(episode_id: str, step_id: str) -> str:
    """The name of a step among those of all episodes."""
    return f"{episode_id}_{step_id}"

"""Keeping verified reruns as new episodes."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, field, replace

from dualvcr.browser.rerun.performing import Conditions
from dualvcr.browser.rerun.results import EpisodeResult
from dualvcr_db.sessions.listing import Selection
from dualvcr_db.store import Store
from dualvcr_replay.episode.episode import Step
from dualvcr_replay.episode.operations import DONE
from dualvcr_replay.errors import UserError


@dataclass
class RerunRecorder:
    store: Store
    _steps: list[Step] = field(default_factory=list)

    def check_sources(self, ids: Collection[str]) -> None:
        """Raise UserError if a session does not count. Its reruns would bring it into exports after all."""
        for session in self.store.sessions(Selection(ids=ids)):
            if session.exclusion:
                raise UserError(f"--record cannot repeat the {session.exclusion} {session.id}; approve it in review")

    def watching(self, conditions: Conditions) -> Conditions:
        """Return the conditions with this recorder given each step and its picture."""

        def on_progress(unfinished: EpisodeResult) -> None:
            if unfinished.steps[0].status == "started":  # A row may be begun anew, after signing in again.
                self._steps.clear()
            conditions.on_progress(unfinished)

        return replace(conditions, takes_pictures=True, on_progress=on_progress, on_step=self._steps.append)

    def keep(self, result: EpisodeResult) -> EpisodeResult:
        """Store the run that has just ended if it was verified. Return its result, with the new episode's id."""
        steps = list(self._steps)
        if not result.passed:
            return result
        if not steps or steps[-1].action.op != DONE:
            return replace(result, notes=[*result.notes, "It was not recorded, since its ending cannot be checked."])
        return replace(result, recorded=self.store.add_rerun(result.id, result.task, steps))

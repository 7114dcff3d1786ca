"""A job: a plan with all that it takes to start it, which is its first address, its site limit and its secrets."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from pathlib import Path

from dualvcr.browser.guard.sites import SiteLimit
from dualvcr.browser.rerun.addresses import Relocation, first_address, origin_of
from dualvcr.browser.rerun.secrets import Secrets
from dualvcr.browser.uploads import files_named
from dualvcr_replay.episode.episode import Step
from dualvcr_replay.episode.operations import DONE
from dualvcr_replay.workflow.plan import Move, Plan

_TO_ADDRESSES = ("GOTO", "SWITCH_TAB")


@dataclass(frozen=True)
class Job:
    plan: Plan
    start: str
    """Empty if the first step opens the first page."""
    sites: SiteLimit = field(default_factory=SiteLimit)
    first_move: int = 0
    """The index of the move that is due at `start`. Those before it sign in, and are skipped."""

    @classmethod
    def of(cls, plan: Plan) -> Job:
        """Make the job that starts where the demonstration did."""
        steps = list(plan.workflow.episode.steps)
        opens_its_page = steps[0].action.op == "GOTO" and not origin_of(steps[0].capture.url)
        start = first_address(steps)
        return cls(plan, "" if opens_its_page else start)

    def relocated(self, address: str | None) -> Job:
        """Move the job to another first address. It is then kept off the host that this replaces."""
        if address is None:
            return self
        recorded = list(self.plan.workflow.episode.steps)
        relocate = Relocation(first_address(recorded), address)
        moves = [
            replace(move, value=relocate(move.value)) if move.op in _TO_ADDRESSES else move for move in self.plan.moves
        ]
        visited = (
            *(step.capture.url for step in recorded),
            *(move.value for move in moves if move.op in _TO_ADDRESSES),
        )
        if not self.start:
            opening = next(index for index, move in enumerate(moves) if move.op == "GOTO")
            moves[opening] = replace(moves[opening], value=relocate.start)
        return Job(replace(self.plan, moves=moves), self.start and relocate.start, relocate.site_limit(visited))

    def check_uploads(self, folder: Path | None) -> None:
        """Raise UserError if a file is missing. Found at its step, that would leave the task half done."""
        for move in (move for move in self.plan.moves if move.op == "UPLOAD"):
            files_named(move.value, folder)

    def with_secrets(self, secrets: Secrets) -> Job:
        """Fetch every masked value before anything is done, so that a missing one leaves no task half done."""

        def filled(move: Move) -> Move:
            is_typed = move.op not in (DONE, "SWITCH_TAB")
            return (
                replace(move, value=secrets.filled(move.value, secret_name(move.step.recorded))) if is_typed else move
            )

        plan = replace(self.plan, moves=list(map(filled, self.plan.moves)))
        return replace(self, plan=plan, start=secrets.filled(self.start, "address"))


def secret_name(step: Step) -> str:
    """Return the words after which the variable for a step's masked value is named."""
    return step.name or step.caption or step.message

"""What a rerun is to do: the episode's steps, with their secrets and on their new host."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from dualvcr.browser.guard.sites import SiteLimit
from dualvcr.browser.rerun.addresses import Relocation, first_address, origin_of
from dualvcr.browser.rerun.secrets import Secrets
from dualvcr.browser.uploads import files_named
from dualvcr_replay.dom.index import PageIndex
from dualvcr_replay.episode.capture import BrowserCapture
from dualvcr_replay.episode.episode import Episode, Step
from dualvcr_replay.episode.operations import DONE, OPERATIONS, needs_element
from dualvcr_replay.errors import UserError
from dualvcr_replay.locate.target import Description, describe

_TO_ADDRESSES = ("GOTO", "SWITCH_TAB")


@dataclass(frozen=True)
class Move:
    """A recorded step as it is to be performed."""

    step: Step
    page: PageIndex | None
    value: str
    target: Description | None = None
    destination: Description | None = None
    is_called_for: bool = True
    """False if another task gives no value for it."""

    @property
    def op(self) -> str:
        return self.step.action.op


@dataclass(frozen=True)
class Plan:
    episode: Episode
    task: str
    moves: Sequence[Move]
    start: str
    """Empty if the first step opens the first page."""
    reword: Callable[[str], str] | None = None
    """For another task: what it would have in place of a recorded text."""
    notes: tuple[str, ...] = ()
    sites: SiteLimit = field(default_factory=SiteLimit)

    @cached_property
    def pages(self) -> list[PageIndex]:
        return [move.page for move in self.moves if move.page]

    def relocated(self, address: str | None) -> Plan:
        if address is None:
            return self
        relocate = Relocation(first_address([move.step for move in self.moves]), address)
        moves = [replace(move, value=relocate(move.value)) if move.op in _TO_ADDRESSES else move for move in self.moves]
        visited = (move.step.capture.url for move in self.moves)
        sites = relocate.site_limit([*visited, *(move.value for move in moves if move.op in _TO_ADDRESSES)])
        if self.start:
            return replace(self, moves=moves, start=relocate.start, sites=sites)
        opening = next(place for place, move in enumerate(moves) if move.op == "GOTO")
        moves[opening] = replace(moves[opening], value=relocate.start)
        return replace(self, moves=moves, sites=sites)

    def check_uploads(self, folder: Path | None) -> None:
        """Raise UserError if a file is missing. Found at its step, that would leave the task half done."""
        for move in self.moves:
            if move.op == "UPLOAD" and move.is_called_for:
                files_named(move.value, folder)

    def with_secrets(self, secrets: Secrets) -> Plan:
        """All are fetched before anything is done, so that a missing one leaves no task half done."""

        def filled(move: Move) -> Move:
            if move.op in (DONE, "SWITCH_TAB") or not move.is_called_for:
                return move
            return replace(move, value=secrets.filled(move.value, secret_name(move.step)))

        return replace(self, moves=list(map(filled, self.moves)), start=secrets.filled(self.start, "address"))


def plan_of(episode: Episode) -> Plan:
    """Raises UserError if the episode lacks what it takes to perform it."""
    steps = list(episode.steps)
    moves = [_move(step, number, episode.task) for number, step in enumerate(steps, start=1)]
    if not moves:
        raise UserError("it has no steps")
    start = first_address(steps)
    opens_its_page = steps[0].action.op == "GOTO" and not origin_of(steps[0].capture.url)
    return Plan(episode, episode.task, moves, "" if opens_its_page else start)


def secret_name(step: Step) -> str:
    return step.name or step.caption or step.message


def _move(step: Step, number: int, task: str) -> Move:
    action = step.action
    if step.has_page and not isinstance(step.capture, BrowserCapture):
        raise UserError("its pages were not captured by dualvcr, and lack what it takes to find an element again")
    page = PageIndex(step.capture.snapshot) if isinstance(step.capture, BrowserCapture) else None
    lacks_element = needs_element(action.op) and action.element is None and not step.is_on_background
    if action.op not in OPERATIONS or lacks_element:
        raise UserError(f"step {number}, {action.op}, was recorded without its element; delete it in review")
    target, destination = (
        describe(page, int(each), task) if page and each is not None else None
        for each in (action.element, action.destination)
    )
    return Move(step, page, action.value, target, destination)

"""MindAct's way from K candidates to one: groups of five, whose winners join the back of the queue."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from random import Random

from dualvcr_replay.sample.model import Action, Sample

GROUP_SIZE = 5


class Tournament:
    """Deals out the groups and keeps their winners, round by round.

    A round holds all the groups that do not wait for one another, which does not change the outcome.
    MindAct never asks about a lone candidate and so scores zero at K = 1. Here the first round always runs.
    """

    def __init__(self, candidates: Iterable[str], rng: Random) -> None:
        self._queue = list(candidates)
        rng.shuffle(self._queue)
        self._has_begun = False
        self._last: Action | None = None

    def next_round(self) -> list[list[str]]:
        """Return the groups to judge next. There are none once the tournament is over."""
        queue = self._queue
        if not queue or (len(queue) == 1 and self._has_begun):
            return []
        taken = len(queue) // GROUP_SIZE * GROUP_SIZE or len(queue)
        self._queue, self._has_begun = queue[taken:], True
        return [queue[start : min(start + GROUP_SIZE, taken)] for start in range(0, taken, GROUP_SIZE)]

    def record(self, picks: Sequence[Action | None]) -> None:
        """Take each group's winner, or None for a group with none."""
        for pick in filter(None, picks):
            self._queue.append(str(pick.element))
            self._last = pick

    @property
    def winner(self) -> Action | None:
        """Return the winning action, or None if every candidate was turned down."""
        return self._last if self._queue else None


def tournament_rng(seed: int, sample: Sample) -> Random:
    """Return the random generator for a step's tournament, which is the same live and in replay."""
    return Random(f"{seed} {sample.task} {len(sample.history)}")

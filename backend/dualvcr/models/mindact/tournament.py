"""MindAct's way from K candidates to one: groups of five, whose winners join the back of the queue."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from random import Random

from dualvcr_replay.sample.model import Action

GROUP_SIZE = 5

Judge = Callable[[list[list[str]]], list[Action | None]]
"""Picks an action in each group, or none."""


def tournament(candidates: Sequence[str], judge: Judge, chance: Random) -> Action | None:
    """Groups that do not wait for one another are judged in one call, which does not change the outcome.

    MindAct never asks about a lone candidate and so scores zero at K = 1. Here the first round always runs.
    """
    queue = list(candidates)
    chance.shuffle(queue)
    last = None
    while len(queue) > 1 or (queue and last is None and len(candidates) == 1):
        taken = len(queue) // GROUP_SIZE * GROUP_SIZE or len(queue)
        groups, queue = (
            [queue[start : min(start + GROUP_SIZE, taken)] for start in range(0, taken, GROUP_SIZE)],
            queue[taken:],
        )
        for last_pick in filter(None, judge(groups)):
            last = last_pick
            queue.append(last.element)
    return last if queue else None

"""How far along a route the earlier actions have come."""

from __future__ import annotations

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from dualvcr.models.memory.pages import PageSignature, name_key
from dualvcr.models.memory.routes import PlannedStep
from dualvcr_replay.episode.history import PastAction
from dualvcr_replay.episode.operations import SCROLL, as_in_mind2web
from dualvcr_replay.text.words import words

_LEAST_SHARE_OF_CHANGES = 1 / 3


@dataclass(frozen=True)
class Progress:
    taken: frozenset[int]
    """The indices in the route of the steps that have been taken."""
    reached: int
    """The index after the furthest of those."""
    detours: int
    """How many actions were no step of the route."""
    latest_detours: int
    """How many of those came last. They may have stood in for the next steps."""


def progress_along(steps: Sequence[PlannedStep], past: Sequence[PastAction]) -> Progress:
    """Match each action with the next step that is like it, or else with one that was passed over."""
    untaken = defaultdict[object, list[int]](list)
    for index, step in enumerate(steps):
        for key in _keys_of(step.action, step.old_name):
            untaken[key].append(index)
    taken, reached, detours, latest_detours = set[int](), 0, 0, 0
    for action in (action for action in past if action.op != SCROLL):
        alike = [untaken[key] for key in _keys_of(action) if key in untaken]
        nearest = [indices[bisect_left(indices, reached) % len(indices)] for indices in alike if indices]
        if nearest:
            taken.add(index := min(nearest, key=lambda index: (index < reached, index)))
            reached, latest_detours = max(reached, index + 1), 0
            for key in _keys_of(steps[index].action, steps[index].old_name):
                untaken[key].remove(index)
        elif not alike:
            detours, latest_detours = detours + 1, latest_detours + 1
    return Progress(frozenset(taken), reached, detours, latest_detours)


def shows_change(
    page: PageSignature, before: PageSignature, after: PageSignature, reword: Callable[[str], str]
) -> bool:
    """Tell whether a page has moved on from `before` towards `after`. A form that was not sent has not.

    The structure decides, since names vary with the data. If that did not change, a control that went must be gone.
    """
    if changes := before.paths ^ after.paths:
        seen = sum((path in page.paths) == (path in after.paths) for path in changes)
        return seen / len(changes) >= _LEAST_SHARE_OF_CHANGES
    gone = set(map(reword, before.names - after.names))
    return not gone or not gone <= page.names


def _keys_of(action: PastAction, old_name: str = "") -> Iterator[object]:
    """Yield the keys by which two actions are the same: a name, or for a field that may have been renamed its value."""
    op = as_in_mind2web(action.op)
    yield from (
        (op, key or action.role) for key in dict.fromkeys((name_key(action.name), name_key(old_name or action.name)))
    )
    if action.value:
        yield op, "value", words(action.value)

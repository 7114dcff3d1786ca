"""How far along a demonstration the earlier actions have come."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from dualvcr.models.memory.analogy import PlannedStep
from dualvcr.models.page.landmarks import PageSignature, name_key
from dualvcr_replay.episode.history import PastAction
from dualvcr_replay.episode.operations import SCROLL, as_in_mind2web
from dualvcr_replay.text.stems import stems

_LEAST_SHARE_OF_CHANGES = 1 / 3


@dataclass(frozen=True)
class Progress:
    taken: frozenset[int]
    """The places in the plan of the steps that have been taken."""
    reached: int
    """The place after the furthest of those."""
    strays: int
    """How many actions were no step of the plan."""
    latest_strays: int
    """How many of those came last. They may have stood in for the next steps."""


def progress_along(plan: Sequence[PlannedStep], past: Sequence[PastAction]) -> Progress:
    """An action takes the next step that is like it, or else one that was passed over."""
    taken, strays, latest_strays = set[int](), 0, 0
    for action in (each for each in past if each.op != SCROLL):
        reached = max(taken, default=-1) + 1
        alike = [place for place, step in enumerate(plan) if _is_same(action, step)]
        if open_places := [place for place in alike if place not in taken]:
            taken.add(min(open_places, key=lambda place: (place < reached, place)))
            latest_strays = 0
        elif not alike:
            strays, latest_strays = strays + 1, latest_strays + 1
    return Progress(frozenset(taken), max(taken, default=-1) + 1, strays, latest_strays)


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


def _is_same(done: PastAction, step: PlannedStep) -> bool:
    planned = step.action
    if as_in_mind2web(done.op) != as_in_mind2web(planned.op):
        return False
    if name_key(done.name) == name_key(planned.name):
        return bool(done.name.strip()) or done.role == planned.role
    if step.old_name and name_key(done.name) == name_key(step.old_name):
        return True
    # A field may have been renamed, or have lost its caption.
    return bool(done.value) and stems(done.value) == stems(planned.value)

"""Which tasks are held out, and a fingerprint of the rest. Steps of one task are never on both sides."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from random import Random

from dualvcr_replay.mind2web.examples import cases
from dualvcr_replay.mind2web.schema import Task
from dualvcr_replay.sample.model import Label, Sample

_DEFAULT_SHARE = 0.05
_ENOUGH_TO_SPARE = 200


@dataclass(frozen=True)
class Split:
    held_out: frozenset[str]
    steps: int
    """How many steps there are to learn from."""
    skipped: int
    """How many more have no target among their candidates."""
    fingerprint: str

    def lessons(self, tasks: Iterable[Task]) -> Iterator[tuple[Sample, Label]]:
        kept = (each for task in tasks if task.id not in self.held_out for each in cases(task))
        return ((each.sample, each.label) for each in kept if each.has_target)


def split_tasks(tasks: Iterable[Task], share: float | None, seed: int) -> Split:
    """With no share given, a small data set is used whole."""
    digest, counts = hashlib.sha256(), []
    for task in tasks:
        usable = []
        for case in cases(task):
            digest.update(case.digest().encode())
            usable.append(case.has_target)
        counts.append((task.id, sum(usable), len(usable)))
    ids = sorted({task_id for task_id, _, steps in counts if steps})
    if share is None:
        share = _DEFAULT_SHARE if len(ids) >= _ENOUGH_TO_SPARE else 0
    held_out = frozenset(Random(seed).sample(ids, min(max(round(share * len(ids)), share > 0), len(ids))))
    kept = [(usable, steps - usable) for task_id, usable, steps in counts if task_id not in held_out]
    return Split(held_out, sum(usable for usable, _ in kept), sum(skipped for _, skipped in kept), digest.hexdigest())

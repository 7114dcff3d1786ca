"""Which episodes a run holds out. The steps of one episode are never on both sides."""

from __future__ import annotations

import hashlib
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from random import Random

from dualvcr.training.fingerprints import case_fingerprint, task_key
from dualvcr_replay.episode.cases import Case, cases
from dualvcr_replay.episode.episode import Episode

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
    """Of all the data."""
    task_keys: frozenset[str]
    """Of the tasks that there is something to learn from."""

    def training_cases(self, episodes: Iterable[Episode]) -> Iterator[Case]:
        for episode in episodes:
            if episode.id not in self.held_out:
                yield from (case for case in cases(episode) if case.has_target)

    def held_out_episodes(self, episodes: Iterable[Episode]) -> Iterator[Episode]:
        return (episode for episode in episodes if episode.id in self.held_out)


def split_episodes(episodes: Iterable[Episode], share: float | None, seed: int) -> Split:
    """Hold out this share of the episodes, and at least one. With no share given, a small data set is used whole."""
    digest, usable, skipped = hashlib.sha256(), Counter[str](), Counter[str]()
    keys = {}
    for episode in episodes:
        keys[episode.id] = task_key(episode.id, episode.task)
        for case in cases(episode):
            digest.update(case_fingerprint(case))
            (usable if case.has_target else skipped)[episode.id] += 1

    ids = sorted(usable.keys() | skipped.keys())
    if share is None:
        share = _DEFAULT_SHARE if len(ids) >= _ENOUGH_TO_SPARE else 0
    count = min(max(round(share * len(ids)), 1), len(ids)) if share else 0
    held_out = frozenset(Random(seed).sample(ids, count))
    kept = [id_ for id_ in ids if id_ not in held_out]
    return Split(
        held_out=held_out,
        steps=sum(usable[id_] for id_ in kept),
        skipped=sum(skipped[id_] for id_ in kept),
        fingerprint=digest.hexdigest(),
        task_keys=frozenset(keys[id_] for id_ in kept if usable[id_]),
    )

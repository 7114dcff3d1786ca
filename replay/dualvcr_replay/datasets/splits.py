"""Seeded splits across tasks, websites and domains, and the check that nothing leaks between them."""

from __future__ import annotations

import hashlib
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from operator import attrgetter
from typing import NamedTuple

from dualvcr_replay.datasets.sites import site_of
from dualvcr_replay.episode.episode import Episode, source_id, task_wording

_UNSEEN = {
    "test_task": ("id", "source", "wording"),
    "test_website": ("id", "source", "wording", "website"),
    "test_domain": ("id", "source", "wording", "website", "domain"),
}
"""What a test split shares with no training task."""

SPLITS = ("train", *_UNSEEN)


class SplitKeys(NamedTuple):
    """What decides the split that a task may be in. An empty key is unknown."""

    id: str
    wording: str
    website: str
    domain: str
    source: str = ""
    """The same for a demonstration and all the episodes that were generated from it."""

    @classmethod
    def of(cls, episode: Episode) -> SplitKeys:
        """Return the keys of an episode, normalised for comparison."""
        domain = episode.domain.strip().casefold()
        return cls(episode.id, task_wording(episode.task), site_of(episode.website), domain, source_id(episode.id))


def split(tasks: Sequence[SplitKeys], share: float, seed: int) -> dict[str, list[SplitKeys]]:
    """Divide the tasks into a training split and three test splits, and return them by name.

    Each test split aims at this share of the tasks. Tasks that would leak into each other stay on one side.
    """
    train, tests = list(tasks), {}
    # What is held out must leave its wider group in training: a new website is one of a known domain.
    for name, wider in (
        ("test_domain", lambda _: ""),
        ("test_website", attrgetter("domain")),
        ("test_task", attrgetter("website")),
    ):
        tests[name] = _held_out(train, _groups(train, _UNSEEN[name]), wider, share * len(tasks), seed)
        taken = set(tests[name])
        train = [task for task in train if task not in taken]
    return {"train": train, **{name: tests[name] for name in _UNSEEN}}


def leaks(splits: Mapping[str, Collection[SplitKeys]]) -> Iterator[tuple[str, str, SplitKeys]]:
    """Yield each leak into a test split, as the split's name, the key that is shared with training, and the task."""
    seen = {pair for task in splits.get("train", ()) for pair in task._asdict().items() if pair[1]}
    for name, keys in _UNSEEN.items():
        for task in splits.get(name, ()):
            yield from ((name, key, task) for key in keys if (key, getattr(task, key)) in seen)


def _groups(tasks: Sequence[SplitKeys], keys: Sequence[str]) -> dict[str, list[SplitKeys]]:
    """Group the tasks that any of these keys tie together.

    Each group is named by its least value of the last key, and is left out if one of its tasks has no such value.
    """
    from scipy.cluster.hierarchy import DisjointSet  # Slow to import, and every server loads this module.

    tied, first_with = DisjointSet(tasks), dict[tuple[str, str], SplitKeys]()
    for task in tasks:
        for key in (name for name in keys if getattr(task, name)):
            tied.merge(task, first_with.setdefault((key, getattr(task, key)), task))
    members = defaultdict(list)
    for task in tasks:
        members[tied[task]].append(task)
    return {name: group for group in members.values() if (name := min(map(attrgetter(keys[-1]), group)))}


def _held_out(
    tasks: Sequence[SplitKeys],
    groups: Mapping[str, list[SplitKeys]],
    wider: Callable[[SplitKeys], str],
    wanted: float,
    seed: int,
) -> list[SplitKeys]:
    """Choose whole groups to hold out, and return their tasks.

    Groups are tried in a seeded order, and each that brings the size nearer to `wanted` is taken. If none does, the
    smallest that training can spare is taken.
    """
    left = Counter(map(wider, tasks))

    def can_be_spared(members: list[SplitKeys]) -> bool:
        return all(number < left[key] for key, number in Counter(map(wider, members)).items())

    order = [groups[key] for key in sorted(groups, key=lambda key: hashlib.sha256(f"{seed} {key}".encode()).digest())]
    held: list[SplitKeys] = []
    for members in order:
        if len(held) + len(members) / 2 < wanted and can_be_spared(members):
            held += members
            left.subtract(map(wider, members))
    spare = (group for group in order if wanted and can_be_spared(group) and 2 * len(group) <= len(tasks))
    return held or min(spare, key=len, default=[])

"""Which steps a run learns from, and which episodes it holds out. The steps of one are never on both sides."""

from __future__ import annotations

import hashlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from random import Random

from dualvcr.training.fingerprints import case_fingerprint, key_of, task_key, wording_key
from dualvcr_replay.episode.cases import Case, cases
from dualvcr_replay.episode.episode import Episode, source_id
from dualvcr_replay.episode.operations import DONE

_DEFAULT_SHARE = 0.05
_ENOUGH_TO_SPARE = 200
_OFF_THE_PAGE = (DONE, "BACK", "GOTO")


@dataclass(frozen=True)
class Split:
    """The division of some episodes into training and validation."""

    held_out: frozenset[str]
    keys: tuple[str, ...]
    """The fingerprint of each step that there is to learn from."""
    skipped: int
    """How many more have no target among their candidates."""
    fingerprint: str
    """A hash of all the data."""
    task_keys: frozenset[str]
    """The keys of the tasks that there is something to learn from."""

    @classmethod
    def joined(cls, splits: Sequence[Split]) -> Split:
        """Return the split of several sets of episodes together."""
        return cls(
            held_out=frozenset().union(*(split.held_out for split in splits)),
            keys=tuple(key for split in splits for key in split.keys),
            skipped=sum(split.skipped for split in splits),
            fingerprint=key_of([split.fingerprint for split in splits]),
            task_keys=frozenset().union(*(split.task_keys for split in splits)),
        )

    @property
    def steps(self) -> int:
        """Count the steps that there are to learn from."""
        return len(self.keys)

    def held_out_episodes(self, episodes: Iterable[Episode]) -> Iterator[Episode]:
        """Yield those of the episodes that are held out."""
        return (episode for episode in episodes if episode.id in self.held_out)


def learned_cases(episode: Episode, *, with_step_types: bool) -> Iterator[Case]:
    """Yield Mind2Web's steps and, for a model that predicts step types, those that end the task or leave the page."""
    if not with_step_types:
        return cases(episode)
    with_candidates = (case for case in cases(episode, "all") if case.sample.page.candidates)
    return (case for case in with_candidates if case.step.is_in_mind2web or case.label.op in _OFF_THE_PAGE)


def split_episodes(
    episodes: Iterable[Episode],
    share: float | None,
    seed: int,
    *,
    with_step_types: bool = False,
    on_step: Callable[[str, Case], None] = lambda _key, _case: None,
) -> Split:
    """Hold out this share of the episodes, and at least one. With no share given, a small data set is used whole.

    `on_step` is called with each step that has a target, and its key.
    """
    digest, usable, skipped = hashlib.sha256(), defaultdict[str, list[str]](list), Counter[str]()
    task_keys = {}
    for episode in episodes:
        task_keys[episode.id] = task_key(episode.id, episode.task), wording_key(episode.task)
        for case in learned_cases(episode, with_step_types=with_step_types):
            fingerprint = case_fingerprint(case)
            digest.update(fingerprint)
            if case.has_target:
                usable[episode.id].append(fingerprint.hex())
                on_step(fingerprint.hex(), case)
            else:
                skipped[episode.id] += 1

    # A demonstration is held out together with the episodes that were generated from it.
    ids = sorted(set(map(source_id, usable.keys() | skipped.keys())))
    if share is None:
        share = _DEFAULT_SHARE if len(ids) >= _ENOUGH_TO_SPARE else 0
    count = min(max(round(share * len(ids)), 1), len(ids)) if share else 0
    sources = set(Random(seed).sample(ids, count))
    held_out = frozenset(id_ for id_ in usable.keys() | skipped.keys() if source_id(id_) in sources)
    kept = [id_ for id_ in usable if id_ not in held_out]
    return Split(
        held_out=held_out,
        keys=tuple(key for id_ in kept for key in usable[id_]),
        skipped=sum(skipped[id_] for id_ in skipped.keys() - held_out),
        fingerprint=digest.hexdigest(),
        task_keys=frozenset(key for id_ in kept for key in task_keys[id_]),
    )

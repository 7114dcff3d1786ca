"""What the nearest demonstrations speak for on one page, and how much that weighs."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from dualvcr.models.memory.analogy import Analogy
from dualvcr.models.memory.following import Follower, Vote
from dualvcr.models.page.landmarks import Landmarks, name_key
from dualvcr.models.page.parsed_sample import ParsedSample
from dualvcr_replay.episode.history import past_actions
from dualvcr_replay.sample.model import Action

_PAGES_READ_OF = 2
_LIKENESS_OF_SAME_KIND = 0.8
_DOUBT_LEFT_BY_A_STEP = 0.8
"""Each step that was taken as in the demonstration makes it likelier that the task is of its kind."""
_WEIGHT_LEFT_BY_A_STRAY = 0.3
_FAVOUR_FOR_THE_MODELS_BEST = 2.0


class Near(NamedTuple):
    analogy: Analogy
    likeness: float


def tally(parsed: ParsedSample, nearest: Sequence[Near], ranking: Sequence[str], sharpness: int) -> dict[str, Vote]:
    """For each target, the strongest vote with the weight of them all. One of the very same kind weighs about 1.

    Each further vote says less that is new, and a high place in the model's own ranking says more. `sharpness` is the
    power of a demonstration's relevance that its vote goes with.
    """
    by_target = defaultdict[str, list[Vote]](list)
    for vote in sorted(_votes(parsed, nearest, sharpness), key=lambda vote: -vote.weight):
        by_target[target_of(vote.action)].append(vote)
    totals = {}
    for target, votes in by_target.items():
        element = votes[0].action.element
        favour = 1 + _FAVOUR_FOR_THE_MODELS_BEST / (1 + ranking.index(element)) if element in ranking else 1
        weight = sum(vote.weight / place for place, vote in enumerate(votes, start=1))
        totals[target] = votes[0]._replace(weight=favour * weight)
    return totals


def target_of(action: Action) -> str:
    """Votes for one element count together, whatever they would do with it."""
    return f"element {action.element}" if action.element is not None else f"{action.op} {action.point}"


def _votes(parsed: ParsedSample, nearest: Sequence[Near], sharpness: int) -> Iterator[Vote]:
    """Reading a page takes time, so demonstrations that go the same way all follow the nearest of them."""
    sample, page = parsed.sample, Landmarks(parsed)
    lines = (sample.full_history or sample.history) if sample.actions == "all" else sample.history
    past = past_actions(lines)
    by_way: dict[object, Vote | None] = {}
    for analogy, likeness in nearest:
        way, is_same_kind = _way_of(analogy), likeness >= _LIKENESS_OF_SAME_KIND
        if way not in by_way:
            by_way[way] = Follower(analogy, page, past, reads_pages=len(by_way) < _PAGES_READ_OF).vote()
        if (vote := by_way[way]) is None:
            continue
        taken, strays = len(vote.progress.taken), vote.progress.strays
        relevance = 1 - (1 - likeness) * _DOUBT_LEFT_BY_A_STEP**taken
        weight = vote.weight * relevance**sharpness * _WEIGHT_LEFT_BY_A_STRAY ** (strays / (taken + 1))
        yield vote._replace(weight=weight, is_value_given=vote.is_value_given or is_same_kind)


def _way_of(analogy: Analogy) -> object:
    return tuple((step.action.op, name_key(step.action.name)) for step in analogy.steps)

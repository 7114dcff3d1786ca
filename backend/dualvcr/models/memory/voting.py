"""What the nearest demonstrations speak for on one page, and how much that weighs."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from dualvcr.models.memory.following import Follower, Vote
from dualvcr.models.memory.pages import LivePage, name_key
from dualvcr.models.memory.routes import Route
from dualvcr.models.page.parsed_sample import ParsedSample
from dualvcr_replay.episode.history import past_actions
from dualvcr_replay.sample.model import Action

_ROUTES_WITH_PAGES = 2
_SIMILARITY_OF_SAME_KIND = 0.8
_DOUBT_LEFT_BY_A_STEP = 0.8
"""Each step that was taken as in the demonstration makes it likelier that the task is of its kind."""
_WEIGHT_LEFT_BY_A_DETOUR = 0.3
_FAVOUR_FOR_THE_MODELS_BEST = 2.0
_WEIGHT_OF_CERTAINTY = 20


class Near(NamedTuple):
    """A demonstration's route, and how similar its task is, from 0 to 1."""

    route: Route
    similarity: float


def tally(parsed: ParsedSample, nearest: Sequence[Near], ranking: Sequence[str], sharpness: int) -> dict[str, Vote]:
    """Return for each target the strongest vote, with the weight of them all. A loose one weighs at most about 1.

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
        weight = sum(vote.weight / rank for rank, vote in enumerate(votes, start=1))
        totals[target] = votes[0]._replace(weight=favour * weight)
    return totals


def target_of(action: Action) -> str:
    """Return the key under which votes count together: the element, whatever they would do with it."""
    return f"element {action.element}" if action.element is not None else f"{action.op} {action.point}"


def _votes(parsed: ParsedSample, nearest: Sequence[Near], sharpness: int) -> Iterator[Vote]:
    """Yield each route's vote. Reading a page takes time, so routes with the same actions share the nearest one's."""
    sample, page = parsed.sample, LivePage(parsed)
    past = past_actions((sample.full_history or sample.history) if sample.actions == "all" else sample.history)
    by_actions: dict[object, Vote | None] = {}
    for route, similarity in nearest:
        actions = tuple((step.action.op, name_key(step.action.name)) for step in route.steps)
        if actions not in by_actions:
            by_actions[actions] = Follower(route, page, past, reads_pages=len(by_actions) < _ROUTES_WITH_PAGES).vote()
        if (vote := by_actions[actions]) is None:
            continue
        if vote.is_certain:
            yield vote._replace(weight=_WEIGHT_OF_CERTAINTY)
            return
        taken, detours = len(vote.progress.taken), vote.progress.detours
        relevance = 1 - (1 - similarity) * _DOUBT_LEFT_BY_A_STEP**taken
        weight = vote.weight * relevance**sharpness * _WEIGHT_LEFT_BY_A_DETOUR ** (detours / (taken + 1))
        yield vote._replace(weight=weight, is_value_given=vote.is_value_given or similarity >= _SIMILARITY_OF_SAME_KIND)

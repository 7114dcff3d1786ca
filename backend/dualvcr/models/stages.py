"""What the stages of a pipeline take and give."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol, runtime_checkable

from dualvcr.models.page.elements import Element
from dualvcr.models.page.parsed_sample import ParsedSample
from dualvcr.models.probabilities import Outlook
from dualvcr_replay.sample.model import Action

SUGGESTIONS = 3

Scores = Mapping[Element, float]


class RankedStep(NamedTuple):
    """What a predictor is given."""

    parsed: ParsedSample
    top: Scores
    """The top K, best first, each with its chance of being the target. Those that missed the shortlist have none."""
    order: Sequence[Element]
    """Every element, best first."""
    outlook: Outlook = Outlook()


@dataclass(frozen=True)
class Decision:
    """What a predictor answers."""

    action: Action | None
    suggestions: Sequence[Action] = ()
    failure: str = ""
    usage: Mapping[str, int] = field(default_factory=dict)


class Service(NamedTuple):
    """A chat model that is called over the network."""

    host: str
    model: str


class Ranker(Protocol):
    """A shortlist or a ranker."""

    def score(self, parsed: ParsedSample, elements: Sequence[Element]) -> list[float]:
        """A logit for each element."""
        ...


class Judgement(NamedTuple):
    logits: list[float]
    """For each element."""
    outlook: Sequence[float] | None = None
    """A logit for each of `OUTLOOKS`."""


@runtime_checkable
class Judge(Protocol):
    """A shortlist or a ranker that also tells whether to act on the page at all."""

    def judge(self, parsed: ParsedSample, elements: Sequence[Element]) -> Judgement: ...


class Predictor(Protocol):
    def decide(self, steps: Sequence[RankedStep]) -> list[Decision]: ...


def ranked_by(ranker: Ranker, parsed: ParsedSample) -> dict[Element, float]:
    """All the elements of a page with their logits, best first."""
    return best_first(dict(zip(parsed.elements, ranker.score(parsed, parsed.elements), strict=True)))


def best_first(scores: Scores) -> dict[Element, float]:
    """Sort by score. Ties stay in document order, which knows nothing of the answer."""
    return dict(sorted(scores.items(), key=lambda item: -item[1]))

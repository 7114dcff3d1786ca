"""What the stages of a pipeline take and give."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol, runtime_checkable

from dualvcr.models.page.elements import Element
from dualvcr.models.page.parsed_sample import ParsedSample
from dualvcr.models.probabilities import StepTypeProbabilities
from dualvcr_replay.sample.model import Action

SUGGESTIONS = 3

Scores = Mapping[Element, float]


class RankedStep(NamedTuple):
    """What a predictor is given."""

    parsed: ParsedSample
    top: Scores
    """The top K, best first, each with its probability of being the target. It is 0 beyond the shortlist."""
    order: Sequence[Element]
    """Every element, best first."""
    step_type: StepTypeProbabilities = StepTypeProbabilities()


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
        """Return a logit for each element."""
        ...


class RankerOutput(NamedTuple):
    """A ranking stage's logits for one step."""

    logits: list[float]
    """A logit for each element."""
    step_type: Sequence[float] | None = None
    """A logit for each of `STEP_TYPES`."""


@runtime_checkable
class StepTypeRanker(Protocol):
    """A shortlist or a ranker that also predicts the step type, and so whether to act on the page at all."""

    def score_with_step_type(self, parsed: ParsedSample, elements: Sequence[Element]) -> RankerOutput:
        """Return a logit for each element, and for each step type."""


class Predictor(Protocol):
    """The last stage, which chooses an element, an operation and a value."""

    def decide(self, steps: Sequence[RankedStep]) -> list[Decision]:
        """Return a decision for each step."""


def ranked_by(ranker: Ranker, parsed: ParsedSample) -> dict[Element, float]:
    """Return all the elements of a page with their logits, best first."""
    return best_first(dict(zip(parsed.elements, ranker.score(parsed, parsed.elements), strict=True)))


def best_first(scores: Scores) -> dict[Element, float]:
    """Sort by score. Ties stay in document order, which knows nothing of the answer."""
    return dict(sorted(scores.items(), key=lambda item: -item[1]))

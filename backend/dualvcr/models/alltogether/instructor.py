"""AllTogether's prior instructions: a chat model's plan for the task, made once and without a look at the page."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from functools import lru_cache

from dualvcr.models.alltogether import prompts
from dualvcr.models.alltogether.calls import CallFailedError, Chat, MeteredChat
from dualvcr.models.page.parsed_sample import ParsedSample
from dualvcr.models.stages import Decision, Predictor, RankedStep

_PLAN_WORDS = 100
_CACHED_PLANS = 256


class Instructor:
    """Asks a chat model for a plan, once for each task."""

    def __init__(self, chat: Chat) -> None:
        self._chat = MeteredChat(chat)
        self._plan = lru_cache(_CACHED_PLANS)(self._chat.ask)

    def instructed(self, parsed: ParsedSample) -> ParsedSample:
        """Return the same step, with the plan added to its task."""
        task = parsed.sample.task
        plan = " ".join(self._plan(prompts.instructor(task)).split()[:_PLAN_WORDS])
        instructed = copy(parsed)
        instructed.sample = replace(parsed.sample, task=f"{task}\nSteps to follow: {plan}")
        return instructed

    def take_usage(self) -> Counter[str]:
        """Return the calls and tokens since this was last asked, and reset the counts."""
        usage, self._chat.usage = self._chat.usage, Counter()
        return usage


class InstructedPredictor:
    """Any predictor, with prior instructions."""

    def __init__(self, predictor: Predictor, chat: Chat) -> None:
        self._predictor, self._instructor = predictor, Instructor(chat)

    def decide(self, steps: Sequence[RankedStep]) -> list[Decision]:
        """Add the plan to each step's task, and return the inner predictor's decisions."""
        return list(map(self._decision, steps))

    def _decision(self, step: RankedStep) -> Decision:
        try:
            (decision,) = self._predictor.decide([step._replace(parsed=self._instructor.instructed(step.parsed))])
        except CallFailedError as error:
            decision = Decision(None, failure=str(error))
        return replace(decision, usage=self._instructor.take_usage() + Counter(decision.usage))

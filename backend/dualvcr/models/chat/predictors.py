"""The ways to put a step to a chat model."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from copy import copy
from dataclasses import dataclass, replace
from functools import lru_cache

from dualvcr.models.chat import prompts, snippets
from dualvcr.models.chat.answers import parse_action, parse_choice
from dualvcr.models.chat.calls import CallFailedError, Chat, Meter, TooLongError
from dualvcr.models.chat.snippets import Chunk
from dualvcr.models.mindact.tournament import Tournament, shuffler
from dualvcr.models.pipeline import Decision, Predictor, Question
from dualvcr.models.predictor import chosen_action, led_by, multiple_choice
from dualvcr.models.scene import Scene
from dualvcr.models.settings import Settings
from dualvcr_replay.sample.model import Action

_PLAN_WORDS = 100


@dataclass(frozen=True)
class _ChatPredictor(ABC):
    chat: Chat
    settings: Settings
    seed: int

    def decide(self, questions: Sequence[Question]) -> list[Decision]:
        with ThreadPoolExecutor(self.settings.chat.concurrency) as pool:
            return list(pool.map(self._decision, questions))

    def _decision(self, question: Question) -> Decision:
        meter = Meter(self.chat)
        try:
            action = self._action(question, meter)
        except CallFailedError as error:
            return Decision(None, failure=str(error), usage=meter.usage)
        return replace(led_by(action, question) if action else Decision(None), usage=meter.usage)

    @abstractmethod
    def _action(self, question: Question, meter: Meter) -> Action | None: ...

    def _read(self, scene: Scene, chunk: Chunk, meter: Meter) -> Action | None:
        """An id that is no candidate of the page is an abstention. What is too long is read in halves."""
        prompt = prompts.all_together(scene.sample, snippets.snippet(chunk), self.settings.predictor)
        try:
            answer = parse_action(meter.ask(prompt))
        except TooLongError:
            if not (half := len(chunk) // 2):
                raise
            return self._read(scene, chunk[:half], meter) or self._read(scene, chunk[half:], meter)
        if isinstance(answer, Action) and answer.element in scene.by_id:
            return answer
        meter.count({} if answer == "NONE" else {"unusable_replies": 1})
        return None


class _Chunks(_ChatPredictor):
    """AllTogether: the page chunk by chunk, the ranker's favourite first, until one holds the action."""

    def _action(self, question: Question, meter: Meter) -> Action | None:
        scene, budget = question.scene, self.settings.chat.budget_tokens
        for chunk in snippets.in_order(snippets.page_chunks(scene, self.settings.chat), question.order):
            if action := self._read(scene, chunk, meter):
                return action
            if (budget := budget - snippets.estimated_tokens(snippets.snippet(chunk))) <= 0:
                meter.count({"steps_out_of_budget": 1})
                break
        return None


class _TopK(_ChatPredictor):
    """One call, with the ranker's best and their neighbours."""

    def _action(self, question: Question, meter: Meter) -> Action | None:
        scene, settings = question.scene, self.settings.predictor
        lines = [
            snippets.with_neighbours(each, scene.neighbours(each, settings.neighbours, settings.neighbour_kind))
            for each in question.scores
        ]
        return self._read(scene, lines, meter)


class _MultipleChoice(_ChatPredictor):
    """MindAct's tournament."""

    def _action(self, question: Question, meter: Meter) -> Action | None:
        scene = question.scene

        def judge(group: list[str]) -> Action | None:
            choice = multiple_choice(scene, group, self.settings.predictor)
            return chosen_action(scene, parse_choice(meter.ask(prompts.multiple_choice(choice)), choice))

        tournament = Tournament((each.id for each in question.scores), shuffler(self.seed, scene.sample))
        with ThreadPoolExecutor(self.settings.chat.concurrency) as pool:
            while groups := tournament.next_round():
                tournament.record(list(pool.map(judge, groups)))
        return tournament.winner


CHAT_PREDICTORS: dict[str, Callable[[Chat, Settings, int], Predictor]] = {
    "chunks": _Chunks,
    "top_k": _TopK,
    "chat_choice": _MultipleChoice,
}


class Instructor:
    """Prior instructions: a plan for the task, made once and without a look at the page."""

    def __init__(self, chat: Chat) -> None:
        self._meter = Meter(chat)
        self._plan = lru_cache(256)(self._meter.ask)

    def instructed(self, scene: Scene) -> Scene:
        plan = " ".join(self._plan(prompts.instructor(scene.sample.task)).split()[:_PLAN_WORDS])
        scene = copy(scene)
        scene.sample = replace(scene.sample, task=f"{scene.sample.task}\nSteps to follow: {plan}")
        return scene

    def bill(self) -> Counter[str]:
        """The usage since it was last asked for."""
        usage, self._meter.usage = self._meter.usage, Counter()
        return usage


class Instructed:
    """Any predictor, with prior instructions."""

    def __init__(self, predictor: Predictor, chat: Chat) -> None:
        self._predictor, self._instructor = predictor, Instructor(chat)

    def decide(self, questions: Sequence[Question]) -> list[Decision]:
        return list(map(self._decision, questions))

    def _decision(self, question: Question) -> Decision:
        try:
            (decision,) = self._predictor.decide([question._replace(scene=self._instructor.instructed(question.scene))])
        except CallFailedError as error:
            decision = Decision(None, failure=str(error))
        return replace(decision, usage=self._instructor.bill() + Counter(decision.usage))

"""The three ways to put a step to a chat model."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

from dualvcr.models.alltogether import prompts, snippets
from dualvcr.models.alltogether.answers import parse_action, parse_choice
from dualvcr.models.alltogether.calls import CallFailedError, Chat, MeteredChat, TooLongError
from dualvcr.models.alltogether.snippets import Chunk
from dualvcr.models.mindact.multiple_choice import MultipleChoice
from dualvcr.models.mindact.tournament import Tournament, tournament_rng
from dualvcr.models.page.parsed_sample import ParsedSample
from dualvcr.models.settings import ChatChoiceSettings, ChatPredictorSettings, ChatSettings, TopKSettings
from dualvcr.models.stages import Decision, RankedStep
from dualvcr.models.suggestions import decision_for
from dualvcr_replay.sample.model import Action


@dataclass(frozen=True)
class ChatPredictor(ABC):
    """Asks about several steps at once, and counts each one's calls."""

    chat: Chat
    chat_settings: ChatSettings
    settings: ChatPredictorSettings

    def decide(self, steps: Sequence[RankedStep]) -> list[Decision]:
        """Return a decision for each step. A failed call becomes the decision's `failure`."""
        with ThreadPoolExecutor(self.chat_settings.concurrency) as pool:
            return list(pool.map(self._decision, steps))

    def _decision(self, step: RankedStep) -> Decision:
        chat = MeteredChat(self.chat)
        try:
            action = self._action(step, chat)
        except CallFailedError as error:
            return Decision(None, failure=str(error), usage=chat.usage)
        if action and action.element in step.parsed.by_id:
            return replace(decision_for(action, step), usage=chat.usage)
        return Decision(action, usage=chat.usage)

    @abstractmethod
    def _action(self, step: RankedStep, chat: MeteredChat) -> Action | None: ...

    def _action_in(self, parsed: ParsedSample, chunk: Chunk, chat: MeteredChat) -> Action | None:
        """Ask about one chunk, in halves if it is too long. An id that is no candidate is an abstention."""
        prompt = prompts.all_together(parsed.sample, snippets.snippet(chunk), self.settings)
        try:
            answer = parse_action(chat.ask(prompt))
        except TooLongError:
            if not (half := len(chunk) // 2):
                raise
            return self._action_in(parsed, chunk[:half], chat) or self._action_in(parsed, chunk[half:], chat)
        if isinstance(answer, Action) and answer.element in parsed.by_id:
            return answer
        if answer != "NONE":
            chat.count({"unusable_replies": 1})
        return None


class ChunksPredictor(ChatPredictor):
    """AllTogether: the page chunk by chunk, the ranker's favourite first, until one holds the action."""

    def _action(self, step: RankedStep, chat: MeteredChat) -> Action | None:
        budget = self.chat_settings.budget_tokens
        for chunk in snippets.best_first(snippets.page_chunks(step.parsed, self.chat_settings), step.order):
            if action := self._action_in(step.parsed, chunk, chat):
                return action
            budget -= snippets.estimated_tokens(snippets.snippet(chunk))
            if budget <= 0:
                chat.count({"steps_out_of_budget": 1})
                break
        return None


@dataclass(frozen=True)
class TopKPredictor(ChatPredictor):
    """Asks in one call, about the ranker's best elements and their neighbours."""

    settings: TopKSettings

    def _action(self, step: RankedStep, chat: MeteredChat) -> Action | None:
        neighbours, settings = step.parsed.neighbourhood.neighbours, self.settings
        lines = [
            snippets.with_neighbours(element, neighbours(element, settings.neighbours, settings.neighbour_kind))
            for element in step.top
        ]
        return self._action_in(step.parsed, lines, chat)


@dataclass(frozen=True)
class ChatChoicePredictor(ChatPredictor):
    """MindAct's tournament, with a call for each group."""

    settings: ChatChoiceSettings
    seed: int

    def _action(self, step: RankedStep, chat: MeteredChat) -> Action | None:
        sample = step.parsed.sample

        def judge(group: list[str]) -> Action | None:
            choice = MultipleChoice.about(sample, group, self.settings.history, self.settings.siblings)
            answer = parse_choice(chat.ask(prompts.multiple_choice(sample, choice)), choice)
            return answer.action(step.parsed) if answer else None

        tournament = Tournament((element.id for element in step.top), tournament_rng(self.seed, sample))
        with ThreadPoolExecutor(self.chat_settings.concurrency) as pool:
            while groups := tournament.next_round():
                tournament.record(list(pool.map(judge, groups)))
        return tournament.winner

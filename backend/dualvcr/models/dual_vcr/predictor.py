"""The Dual-VCR predictor: multiple choice over groups of five, each option followed by its neighbours' text.

With no neighbours it is MindAct's.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from torch import Tensor
from transformers import AutoModelForSeq2SeqLM

from dualvcr.models.backbones.loader import NetworkLoader
from dualvcr.models.backbones.screenshot_encoder import ScreenshotEncoder
from dualvcr.models.dual_vcr.predictor_input import PredictorInputs, Question
from dualvcr.models.dual_vcr.seq2seq import Seq2SeqModel
from dualvcr.models.mindact.tournament import Tournament, tournament_rng
from dualvcr.models.page.parsed_sample import ParsedSample
from dualvcr.models.stages import Decision, RankedStep
from dualvcr.models.suggestions import BestRankedPredictor, decision_for
from dualvcr_replay.sample.model import Action

if TYPE_CHECKING:
    from dualvcr.models.settings import ChoiceSettings

_LETTERS = "ABCDEF"


@dataclass
class _StepInPlay:
    """A step whose tournament is under way."""

    parsed: ParsedSample
    image_features: Tensor | None
    tournament: Tournament
    last_won: Question | None = None
    """The latest question whose answer named an option."""


@dataclass(frozen=True)
class MultipleChoicePredictor:
    """A predictor that chooses among the top K by a tournament of multiple-choice questions."""

    network: Seq2SeqModel
    settings: ChoiceSettings
    screenshot_encoder: ScreenshotEncoder | None
    seed: int

    @classmethod
    def load(cls, loader: NetworkLoader, settings: ChoiceSettings, seed: int) -> MultipleChoicePredictor:
        """Load the predictor's language model, its tokenizer and its trained weights."""
        with loader.weights_of("predictor") as weights:
            backbone = loader.pretrained(weights or settings.backbone).model(AutoModelForSeq2SeqLM)
            tokenizer = loader.pretrained(weights or settings.tokenizer or settings.backbone).tokenizer()
            network = Seq2SeqModel(backbone, tokenizer)
            loader.make_ready(network, weights, sees=settings.whole_image, ranks=0)
        return cls(network, settings, loader.screenshot_encoder_for(network) if settings.whole_image else None, seed)

    @cached_property
    def inputs(self) -> PredictorInputs:
        """Return the builder of this predictor's inputs, which holds no weights."""
        return PredictorInputs(self.network.tokenizer, self.settings)

    def decide(self, steps: Sequence[RankedStep]) -> list[Decision]:
        """Run the tournaments of all the steps side by side, so that each round is one batch."""
        in_play = list(map(self._start, steps))
        while groups := [(step, group) for step in in_play for group in step.tournament.next_round()]:
            self._judge(groups)
        winners = [step.tournament.winner for step in in_play] if self.settings.exact else self._decoded(in_play)
        return [
            decision_for(winner, step) if winner else Decision(None, BestRankedPredictor().suggestions(step))
            for winner, step in zip(winners, steps, strict=True)
        ]

    def image_features(self, parsed: ParsedSample) -> Tensor | None:
        """Return one feature vector for the whole screenshot, or None unless the variant has `whole_image`."""
        return self.screenshot_encoder.whole(parsed.sample.page.screenshot) if self.screenshot_encoder else None

    def _start(self, step: RankedStep) -> _StepInPlay:
        tournament = Tournament((element.id for element in step.top), tournament_rng(self.seed, step.parsed.sample))
        return _StepInPlay(step.parsed, self.image_features(step.parsed), tournament)

    def _judge(self, groups: Sequence[tuple[_StepInPlay, list[str]]]) -> None:
        """Ask about each group, and send its winner on."""
        questions = [self.inputs.question(step.parsed, step.image_features, group) for step, group in groups]
        if self.settings.exact:
            outputs = self.network.answer([question.sequence for question in questions])
        else:
            outputs = self._letters(questions)
        for (step, _), question, output in zip(groups, questions, outputs, strict=True):
            if answer := question.choice.parse(output):
                step.tournament.record([answer.action(step.parsed)])
                step.last_won = question

    def _letters(self, questions: Sequence[Question]) -> list[str]:
        """Return the first token of each answer, which is all that decides a group."""
        logits = self.network.first_token_logits([question.sequence for question in questions], _LETTERS)
        return [
            _LETTERS[int(row[: len(question.choice.options) + 1].argmax())]
            for question, row in zip(questions, logits, strict=True)
        ]

    def _decoded(self, steps: Sequence[_StepInPlay]) -> list[Action | None]:
        """Return the winners with their operations and values, for which only their last groups are decoded."""
        winners = [step.tournament.winner for step in steps]
        finals = {index: step.last_won for index, step in enumerate(steps) if winners[index] and step.last_won}
        outputs = self.network.answer([question.sequence for question in finals.values()])
        for (index, question), output in zip(finals.items(), outputs, strict=True):
            if answer := question.choice.parse(output):
                winners[index] = answer.action(steps[index].parsed)
        return winners

"""The predictor's input for one group of candidates. It needs no weights."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple, cast

from torch import Tensor
from transformers import PreTrainedTokenizerBase

from dualvcr.models.backbones.soft_prompts import IMAGE_TOKEN, InputSequence, token_ids
from dualvcr.models.backbones.word_tokens import WordTokens
from dualvcr.models.mindact.multiple_choice import INSTRUCTION, MultipleChoice
from dualvcr.models.mindact.texts import neighbour_text
from dualvcr.models.page.parsed_sample import ParsedSample

if TYPE_CHECKING:
    from dualvcr.models.settings import ChoiceSettings

_PART_TOKENS = 512
_TASK_AND_HISTORY_TOKENS = 320
_OPTION_TOKENS = 64
_NEIGHBOUR_TOKENS = 16


class Question(NamedTuple):
    """A multiple choice, and the same as the model's input."""

    choice: MultipleChoice
    sequence: InputSequence


@dataclass(frozen=True)
class PredictorInputs:
    """Builds the predictor's inputs. It holds no network, so that a data loader's workers can use it."""

    tokenizer: PreTrainedTokenizerBase
    settings: ChoiceSettings

    def question(self, parsed: ParsedSample, image_features: Tensor | None, group: Iterable[str]) -> Question:
        """Return the multiple-choice question about a group of candidates, with its tokens."""
        choice = MultipleChoice.about(parsed.sample, group, self.settings.history, self.settings.siblings)
        # Some releases of the tokenizer make a token of the last line break, which MindAct's did not.
        snippet, plain_question = self._words.ids([choice.snippet, "" if self.settings.neighbours else choice.question])
        # MindAct cuts the question at its end, which is where neighbours would be.
        if self.settings.neighbours:
            question = self._question_with_neighbours(parsed, choice)
        else:
            question = plain_question[: _PART_TOKENS - 1]
        images = [IMAGE_TOKEN] * (0 if image_features is None else len(image_features))
        tokens = [*images, *snippet[:_PART_TOKENS], *question, self.tokenizer.eos_token_id]
        return Question(choice, InputSequence(tokens, image_features))

    @cached_property
    def _words(self) -> WordTokens:
        return WordTokens(self.tokenizer)

    def _question_with_neighbours(self, parsed: ParsedSample, choice: MultipleChoice) -> list[int]:
        """Return the question's tokens, with each option's neighbours.

        Each piece has its own limit, so none can push another out.
        """
        tokenizer, settings = self.tokenizer, self.settings
        pieces = [choice.task_and_history, INSTRUCTION, *choice.options.values()]
        task_and_history, instruction, *options = token_ids(tokenizer, pieces)
        tokens = task_and_history[:_TASK_AND_HISTORY_TOKENS] + instruction
        for element, option in zip(choice.options, options, strict=True):
            tokens += option[:_OPTION_TOKENS]
            around = parsed.neighbourhood.neighbours(
                parsed.by_id[element], settings.neighbours, settings.neighbour_kind
            )
            texts = [neighbour_text(parsed.sample.page, neighbour.id) for neighbour in around]
            for rank, ids in enumerate(self._words.ids(texts)):
                separator = cast("int", tokenizer.convert_tokens_to_ids(f"<extra_id_{rank}>"))  # T5's spare tokens.
                tokens += [separator, *ids[:_NEIGHBOUR_TOKENS]]
        return tokens

"""What a local chat model learns from an example."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from torch import Tensor, nn

from dualvcr.models.alltogether.answers import format_answer, format_answer_opening
from dualvcr.models.alltogether.labelled_chunks import LabelledChunk, labelled_chunks
from dualvcr.models.alltogether.prompts import all_together
from dualvcr.models.alltogether.snippets import snippet
from dualvcr.models.backbones.completion import Completion
from dualvcr.models.settings import ChatSettings, ChunksSettings
from dualvcr.training.examples import TrainingExample
from dualvcr.training.objectives import Draw


@dataclass(frozen=True)
class InstructionTuning:
    """AllTogether's fine-tuning: the action for the chunk that holds the target, and NONE for others."""

    chat_settings: ChatSettings
    settings: ChunksSettings

    def draws(self, example: TrainingExample) -> int:
        """Count the example's labelled chunks, each of which is one input."""
        return len(self._chunks(example))

    def input_for(self, draw: Draw) -> tuple[str, Completion]:
        """Return the prompt about one chunk, and its answer. An answer with a masked value stops before the value."""
        chunk, action = self._chunks(draw.example)[draw.number]
        prompt = all_together(draw.example.parsed.sample, snippet(chunk), self.settings)
        if action and draw.example.label.is_value_masked:
            return prompt, Completion(format_answer_opening(action), is_whole=False)
        return prompt, Completion(format_answer(action))

    def loss(self, network: nn.Module, batch: Sequence[tuple[str, Completion]]) -> Tensor:
        """Return the mean language-modelling loss of the answers."""
        loss: Tensor = network(batch)
        return loss

    def _chunks(self, example: TrainingExample) -> list[LabelledChunk]:
        return labelled_chunks(example.parsed, example.label, self.chat_settings, example.number)

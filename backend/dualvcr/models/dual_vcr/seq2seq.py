"""The predictor's language model: a sequence-to-sequence model, such as Flan-T5."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, cast

import torch
from torch import Tensor

from dualvcr.models.backbones.batching import batches_by_length
from dualvcr.models.backbones.completion import Completion
from dualvcr.models.backbones.out_of_memory import run_halving_batches
from dualvcr.models.backbones.soft_prompts import InputSequence, SoftPromptModel, token_ids

_ANSWER_TOKENS = 50
_IGNORED_LABEL = -100


class Seq2SeqModel(SoftPromptModel):
    """An encoder-decoder that answers the predictor's questions."""

    def forward(self, sequences: Sequence[InputSequence], answers: Sequence[Completion]) -> Tensor:
        """Return the language-modelling loss of these answers."""
        loss: Tensor = self.backbone(**self.backbone_inputs(sequences), labels=self.labels(answers)).loss
        return loss

    def labels(self, answers: Sequence[Completion]) -> Tensor:
        """Return the tokens that the model should write, padded with a label that the loss ignores."""
        rows = []
        for answer, ids in zip(answers, token_ids(self.tokenizer, [answer.text for answer in answers]), strict=True):
            rows.append(answer.with_end(ids[: _ANSWER_TOKENS - 1], self.tokenizer.eos_token_id))
        return self.padded(rows, _IGNORED_LABEL)

    @torch.inference_mode()
    def answer(self, sequences: Sequence[InputSequence]) -> list[str]:
        """Decode greedily, with the tidying of spaces that transformers did when MindAct was published."""
        backbone = cast("Any", self.backbone)
        limit = min(backbone.generation_config.max_new_tokens or _ANSWER_TOKENS, _ANSWER_TOKENS)
        generate = partial(backbone.generate, max_new_tokens=limit, do_sample=False, num_beams=1)
        answers: dict[int, str] = {}
        for indices, output in self._outputs(lambda inputs: generate(**inputs), sequences):
            texts = self.tokenizer.batch_decode(output, skip_special_tokens=True, clean_up_tokenization_spaces=True)
            answers.update(zip(indices, texts, strict=True))
        return [answers[index] for index in range(len(sequences))]

    @torch.inference_mode()
    def first_token_logits(self, sequences: Sequence[InputSequence], openings: Sequence[str]) -> Tensor:
        """Return the logit with which each answer starts as each of the openings does, by (sequence, opening)."""
        first_tokens = [ids[0] for ids in token_ids(self.tokenizer, openings)]
        logits = torch.empty(len(sequences), len(first_tokens), device=self.backbone.device)
        for indices, output in self._outputs(self._first_logits, sequences):
            logits[indices] = output[:, first_tokens].float()
        return logits.cpu()

    def _first_logits(self, inputs: dict[str, Tensor]) -> Tensor:
        start = self.padded([[self.backbone.config.decoder_start_token_id]] * len(inputs["attention_mask"]), 0)
        logits: Tensor = self.backbone(**inputs, decoder_input_ids=start, use_cache=False).logits[:, 0]
        return logits

    def _outputs(
        self, run: Callable[[dict[str, Tensor]], Tensor], sequences: Sequence[InputSequence]
    ) -> Iterator[tuple[list[int], Tensor]]:
        """Run the sequences in batches of similar length, and yield each batch's indices with its output."""
        return run_halving_batches(
            lambda indices: run(self.backbone_inputs([sequences[index] for index in indices])),
            batches_by_length([len(sequence.tokens) for sequence in sequences], self.backbone.device),
            "choose a smaller predictor.backbone",
        )

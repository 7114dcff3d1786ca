"""A sequence-to-sequence model that answers questions, such as Flan-T5."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, cast

import torch
from torch import Tensor

from dualvcr.models.prompted import Prompted, Row

_ANSWER_TOKENS = 50
_IGNORED = -100
_BATCH_SIZES = {"cpu": 4, "cuda": 80}


class Answerer(Prompted):
    def forward(self, rows: Sequence[Row], answers: Sequence[str]) -> Tensor:
        """The language-modelling loss."""
        loss: Tensor = self.backbone(**self.inputs(rows), labels=self._labels(answers)).loss
        return loss

    @torch.inference_mode()
    def answer(self, rows: Sequence[Row]) -> list[str]:
        """Greedy decoding, with the tidying of spaces that transformers did when MindAct was published."""
        answers = []
        for inputs in self._batches(rows):
            output = cast("Any", self.backbone).generate(
                **inputs, max_new_tokens=_ANSWER_TOKENS, do_sample=False, num_beams=1
            )
            answers += self.tokenizer.batch_decode(output, skip_special_tokens=True, clean_up_tokenization_spaces=True)
        return answers

    @torch.inference_mode()
    def opening_logits(self, rows: Sequence[Row], openings: Sequence[str]) -> Tensor:
        """(rows, openings): how likely each answer is to start with the first token of each opening."""
        tokens, logits = [ids[0] for ids in self.ids(openings)], []
        for inputs in self._batches(rows):
            start = self.padded([[self.backbone.config.decoder_start_token_id]] * len(inputs["attention_mask"]), 0)
            logits.append(self.backbone(**inputs, decoder_input_ids=start, use_cache=False).logits[:, 0, tokens])
        return torch.cat(logits).cpu()

    def ended(self, ids: list[int], limit: int) -> list[int]:
        """At most `limit` tokens, the last of which ends the sequence."""
        return [*ids[: limit - 1], self.tokenizer.eos_token_id]

    def _labels(self, answers: Sequence[str]) -> Tensor:
        return self.padded([self.ended(ids, _ANSWER_TOKENS) for ids in self.ids(answers)], _IGNORED)

    def _batches(self, rows: Sequence[Row]) -> Iterator[dict[str, Tensor]]:
        size = _BATCH_SIZES.get(self.backbone.device.type, 16)
        return (self.inputs(rows[start : start + size]) for start in range(0, len(rows), size))

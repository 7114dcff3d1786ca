"""A sequence-to-sequence model that answers questions, such as Flan-T5."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, cast

import torch
from torch import Tensor

from dualvcr.models.prompted import Prompted, Row

_ANSWER_TOKENS = 50
_IGNORED = -100
_BATCH_SIZE = 16


class Answerer(Prompted):
    def forward(self, rows: Sequence[Row], answers: Sequence[str]) -> Tensor:
        """The language-modelling loss."""
        loss: Tensor = self.backbone(**self.inputs(rows), labels=self._labels(answers)).loss
        return loss

    @torch.inference_mode()
    def answer(self, rows: Sequence[Row]) -> list[str]:
        """Greedy decoding, with the tidying of spaces that transformers did when MindAct was published."""
        answers = []
        for start in range(0, len(rows), _BATCH_SIZE):
            inputs = self.inputs(rows[start : start + _BATCH_SIZE])
            output = cast("Any", self.backbone).generate(
                **inputs, max_new_tokens=_ANSWER_TOKENS, do_sample=False, num_beams=1
            )
            answers += self.tokenizer.batch_decode(output, skip_special_tokens=True, clean_up_tokenization_spaces=True)
        return answers

    def ended(self, ids: list[int], limit: int) -> list[int]:
        """At most `limit` tokens, the last of which ends the sequence."""
        return [*ids[: limit - 1], self.tokenizer.eos_token_id]

    def _labels(self, answers: Sequence[str]) -> Tensor:
        return self.padded([self.ended(ids, _ANSWER_TOKENS) for ids in self.ids(answers)], _IGNORED)

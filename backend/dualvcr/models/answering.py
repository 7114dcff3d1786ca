"""A sequence-to-sequence model that answers questions, such as Flan-T5."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, cast

import torch
from torch import Tensor

from dualvcr.models.batching import by_length
from dualvcr.models.prompted import Prompted, Row

_ANSWER_TOKENS = 50
_IGNORED = -100


class Answerer(Prompted):
    def forward(self, rows: Sequence[Row], answers: Sequence[str]) -> Tensor:
        """The language-modelling loss."""
        loss: Tensor = self.backbone(**self.inputs(rows), labels=self._labels(answers)).loss
        return loss

    @torch.inference_mode()
    def answer(self, rows: Sequence[Row]) -> list[str]:
        """Greedy decoding, with the tidying of spaces that transformers did when MindAct was published."""
        answers: dict[int, str] = {}
        for places, inputs in self._batches(rows):
            output = cast("Any", self.backbone).generate(
                **inputs, max_new_tokens=_ANSWER_TOKENS, do_sample=False, num_beams=1
            )
            texts = self.tokenizer.batch_decode(output, skip_special_tokens=True, clean_up_tokenization_spaces=True)
            answers.update(zip(places, texts, strict=True))
        return [answers[place] for place in range(len(rows))]

    @torch.inference_mode()
    def opening_logits(self, rows: Sequence[Row], openings: Sequence[str]) -> Tensor:
        """(rows, openings): how likely each answer is to start with the first token of each opening."""
        tokens = [ids[0] for ids in self.ids(openings)]
        logits = torch.empty(len(rows), len(tokens), device=self.backbone.device)
        for places, inputs in self._batches(rows):
            start = self.padded([[self.backbone.config.decoder_start_token_id]] * len(places), 0)
            output = self.backbone(**inputs, decoder_input_ids=start, use_cache=False)
            logits[places] = output.logits[:, 0, tokens].float()
        return logits.cpu()

    def ended(self, ids: list[int], limit: int) -> list[int]:
        """At most `limit` tokens, the last of which ends the sequence."""
        return [*ids[: limit - 1], self.tokenizer.eos_token_id]

    def _labels(self, answers: Sequence[str]) -> Tensor:
        return self.padded([self.ended(ids, _ANSWER_TOKENS) for ids in self.ids(answers)], _IGNORED)

    def _batches(self, rows: Sequence[Row]) -> Iterator[tuple[list[int], dict[str, Tensor]]]:
        for places in by_length([len(row.tokens) for row in rows], self.backbone.device):
            yield places, self.inputs([rows[place] for place in places])

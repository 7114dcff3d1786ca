"""Flan-T5 as a judge of which value a task means for a field."""

from __future__ import annotations

from collections.abc import Sequence

import torch
from torch.nn import functional
from transformers import PreTrainedModel, PreTrainedTokenizerBase
from transformers.modeling_outputs import BaseModelOutput

_PROMPT = "Context: {task}\nQuestion: {field}?\nAnswer:"
_PROMPT_TOKENS = 192
_VALUE_TOKENS = 16
_IGNORED = -100


class FlanValueReader:
    def __init__(self, model: PreTrainedModel, tokenizer: PreTrainedTokenizerBase) -> None:
        self._model, self._tokenizer = model, tokenizer

    @torch.inference_mode()
    def likelihoods(self, task: str, pairs: Sequence[tuple[str, str]]) -> list[float]:
        """The mean log-probability per token of each (field name, value). Each field is encoded once."""
        fields = list(dict.fromkeys(field for field, _ in pairs))
        prompts = self._encode(
            [_PROMPT.format(task=task[:600], field=field or "Search") for field in fields], _PROMPT_TOKENS
        )
        values = self._encode([value for _, value in pairs], _VALUE_TOKENS)
        rows = [fields.index(field) for field, _ in pairs]
        encoded = self._model.get_encoder()(**prompts).last_hidden_state
        labels = values["input_ids"].masked_fill(values["attention_mask"] == 0, _IGNORED)
        logits = self._model(
            encoder_outputs=BaseModelOutput(encoded[rows]),
            attention_mask=prompts["attention_mask"][rows],
            decoder_input_ids=functional.pad(
                values["input_ids"][:, :-1], (1, 0), value=self._model.config.pad_token_id
            ),
            use_cache=False,
        ).logits
        losses = functional.cross_entropy(logits.float().flatten(0, 1), labels.flatten(), reduction="none").view_as(
            labels
        )
        return (-losses.sum(dim=1) / values["attention_mask"].sum(dim=1)).tolist()

    def _encode(self, texts: list[str], limit: int) -> dict[str, torch.Tensor]:
        encoded = self._tokenizer(texts, padding=True, truncation=True, max_length=limit, return_tensors="pt")
        return {name: encoded[name].to(self._model.device) for name in ("input_ids", "attention_mask")}

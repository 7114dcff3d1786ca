"""The model that tells whether a freely worded task means the same as a workflow's."""

from __future__ import annotations

from collections.abc import Sequence

import torch
from transformers import AutoModelForSequenceClassification

from dualvcr.models.backbones.hub import Pretrained
from dualvcr_replay.errors import UserError

DEFAULT_ENTAILMENT_MODEL = Pretrained(
    "MoritzLaurer/DeBERTa-v3-large-mnli-fever-anli-ling-wanli", "b3546ea6b0346eb6f8d5d68b13c7dc6d0376b3d7"
)
"""Models of base size take too many near misses for the demonstration's task."""


class EntailmentModel:
    """A classifier for natural language inference, on the CPU."""

    def __init__(self, name: str | None = None) -> None:
        pretrained = Pretrained(name) if name else DEFAULT_ENTAILMENT_MODEL
        labels = {label.lower(): index for label, index in (pretrained.config().label2id or {}).items()}
        if "entailment" not in labels:
            raise UserError(f"{pretrained.name} has no label called entailment; name a model for language inference")
        self._label, self._tokenizer = labels["entailment"], pretrained.tokenizer()
        self._model = pretrained.model(AutoModelForSequenceClassification)

    @torch.inference_mode()
    def __call__(self, pairs: Sequence[tuple[str, str]]) -> list[float]:
        """Return for each premise and hypothesis the probability that the first entails the second."""
        premises, hypotheses = map(list, zip(*pairs, strict=True))
        batch = self._tokenizer(premises, hypotheses, padding=True, return_tensors="pt")
        return list(self._model(**batch).logits.softmax(-1)[:, self._label].tolist())

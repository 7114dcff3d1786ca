"""A frozen sentence encoder. Most of a page is the same at the next step, so its vectors are kept."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from itertools import islice

import torch
from torch import Tensor
from torch.nn import functional
from transformers import PreTrainedModel, PreTrainedTokenizerBase

_KEPT_VECTORS = 30_000
_PHRASE_TOKENS = 20
_TASK_TOKENS = 384
_BATCH_SIZE = 48

Span = tuple[int, int]


class Embedder:
    """Vectors have length 1, or 0 for no text, and are on the CPU."""

    def __init__(self, backbone: PreTrainedModel, tokenizer: PreTrainedTokenizerBase) -> None:
        self._backbone, self._tokenizer = backbone.requires_grad_(False), tokenizer
        self.width: int = backbone.config.hidden_size
        self._vectors: dict[str, Tensor] = {}
        self.words = lru_cache(64)(self._words)

    def phrases(self, texts: Sequence[str]) -> Tensor:
        vectors = {text: self._vectors.pop(text, None) for text in dict.fromkeys(texts) if text}
        new = sorted((text for text, vector in vectors.items() if vector is None), key=len)
        for start in range(0, len(new), _BATCH_SIZE):
            batch = new[start : start + _BATCH_SIZE]
            states, mask, _ = self._encode(batch, _PHRASE_TOKENS)
            pooled = functional.normalize((states * mask[..., None]).sum(dim=1), dim=-1)
            vectors.update(zip(batch, (row.clone() for row in pooled), strict=True))
        self._vectors.update((text, vector) for text, vector in vectors.items() if vector is not None)
        rows = [self._vectors[text] if text else torch.zeros(self.width) for text in texts]
        for text in list(islice(self._vectors, max(len(self._vectors) - _KEPT_VECTORS, 0))):
            del self._vectors[text]
        return torch.stack(rows) if rows else torch.zeros(0, self.width)

    def _words(self, text: str, spans: tuple[Span, ...]) -> Tensor:
        """A vector for each span of the text, in its context, and a last one for the whole."""
        (states,), _, (offsets,) = self._encode([text], _TASK_TOKENS)
        bounds = torch.tensor([*spans, (0, len(text))])
        overlaps = (offsets[:, 0] < bounds[:, 1:]) & (offsets[:, 1] > bounds[:, :1])
        return functional.normalize(overlaps.float() @ states, dim=-1)

    @torch.no_grad()
    def _encode(self, texts: list[str], limit: int) -> tuple[Tensor, Tensor, Tensor]:
        inputs = self._tokenizer(
            texts,
            padding=True,
            truncation=True,
            max_length=limit,
            split_special_tokens=True,
            return_offsets_mapping=True,
            return_tensors="pt",
        )
        offsets, mask = inputs.pop("offset_mapping"), inputs["attention_mask"]
        return self._backbone(**inputs.to(self._backbone.device)).last_hidden_state.float().cpu(), mask, offsets

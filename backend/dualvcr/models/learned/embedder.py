"""A frozen sentence encoder. Most of a page is the same at the next step, so its vectors are kept."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from itertools import islice

import torch
from tokenizers import Encoding
from torch import Tensor
from torch.nn import functional
from transformers import PreTrainedModel, PreTrainedTokenizerBase

from dualvcr.models.batching import by_length

_KEPT_VECTORS = 30_000
_PHRASE_TOKENS = 20
_TASK_TOKENS = 384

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
        new = [text for text, vector in vectors.items() if vector is None]
        encodings = self._tokenized(new, _PHRASE_TOKENS)
        for batch in by_length(list(map(len, encodings)), self._backbone.device):
            pooled = functional.normalize(self._states([encodings[place] for place in batch]).sum(dim=1), dim=-1)
            vectors.update((new[place], row.clone()) for place, row in zip(batch, pooled, strict=True))
        self._vectors.update((text, vector) for text, vector in vectors.items() if vector is not None)
        rows = [self._vectors[text] if text else torch.zeros(self.width) for text in texts]
        for text in list(islice(self._vectors, max(len(self._vectors) - _KEPT_VECTORS, 0))):
            del self._vectors[text]
        return torch.stack(rows) if rows else torch.zeros(0, self.width)

    def _words(self, text: str, spans: tuple[Span, ...]) -> Tensor:
        """A vector for each span of the text, in its context, and a last one for the whole."""
        (encoding,) = self._tokenized([text], _TASK_TOKENS)
        (states,), offsets = self._states([encoding]), torch.tensor(encoding.offsets)
        bounds = torch.tensor([*spans, (0, len(text))])
        overlaps = (offsets[:, 0] < bounds[:, 1:]) & (offsets[:, 1] > bounds[:, :1])
        return functional.normalize(overlaps.float() @ states, dim=-1)

    def _tokenized(self, texts: list[str], limit: int) -> list[Encoding]:
        if not texts:
            return []
        return list(
            self._tokenizer(texts, truncation=True, max_length=limit, split_special_tokens=True).encodings or ()
        )

    @torch.no_grad()
    def _states(self, encodings: Sequence[Encoding]) -> Tensor:
        """(texts, tokens, width), and zero where a text has ended."""
        longest, device = max(map(len, encodings)), self._backbone.device
        tokens = torch.tensor([each.ids + [-1] * (longest - len(each)) for each in encodings], device=device)
        states: Tensor = self._backbone(tokens.clamp(min=0), attention_mask=tokens >= 0).last_hidden_state
        return (states * (tokens >= 0)[..., None]).float().cpu()

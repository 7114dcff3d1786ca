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

from dualvcr.models.learned.packing import packed_states
from dualvcr_replay.errors import UserError

_KEPT_VECTORS = 30_000
_PHRASES_AT_ONCE = 96
_PHRASE_TOKENS = 20
_TASK_TOKENS = 384

Span = tuple[int, int]


class Embedder:
    """Vectors have length 1, or 0 for no text, and are on the CPU."""

    def __init__(self, backbone: PreTrainedModel, tokenizer: PreTrainedTokenizerBase) -> None:
        if backbone.config.model_type != "bert":
            raise UserError(f"the embedder must be a BERT, such as MiniLM, and {backbone.name_or_path} is not")
        self._backbone, self._tokenizer = backbone.requires_grad_(False), tokenizer
        self.width: int = backbone.config.hidden_size
        self._vectors: dict[str, Tensor] = {}
        self.words = lru_cache(64)(self._words)

    def phrases(self, texts: Sequence[str]) -> Tensor:
        vectors = {text: self._vectors.pop(text, None) for text in dict.fromkeys(texts) if text}
        new = [text for text, vector in vectors.items() if vector is None]
        vectors.update(zip(new, self._pooled(self._tokenized(new, _PHRASE_TOKENS)), strict=True))
        self._vectors.update((text, vector) for text, vector in vectors.items() if vector is not None)
        rows = [self._vectors[text] if text else torch.zeros(self.width) for text in texts]
        for text in list(islice(self._vectors, max(len(self._vectors) - _KEPT_VECTORS, 0))):
            del self._vectors[text]
        return torch.stack(rows) if rows else torch.zeros(0, self.width)

    def _pooled(self, encodings: Sequence[Encoding]) -> list[Tensor]:
        places = sorted(range(len(encodings)), key=lambda place: len(encodings[place]))
        vectors: dict[int, Tensor] = {}
        for start in range(0, len(places), _PHRASES_AT_ONCE):
            batch = places[start : start + _PHRASES_AT_ONCE]
            sums = torch.stack([each.sum(dim=0) for each in self._states([encodings[place] for place in batch])])
            vectors.update(zip(batch, map(Tensor.clone, functional.normalize(sums, dim=-1)), strict=True))
        return [vectors[place] for place in range(len(encodings))]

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

    def _states(self, encodings: Sequence[Encoding]) -> Sequence[Tensor]:
        states = packed_states(self._backbone, [each.ids for each in encodings])
        return torch.split(states.float().cpu(), list(map(len, encodings)))

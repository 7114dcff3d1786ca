"""A frozen sentence encoder. Most of a page is the same at the next step, so its vectors are kept."""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Sequence
from functools import lru_cache

import torch
from tokenizers import Encoding
from torch import Tensor
from torch.nn import functional
from transformers import PreTrainedModel, PreTrainedTokenizerBase

from dualvcr.models.backbones.packing import packed_states
from dualvcr_replay.errors import UserError

_CACHED_VECTORS = 30_000
_CACHED_TASKS = 64
_PHRASES_AT_ONCE = 96
_PHRASE_TOKENS = 20
_TASK_TOKENS = 384


class SentenceEncoder:
    """Turns texts into vectors. These have length 1, or 0 for no text, and are on the CPU."""

    def __init__(self, backbone: PreTrainedModel, tokenizer: PreTrainedTokenizerBase) -> None:
        if backbone.config.model_type != "bert":
            raise UserError(f"the embedder must be a BERT, such as MiniLM, and {backbone.name_or_path} is not")
        self._backbone = backbone.requires_grad_(False)
        self.tokenizer = tokenizer
        self._cache = OrderedDict[str, Tensor]()
        self.width: int = backbone.config.hidden_size
        self.spans = lru_cache(_CACHED_TASKS)(self._spans)

    def phrases(self, texts: Sequence[str]) -> Tensor:
        """Return a vector for each short text, from the cache where possible."""
        distinct = [text for text in dict.fromkeys(texts) if text]
        new = [text for text in distinct if text not in self._cache]
        tokens = [encoding.ids[1:-1] for encoding in self._tokenized(new, _PHRASE_TOKENS)]
        self._cache.update(zip(new, self.token_phrases(tokens), strict=True))
        nothing = torch.zeros(self.width)
        rows = [self._cache.get(text, nothing) for text in texts]
        for text in distinct:
            self._cache.move_to_end(text)
        while len(self._cache) > _CACHED_VECTORS:
            self._cache.popitem(last=False)
        return torch.stack(rows) if rows else torch.zeros(0, self.width)

    def _spans(self, text: str, spans: tuple[tuple[int, int], ...]) -> Tensor:
        """Return a vector for each span of the text, in its context, and a last one for the whole."""
        (encoding,) = self._tokenized([text], _TASK_TOKENS)
        (states,) = self._token_states([encoding.ids])
        offsets, bounds = torch.tensor(encoding.offsets), torch.tensor([*spans, (0, len(text))])
        is_in_span = (offsets[:, 0] < bounds[:, 1:]) & (offsets[:, 1] > bounds[:, :1])
        return functional.normalize(is_in_span.float() @ states, dim=-1)

    def token_phrases(self, phrases: Sequence[Sequence[int]]) -> list[Tensor]:
        """Return a vector for each phrase, which is given as token ids without the special tokens."""
        start, end = self.tokenizer.cls_token_id, self.tokenizer.sep_token_id
        by_length = sorted(range(len(phrases)), key=lambda index: len(phrases[index]))
        vectors: dict[int, Tensor] = {}
        for first in range(0, len(by_length), _PHRASES_AT_ONCE):
            batch = by_length[first : first + _PHRASES_AT_ONCE]
            states = self._token_states([[start, *phrases[index], end] for index in batch])
            normalised = functional.normalize(torch.stack([token_states.sum(dim=0) for token_states in states]), dim=-1)
            for index, vector in zip(batch, normalised, strict=True):
                vectors[index] = vector.clone()  # A view in the cache would keep its whole batch alive.
        return [vectors[index] for index in range(len(phrases))]

    def _tokenized(self, texts: list[str], limit: int) -> list[Encoding]:
        if not texts:
            return []
        batch = self.tokenizer(texts, truncation=True, max_length=limit, split_special_tokens=True)
        return list(batch.encodings or ())

    def _token_states(self, texts: Sequence[Sequence[int]]) -> Sequence[Tensor]:
        return torch.split(packed_states(self._backbone, texts).float().cpu(), list(map(len, texts)))

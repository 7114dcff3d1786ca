"""Static embeddings: a phrase's vector is the sum of its tokens' vectors, so encoding a page needs no transformer."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import accumulate, chain
from pathlib import Path
from typing import NamedTuple

import torch
from safetensors.torch import load_file, save
from torch import Tensor
from torch.nn import functional
from transformers import PreTrainedTokenizerBase

from dualvcr.models.backbones.hub import loading
from dualvcr.models.backbones.word_tokens import WordTokens

_PHRASE_TOKENS = 18
_LARGEST_INT8 = 127


class TokenBags(NamedTuple):
    """The tokens of several phrases, as `embedding_bag` takes them."""

    tokens: Tensor
    offsets: Tensor

    @classmethod
    def of(cls, phrases: Sequence[Sequence[int]]) -> TokenBags:
        """Join the phrases' token ids, and note where each phrase starts."""
        starts = list(accumulate(map(len, phrases), initial=0))[:-1]
        return cls(*(torch.tensor(ids, dtype=torch.long) for ids in (list(chain.from_iterable(phrases)), starts)))

    def vectors(self, table: Tensor) -> Tensor:
        """Return a unit vector for each phrase, or zeros for one with no tokens."""
        return functional.normalize(functional.embedding_bag(self.tokens, table, self.offsets, mode="sum"), dim=1)


class StaticEncoder:
    """Approximates a sentence encoder on short phrases, from a table with a row for each token of its vocabulary."""

    def __init__(self, table: Tensor, tokenizer: PreTrainedTokenizerBase) -> None:
        self._table, self._word_tokens = table, WordTokens(tokenizer)

    def phrases(self, texts: Sequence[str]) -> Tensor:
        """Return a unit vector for each text, or zeros for an empty one."""
        return self._bags(texts).vectors(self._table)

    def best_token_similarities(self, texts: Sequence[str], words: Sequence[str]) -> Tensor:
        """Return, by (text, word), the highest cosine between the word and any one token of the text."""
        tokens, offsets = self._bags(texts)
        distinct, rows = tokens.unique(return_inverse=True)
        cosines = functional.normalize(self._table[distinct], dim=1) @ self.phrases(words).T
        return functional.embedding_bag(rows, cosines, offsets, mode="max")

    def _bags(self, texts: Sequence[str]) -> TokenBags:
        return TokenBags.of([ids[:_PHRASE_TOKENS] for ids in self._word_tokens.ids(texts)])


def write_token_vectors(table: Tensor, file: Path) -> None:
    """Store a table in 8 bits, with a scale for each row."""
    scales = table.abs().amax(dim=1, keepdim=True).clamp(min=1e-9) / _LARGEST_INT8
    file.write_bytes(save({"values": (table / scales).round().to(torch.int8), "scales": scales}))


def read_token_vectors(file: Path) -> Tensor:
    """Read a table that `write_token_vectors` stored, and return it in floats."""
    with loading(file.parent):
        stored = load_file(file)
    return stored["values"] * stored["scales"]

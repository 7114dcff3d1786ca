"""A BERT encoder on many short texts laid end to end, so that no work goes to padding.

Padding would also change how bfloat16 rounds, and make a text's vector depend on the texts beside it.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import chain, groupby
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional


@torch.no_grad()
def packed_states(bert: Any, texts: Sequence[Sequence[int]]) -> Tensor:
    """Return the last hidden state of every token of every text.

    Consecutive texts of one length share a call for attention.
    """
    tokens = torch.tensor([list(chain.from_iterable(texts))], device=bert.device)
    positions = torch.tensor([[position for text in texts for position in range(len(text))]], device=bert.device)
    runs = [(len(list(run)), length) for length, run in groupby(map(len, texts))]
    states: Tensor = bert.embeddings(tokens, torch.zeros_like(tokens), positions)[0]
    for layer in bert.encoder.layer:
        attended = _attended(layer.attention.self, states, runs)
        states = layer.feed_forward_chunk(layer.attention.output(attended, states))
    return states


def _attended(attention: Any, states: Tensor, runs: Sequence[tuple[int, int]]) -> Tensor:
    """Compute self-attention within each text. A run is a number of texts and their length."""
    # On texts this short, float32 is the quicker.
    projected = torch.stack([attention.query(states), attention.key(states), attention.value(states)]).float()
    outputs = []
    for run, shape in zip(projected.split([count * length for count, length in runs], dim=1), runs, strict=True):
        query, key, value = run.view(3, *shape, attention.num_attention_heads, -1).transpose(2, 3)
        outputs.append(functional.scaled_dot_product_attention(query, key, value).transpose(1, 2).flatten(0, 1))
    return torch.cat(outputs).flatten(1).to(states.dtype)

"""DeBERTa's attention for inference, through torch's fused kernel.

transformers projects every relative position again in each layer and call, and copies the result for each row of the
batch. Here they are projected once, only those that a batch's length can reach are scored, and the two position terms
go into the fused kernel as its bias. `python -m benchmarks PAGES --only deberta` measures what that saves.
"""

from __future__ import annotations

import math
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import PreTrainedModel


@torch.no_grad()
def fuse_attention(model: PreTrainedModel) -> None:
    """Replace the attention of a DeBERTa-v3, which can then be neither trained nor saved. Other models stay."""
    if model.config.model_type != "deberta-v2":
        return
    encoder: Any = model.base_model.encoder
    for layer in encoder.layer:
        plain = layer.attention.self
        is_v3 = plain.relative_attention and plain.share_att_key and set(plain.pos_att_type) == {"c2p", "p2c"}
        # With so many positions, no bucket's number exceeds its distance.
        if is_v3 and plain.max_relative_positions >= 2 * plain.position_buckets:
            layer.attention.self = _FusedAttention(plain, encoder.get_rel_embedding())


class _FusedAttention(nn.Module):
    position_queries: Tensor
    position_keys: Tensor

    def __init__(self, plain: Any, positions: Tensor) -> None:
        super().__init__()
        self.query, self.key, self.value = plain.query_proj, plain.key_proj, plain.value_proj
        self._heads, self._span = plain.num_attention_heads, plain.pos_ebd_size
        self._scale = 1 / math.sqrt(3 * plain.attention_head_size)
        for name, projection in (("position_queries", self.query), ("position_keys", self.key)):
            self.register_buffer(name, self._by_head(projection(positions[None, : 2 * self._span]))[0].mT * self._scale)

    def forward(
        self, hidden: Tensor, mask: Tensor, *_: object, relative_pos: Tensor, **__: object
    ) -> tuple[Tensor, None]:
        query, key, value = (self._by_head(projection(hidden)) for projection in (self.query, self.key, self.value))
        bias = self._position_scores(query, self.position_keys, relative_pos)
        bias += self._position_scores(key, self.position_queries, -relative_pos).mT
        # The first token is never padding, so its row of the mask says which tokens are.
        bias.masked_fill_(mask[:, :, :1] == 0, -math.inf)
        attended = functional.scaled_dot_product_attention(query, key, value, bias, scale=self._scale)
        return attended.transpose(1, 2).flatten(2), None

    def _position_scores(self, content: Tensor, positions: Tensor, distances: Tensor) -> Tensor:
        """Score each token's content against its distance from each other token, by (row, head, token, token)."""
        rows, heads, length, _ = content.shape
        max_distance = min(length, self._span)
        scores = torch.einsum(
            "bhld,hdp->bhlp", content, positions[..., self._span - max_distance : self._span + max_distance]
        )
        return scores.gather(
            -1, (distances + max_distance).clamp(0, 2 * max_distance - 1).expand(rows, heads, length, length)
        )

    def _by_head(self, states: Tensor) -> Tensor:
        return states.view(*states.shape[:2], self._heads, -1).transpose(1, 2)

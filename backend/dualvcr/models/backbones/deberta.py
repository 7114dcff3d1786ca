"""DeBERTa's attention for inference, through torch's fused kernel.

transformers projects every relative position again in each layer and call, and copies the result for each row of the
batch. Here they are projected once, only those that a batch's length can reach are scored, and the two position terms
go into the fused kernel as its bias. `python -m benchmarks PAGES --only deberta` measures what that saves.
"""

from __future__ import annotations

import math
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import PreTrainedModel
from transformers.models.deberta_v2.modeling_deberta_v2 import make_log_bucket_position

from dualvcr.models.backbones.batching import on_device, rounded_up

_ALIGNMENT = 8
"""CUDA's fast kernels want rows of a multiple of this length."""


@torch.no_grad()
def fuse_attention(model: PreTrainedModel) -> None:
    """Replace the attention of a DeBERTa-v3, which can then be neither trained nor saved. Other models stay."""
    if model.config.model_type != "deberta-v2":
        return
    encoder: Any = model.base_model.encoder
    first = encoder.layer[0].attention.self
    is_v3 = first.relative_attention and first.share_att_key and set(first.pos_att_type) == {"c2p", "p2c"}
    if is_v3 and first.position_buckets > 0:
        for layer in encoder.layer:
            layer.attention.self = _FusedAttention(layer.attention.self, encoder.get_rel_embedding())
        encoder.get_rel_pos = partial(_buckets_by_distance, first.position_buckets, first.max_relative_positions)


def _buckets_by_distance(buckets: int, max_position: int, hidden: Tensor, *_: object) -> Tensor:
    """Return the row of the position embeddings for each distance from `-reach` to `reach - 1`."""
    reach = rounded_up(hidden.shape[1], _ALIGNMENT)
    signed = make_log_bucket_position(torch.arange(-reach, reach), buckets, max_position).long()
    return on_device((signed + buckets).clamp(0, 2 * buckets - 1), hidden.device)


class _FusedAttention(nn.Module):
    position_queries: Tensor
    position_keys: Tensor

    def __init__(self, plain: Any, positions: Tensor) -> None:
        super().__init__()
        self.query, self.key, self.value = plain.query_proj, plain.key_proj, plain.value_proj
        self._heads = plain.num_attention_heads
        self._scale = 1 / math.sqrt(3 * plain.attention_head_size)
        for name, projection in (("position_queries", self.query), ("position_keys", self.key)):
            projected = projection(positions[None, : 2 * plain.pos_ebd_size])
            self.register_buffer(name, self._by_head(projected)[0] * self._scale)

    @torch.no_grad()
    def forward(
        self, hidden: Tensor, mask: Tensor, *_: object, relative_pos: Tensor, **__: object
    ) -> tuple[Tensor, None]:
        query, key, value = (self._by_head(projection(hidden)) for projection in (self.query, self.key, self.value))
        length, reach = hidden.shape[1], len(relative_pos) // 2
        content_to_position = _by_token_pair(query, self.position_keys[:, relative_pos.flip(0)], reach - 1)
        position_to_content = _by_token_pair(key, self.position_queries[:, relative_pos], reach)
        bias = query.new_empty(*query.shape[:3], reach)[..., :length]
        # The first token is never padding, so its row of the mask says which tokens are.
        torch.where(mask[:, :, :1] == 0, bias.new_full((), -math.inf), position_to_content.mT, out=bias)
        bias += content_to_position
        attended = functional.scaled_dot_product_attention(query, key, value, bias, scale=self._scale)
        return attended.transpose(1, 2).flatten(2), None

    def _by_head(self, states: Tensor) -> Tensor:
        return states.view(*states.shape[:2], self._heads, -1).transpose(1, 2)


def _by_token_pair(content: Tensor, positions: Tensor, centre: int) -> Tensor:
    """Return the score of token `i` against position `centre + j - i`, by (row, head, i, j).

    Each token's scores start one place before those of the last, so a strided view replaces a gather.
    """
    rows, heads, length, _ = content.shape
    scores, width = content.transpose(0, 1).flatten(1, 2) @ positions.mT, positions.shape[1]
    strides = length * width, rows * length * width, width - 1, 1
    return scores.as_strided((rows, heads, length, length), strides, centre)

"""T5 on a GPU: its passes as CUDA graphs, for the few questions of one step.

transformers' own passes wait for the device, so they cannot be recorded. These use the same layers and weights.
"""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import PreTrainedModel

from dualvcr.models.backbones.batching import rounded_up
from dualvcr.models.backbones.cuda_graphs import GraphedFunction

_LENGTH_STEP, _ANSWER_STEP = 128, 16
"""Inputs and answers are padded to multiples of these, so that few shapes occur."""


def use_fused_attention(model: PreTrainedModel) -> None:
    """Lay out a T5's position bias so that CUDA's fused attention accepts it. Other models stay.

    As transformers lays it out, with the heads innermost, torch falls back to plain attention in float32.
    """
    for name, module in model.named_modules():
        if name.endswith("relative_attention_bias") and model.config.model_type == "t5":
            module.register_forward_hook(_heads_outermost)


def _heads_outermost(_module: nn.Module, _inputs: object, bias: Tensor) -> Tensor:
    if not bias.is_cuda:
        return bias
    # Autocast would convert it only after each layer has expanded it to the whole batch.
    dtype = torch.get_autocast_dtype("cuda") if torch.is_autocast_enabled() else bias.dtype
    return bias.movedim(-1, 0).to(dtype).contiguous().movedim(0, -1)


class GraphedT5:
    """Takes the `inputs_embeds` and `attention_mask` of a batch. It is for inference only."""

    def __init__(self, model: PreTrainedModel) -> None:
        self._model: Any = model
        self._encode, self._next_logits = GraphedFunction(self._encoder_pass), GraphedFunction(self._decoder_pass)

    def first_logits(self, inputs_embeds: Tensor, attention_mask: Tensor) -> Tensor:
        """Return the logits of each answer's first token."""
        encoded, mask = self._encoded(inputs_embeds, attention_mask)
        return self._next_logits(encoded, mask, self._blank_answers(mask, _ANSWER_STEP), mask.new_zeros(1))

    def generate(self, inputs_embeds: Tensor, attention_mask: Tensor, max_new_tokens: int) -> Tensor:
        """Decode greedily, and return the tokens as transformers' `generate` does."""
        (encoded, mask), config = self._encoded(inputs_embeds, attention_mask), self._model.config
        answers = self._blank_answers(mask, rounded_up(max_new_tokens + 1, _ANSWER_STEP))
        has_ended = torch.zeros_like(mask[:, 0], dtype=torch.bool)
        for length in range(1, max_new_tokens + 1):
            so_far = answers[:, : rounded_up(length, _ANSWER_STEP)]
            logits = self._next_logits(encoded, mask, so_far, mask.new_full((1,), length - 1))
            answers[:, length] = logits.argmax(dim=1).masked_fill(has_ended, config.pad_token_id)
            has_ended |= answers[:, length] == config.eos_token_id
            if has_ended.all():
                break
        return answers[:, : length + 1]

    def _encoded(self, embeddings: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        padding = -mask.shape[1] % _LENGTH_STEP
        mask = functional.pad(mask, (0, padding))
        return self._encode(functional.pad(embeddings, (0, 0, 0, padding)), mask), mask

    def _blank_answers(self, mask: Tensor, length: int) -> Tensor:
        return mask.new_full((len(mask), length), self._model.config.decoder_start_token_id)

    def _encoder_pass(self, hidden: Tensor, mask: Tensor) -> Tensor:
        encoder = self._model.encoder
        bias = _position_bias(encoder, hidden.shape[1]) + _padding_bias(mask, hidden.dtype)
        for attention, feed_forward in (block.layer for block in encoder.block):
            normed = _normed(attention.layer_norm, hidden)
            hidden = hidden + _attended(attention.SelfAttention, normed, normed, bias)
            hidden = hidden + _fed_forward(feed_forward, hidden)
        return _normed(encoder.final_layer_norm, hidden)

    def _decoder_pass(self, encoded: Tensor, mask: Tensor, tokens: Tensor, place: Tensor) -> Tensor:
        """Return the logits that follow the token at `place`.

        It keeps no keys or values. On a GPU, a few more tokens cost less than the kernels that a cache needs.
        """
        model, length = self._model, tokens.shape[1]
        hidden, padding = model.decoder.embed_tokens(tokens), _padding_bias(mask, encoded.dtype)
        causal = _position_bias(model.decoder, length) + hidden.new_full((length, length), -torch.inf).triu(1)
        for own, cross, feed_forward in (block.layer for block in model.decoder.block):
            normed = _normed(own.layer_norm, hidden)
            hidden = hidden + _attended(own.SelfAttention, normed, normed, causal)
            hidden = hidden + _attended(cross.EncDecAttention, _normed(cross.layer_norm, hidden), encoded, padding)
            hidden = hidden + _fed_forward(feed_forward, hidden)
        last = _normed(model.decoder.final_layer_norm, hidden.index_select(1, place)[:, 0])
        logits: Tensor = model.lm_head(last * model.model_dim**-0.5 if model.config.scale_decoder_outputs else last)
        return logits


def _position_bias(stack: Any, length: int) -> Tensor:
    bias: Tensor = stack.block[0].layer[0].SelfAttention.compute_bias(length, length)
    return bias.contiguous()


def _padding_bias(mask: Tensor, dtype: torch.dtype) -> Tensor:
    return torch.zeros_like(mask, dtype=dtype).masked_fill(mask == 0, -torch.inf)[:, None, None]


def _normed(norm: Any, hidden: Tensor) -> Tensor:
    return functional.rms_norm(hidden, hidden.shape[-1:], norm.weight, norm.variance_epsilon)


def _attended(attention: Any, queries: Tensor, keys: Tensor, bias: Tensor) -> Tensor:
    projected = attention.q(queries), attention.k(keys), attention.v(keys)
    query, key, value = (each.unflatten(2, (attention.n_heads, -1)).transpose(1, 2) for each in projected)
    attended = functional.scaled_dot_product_attention(query, key, value, bias, scale=1.0)
    output: Tensor = attention.o(attended.transpose(1, 2).flatten(2))
    return output


def _fed_forward(layer: Any, hidden: Tensor) -> Tensor:
    dense, normed = layer.DenseReluDense, _normed(layer.layer_norm, hidden)
    # transformers spells Flan-T5's activation out in eight kernels.
    is_tanh_gelu = type(dense.act).__name__ == "NewGELUActivation"
    output: Tensor = (
        dense.wo(functional.gelu(dense.wi_0(normed), approximate="tanh") * dense.wi_1(normed))
        if is_tanh_gelu and hasattr(dense, "wi_0")
        else dense(normed)
    )
    return output

"""Distilling a sentence encoder into static embeddings."""

from __future__ import annotations

from collections.abc import Sequence

import torch
from torch import Tensor

from dualvcr.models.backbones.sentence_encoder import SentenceEncoder
from dualvcr.models.backbones.static_encoder import TokenBags

_RANDOM_PHRASE_TOKENS = 3
_PHRASE_TOKENS = 12
_EPOCHS = 6
_BATCH_SIZE = 2048
_VECTOR_RATE = 0.004
_WEIGHT_RATE = 0.05


def distilled_token_vectors(teacher: SentenceEncoder, texts: Sequence[str], seed: int = 0) -> Tensor:
    """Return a vector for each token, such that their sum over a phrase points where the teacher's vector does.

    Each token starts from the teacher's vector for it alone. Random phrases teach the weight of the many tokens that
    `texts` lack.
    """
    generator, size = torch.Generator().manual_seed(seed), len(teacher.tokenizer)
    alone = [[token] for token in range(size)]
    shuffles = torch.stack([torch.randperm(size, generator=generator) for _ in range(_RANDOM_PHRASE_TOKENS)])
    real = teacher.tokenizer(list(texts), add_special_tokens=False, split_special_tokens=True)["input_ids"]
    phrases = [*alone, *shuffles.T.tolist(), *(ids[:_PHRASE_TOKENS] for ids in real if len(ids) > 1)]
    targets = torch.stack(teacher.token_phrases(phrases))

    vectors, log_weights = targets[:size].clone().requires_grad_(), torch.zeros(size, 1, requires_grad=True)
    groups = [{"params": [vectors], "lr": _VECTOR_RATE}, {"params": [log_weights], "lr": _WEIGHT_RATE}]
    optimizer = torch.optim.Adam(groups, fused=True)
    orders = (torch.randperm(len(phrases), generator=generator) for _ in range(_EPOCHS))
    batches = [batch for order in orders for batch in order.split(_BATCH_SIZE)]
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, len(batches))
    for batch in batches:
        predicted = TokenBags.of([phrases[index] for index in batch.tolist()]).vectors(vectors * log_weights.exp())
        (-(predicted * targets[batch]).sum(dim=1).mean()).backward()
        optimizer.step()
        optimizer.zero_grad()
        schedule.step()
    return (vectors * log_weights.exp()).detach()

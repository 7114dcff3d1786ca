"""Batches that spend little on padding."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import torch


class _Budget(NamedTuple):
    tokens: int
    padding: int
    """The tokens that cost as much as one more call."""


_ON_CPU, _ON_GPU = _Budget(1024, 48), _Budget(32_768, 4096)


def batches_by_length(lengths: Sequence[int], device: torch.device) -> Iterator[list[int]]:
    """Yield batches of indices into `lengths`, longest first, so that each batch holds similar lengths."""
    budget = _ON_CPU if device.type == "cpu" else _ON_GPU
    batch: list[int] = []
    longest = padding = 0
    for index in sorted(range(len(lengths)), key=lambda index: -lengths[index]):
        padding += longest - lengths[index]
        if batch and (padding > budget.padding or longest * (len(batch) + 1) > budget.tokens):
            yield batch
            batch = []
        if not batch:
            longest, padding = lengths[index], 0
        batch.append(index)
    if batch:
        yield batch

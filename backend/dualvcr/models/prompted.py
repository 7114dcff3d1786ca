"""A language model that also reads image features as soft prompts, and marks tokens with a distance rank."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from transformers import PreTrainedModel, PreTrainedTokenizerBase

from dualvcr.models.weights import Trainable

PROMPT = -1
"""In place of a token id, where the next image feature goes."""

NO_RANK = -1


@dataclass(frozen=True)
class Row:
    tokens: list[int]
    prompts: Tensor | None = None
    ranks: list[int] = field(default_factory=list)
    segments: list[int] = field(default_factory=list)


class Prompted(Trainable):
    """The new parts start at zero, and no prompts are given until the projection has been trained."""

    def __init__(
        self, backbone: PreTrainedModel, tokenizer: PreTrainedTokenizerBase, image_width: int, ranks: int
    ) -> None:
        super().__init__()
        self.backbone, self.tokenizer = backbone, tokenizer
        width = int(backbone.get_input_embeddings().embedding_dim)  # type: ignore[arg-type]
        self.new_parts = nn.ModuleDict()
        if image_width:
            self.new_parts["projection"] = nn.Sequential(
                nn.Linear(image_width, width), nn.GELU(), nn.Linear(width, width)
            )
        if ranks:
            self.new_parts["rank_embeddings"] = nn.Embedding(ranks, width)
        for name, parameter in self.new_parts.named_parameters():
            if not name.startswith("projection.0"):
                nn.init.zeros_(parameter)

    @property
    def has_learned_to_see(self) -> bool:
        return "projection" in self.new_parts and bool(self.new_parts.get_parameter("projection.2.weight").any())

    def inputs(self, rows: Sequence[Row]) -> dict[str, Tensor]:
        """The padded `inputs_embeds` and `attention_mask` of a batch."""
        tokens = self.padded([row.tokens for row in rows], 0)
        embeddings = self.backbone.get_input_embeddings()(tokens.clamp(min=0))
        if "projection" in self.new_parts:
            # The projection runs even on no prompts, because distributed training expects every gradient.
            none = torch.zeros(0, self.new_parts.get_parameter("projection.0.weight").shape[1])
            prompts = torch.cat([none, *(row.prompts for row in rows if row.prompts is not None)])
            projected = self.new_parts["projection"](prompts.to(embeddings)).to(embeddings.dtype)
            embeddings = embeddings.masked_scatter((tokens == PROMPT)[..., None], projected)
        if "rank_embeddings" in self.new_parts:
            ranks = self.padded([row.ranks for row in rows], NO_RANK)
            embeddings = embeddings + self.new_parts["rank_embeddings"](ranks.clamp(min=0)) * (ranks >= 0)[..., None]
        return {"inputs_embeds": embeddings, "attention_mask": self.padded([[1] * len(row.tokens) for row in rows], 0)}

    def padded(self, rows: Sequence[list[int]], padding: int) -> Tensor:
        grid = np.full((len(rows), max(map(len, rows))), padding, np.int64)
        for line, row in zip(grid, rows, strict=True):
            line[: len(row)] = row
        return torch.from_numpy(grid).to(self.backbone.device)

    def ids(self, texts: Sequence[str]) -> list[list[int]]:
        """A page that spells out a special token must not get the token."""
        if not texts:
            return []
        ids: list[list[int]] = self.tokenizer(list(texts), add_special_tokens=False, split_special_tokens=True)[
            "input_ids"
        ]
        return ids

    def learned(self) -> dict[str, Tensor]:
        return super().learned() if self._is_adapted else self.new_parts.state_dict(prefix="new_parts.")

    def save(self, folder: Path) -> None:
        """A backbone that was trained whole is saved as transformers would save it."""
        super().save(folder)
        if not self._is_adapted:
            self.backbone.save_pretrained(folder)
            self.tokenizer.save_pretrained(folder)

    @property
    def _is_adapted(self) -> bool:
        return not self.backbone.get_input_embeddings().get_parameter("weight").requires_grad

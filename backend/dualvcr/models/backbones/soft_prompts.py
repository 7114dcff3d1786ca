"""A language model that also reads image features as soft prompts, and marks tokens with a distance rank."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from transformers import PreTrainedModel, PreTrainedTokenizerBase

from dualvcr.models.backbones.stage_network import StageNetwork

IMAGE_TOKEN = -1
"""The placeholder among token ids that marks where the next image feature goes."""

NO_RANK = -1


@dataclass(frozen=True)
class InputSequence:
    """One input of the model."""

    tokens: list[int]
    image_features: Tensor | None = None
    """A row for each `IMAGE_TOKEN`."""
    ranks: list[int] = field(default_factory=list)
    """For each token, the distance rank of the element that it describes."""
    segments: list[int] = field(default_factory=list)
    """For each token, which text of a pair it belongs to."""

    def __getstate__(self) -> dict[str, Any]:
        """Pickle the features as an array. torch would give each tensor of a data loader a shared file of its own."""
        return vars(self) | {"image_features": None if self.image_features is None else self.image_features.numpy()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        features = state["image_features"]
        vars(self).update(state, image_features=None if features is None else torch.from_numpy(features))


def token_ids(tokenizer: PreTrainedTokenizerBase, texts: Sequence[str]) -> list[list[int]]:
    """Tokenize texts with no special tokens. A page that spells one out must not get the token."""
    if not texts:
        return []
    ids: list[list[int]] = tokenizer(list(texts), add_special_tokens=False, split_special_tokens=True)["input_ids"]
    return ids


class SoftPromptModel(StageNetwork):
    """A pretrained backbone with Dual-VCR's new parts. These start at zero, so at first they change nothing."""

    def __init__(self, backbone: PreTrainedModel, tokenizer: PreTrainedTokenizerBase) -> None:
        super().__init__()
        self.backbone = backbone
        self.tokenizer = tokenizer
        self.new_parts = nn.ModuleDict()
        self._width = int(backbone.get_input_embeddings().get_parameter("weight").shape[1])

    def add_projection(self, image_width: int) -> None:
        """Add the two linear layers that turn image features into token embeddings."""
        first, second = nn.Linear(image_width, self._width), nn.Linear(self._width, self._width)
        nn.init.zeros_(second.weight)
        nn.init.zeros_(second.bias)
        self.new_parts["projection"] = nn.Sequential(first, nn.GELU(), second)

    def add_rank_embeddings(self, ranks: int) -> None:
        """Add the paper's positional embeddings, which say how near a neighbour is."""
        embeddings = self.new_parts["rank_embeddings"] = nn.Embedding(ranks, self._width)
        nn.init.zeros_(embeddings.weight)

    @property
    def has_trained_projection(self) -> bool:
        """Return whether the projection of image features exists, and has moved from its start at zero."""
        return "projection" in self.new_parts and bool(self.new_parts.get_parameter("projection.2.weight").any())

    @property
    def needs_float32(self) -> bool:
        """Return whether the backbone is the first DeBERTa, whose attention overflows in bfloat16."""
        return self.backbone.config.model_type == "deberta"

    def backbone_inputs(self, sequences: Sequence[InputSequence]) -> dict[str, Tensor]:
        """Return the padded `inputs_embeds` and `attention_mask` of a batch."""
        tokens = self.padded([sequence.tokens for sequence in sequences], 0)
        embeddings = self.backbone.get_input_embeddings()(tokens.clamp(min=0))
        if "projection" in self.new_parts:
            projected = self.new_parts["projection"](self._image_features(sequences).to(embeddings))
            embeddings = embeddings.masked_scatter((tokens == IMAGE_TOKEN)[..., None], projected.to(embeddings.dtype))
        if "rank_embeddings" in self.new_parts:
            ranks = self.padded([sequence.ranks for sequence in sequences], NO_RANK)
            embeddings = embeddings + self.new_parts["rank_embeddings"](ranks.clamp(min=0)) * (ranks >= 0)[..., None]
        lengths = torch.tensor([len(sequence.tokens) for sequence in sequences], device=tokens.device)
        attention_mask = (torch.arange(tokens.shape[1], device=tokens.device) < lengths[:, None]).long()
        return {"inputs_embeds": embeddings, "attention_mask": attention_mask}

    def padded(self, rows: Sequence[list[int]], padding: int) -> Tensor:
        """Pad the rows to one length, and return them as a tensor on the model's device."""
        grid = np.full((len(rows), max(map(len, rows))), padding, np.int64)
        for line, row in zip(grid, rows, strict=True):
            line[: len(row)] = row
        return torch.from_numpy(grid).to(self.backbone.device)

    def trained_weights(self) -> dict[str, Tensor]:
        """Return the adapters and the new parts, or only the new parts if the backbone is saved whole."""
        return super().trained_weights() if self._has_adapters else self.new_parts.state_dict(prefix="new_parts.")

    def save_backbone(self, folder: Path) -> None:
        """Save the backbone and its tokenizer, unless only adapters were trained."""
        if not self._has_adapters:
            self.backbone.save_pretrained(folder)
            self.tokenizer.save_pretrained(folder)

    def _image_features(self, sequences: Sequence[InputSequence]) -> Tensor:
        """Return all the image features of a batch.

        The projection runs even on none, as distributed training expects every gradient.
        """
        none = torch.zeros(0, self.new_parts.get_parameter("projection.0.weight").shape[1])
        return torch.cat(
            [none, *(sequence.image_features for sequence in sequences if sequence.image_features is not None)]
        )

    @property
    def _has_adapters(self) -> bool:
        return not self.backbone.get_input_embeddings().get_parameter("weight").requires_grad

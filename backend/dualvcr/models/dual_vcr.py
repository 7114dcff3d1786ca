"""The Dual-VCR ranker (Kil et al. 2024, equation 3).

A cross-encoder reads `[CLS] query [SEP] R [SEP]`. R is the projected image features of the candidate and its
neighbours, then their text. Each of these carries a learned embedding of its distance rank; 0 is the candidate.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence
from transformers import PreTrainedModel, PreTrainedTokenizerBase

from dualvcr.models.elements import Element
from dualvcr.models.scene import NEIGHBOURS, Scene
from dualvcr.models.vision import RegionEncoder

_QUERY_TOKENS = 96
_CANDIDATE_TOKENS = 48
_NEIGHBOUR_TOKENS = 12
_BATCH_SIZE = {"cpu": 16, "cuda": 256}
_NO_RANK = -1


@dataclass(frozen=True)
class Batch:
    query: Tensor
    """Token ids, (query length), the same for every candidate."""
    regions: Tensor
    """Image features, (candidates, ranks, width), zero where there is no image."""
    tokens: Tensor
    ranks: Tensor
    mask: Tensor
    """The text's token ids, distance ranks and attention mask, each (candidates, text length)."""


class DualVcrNetwork(nn.Module):
    """Until the new parts are trained, it scores exactly as its cross-encoder does on the text alone."""

    def __init__(self, encoder: PreTrainedModel, image_width: int) -> None:
        super().__init__()
        self.encoder = encoder
        width = encoder.config.hidden_size
        last_layer = nn.Linear(width, width)
        self.projection = nn.Sequential(nn.Linear(image_width, width), nn.GELU(), last_layer)
        self.rank_embeddings = nn.Embedding(NEIGHBOURS + 1, width)
        for parameter in (*last_layer.parameters(), self.rank_embeddings.weight):
            nn.init.zeros_(parameter)

    def forward(self, batch: Batch) -> Tensor:
        """One logit for each candidate."""
        embed, count = self.encoder.get_input_embeddings(), len(batch.tokens)
        query = embed(batch.query).expand(count, -1, -1)
        projected = self.projection(batch.regions)
        prompts = projected + self.rank_embeddings.weight
        text = embed(batch.tokens) + self.rank_embeddings(batch.ranks.clamp(min=0)) * (batch.ranks >= 0)[..., None]

        # Even a zero prompt would draw attention from the text. In training it must, or it would get no gradient.
        shown = batch.regions.any(dim=-1) & (projected.any(dim=-1) | self.training)
        mask = torch.cat([shown.new_ones(query.shape[:2]), shown, batch.mask], dim=1)
        columns = torch.arange(mask.shape[1], device=mask.device).expand_as(mask)
        is_prompt = (columns >= query.shape[1]) & (columns < query.shape[1] + prompts.shape[1])
        logits: Tensor = self.encoder(
            inputs_embeds=torch.cat([query, prompts, text], dim=1),
            attention_mask=mask.long(),
            token_type_ids=(columns >= query.shape[1]).long(),
            position_ids=(~is_prompt).cumsum(dim=1) - 1,  # The text keeps the positions that it was pretrained with.
        ).logits
        return logits[:, 0]


class DualVcrRanker:
    def __init__(self, network: DualVcrNetwork, tokenizer: PreTrainedTokenizerBase, regions: RegionEncoder) -> None:
        self.network, self.regions = network, regions
        self._tokenizer = tokenizer

    @torch.inference_mode()
    def score(self, scene: Scene, elements: Sequence[Element]) -> list[float]:
        size = _BATCH_SIZE.get(self.network.encoder.device.type, 64)
        return [
            logit for batch in self.batches(scene, elements, size) for logit in self.network(batch).float().tolist()
        ]

    def batches(self, scene: Scene, elements: Sequence[Element], size: int) -> list[Batch]:
        groups = [[element, *scene.neighbours(element)] for element in elements]
        boxes = [group[rank].box if rank < len(group) else None for group in groups for rank in range(NEIGHBOURS + 1)]
        regions = self.regions(scene.sample.page.screenshot, boxes).unflatten(0, (len(groups), NEIGHBOURS + 1))
        tokenizer = self._tokenizer
        query = [
            tokenizer.cls_token_id,
            *self._ids([scene.sample.task])[0][:_QUERY_TOKENS],
            tokenizer.sep_token_id,
        ]
        rows = [self._row(scene.texts_by_rank(element)) for element in elements]

        def padded(values: list[list[int]], padding: int) -> Tensor:
            return pad_sequence(list(map(torch.tensor, values)), batch_first=True, padding_value=padding).to(
                regions.device
            )

        batches = []
        for start in range(0, len(rows), size):
            tokens, ranks = map(list, zip(*rows[start : start + size], strict=True))
            mask = padded([[1] * len(row) for row in tokens], 0).bool()
            query_ids = torch.tensor(query, device=regions.device)
            batches.append(
                Batch(query_ids, regions[start : start + size], padded(tokens, 0), padded(ranks, _NO_RANK), mask)
            )
        return batches

    def _row(self, parts: list[str]) -> tuple[list[int], list[int]]:
        """Token ids and the distance rank of each. Parts are cut one by one, so no neighbour is lost."""
        tokens: list[int] = []
        ranks: list[int] = []
        for rank, ids in enumerate(self._ids(parts)):
            kept = ids[: _NEIGHBOUR_TOKENS if rank else _CANDIDATE_TOKENS]
            tokens += kept
            ranks += [rank] * len(kept)
        return [*tokens, self._tokenizer.sep_token_id], [*ranks, _NO_RANK]

    def _ids(self, texts: list[str]) -> list[list[int]]:
        # A page that spells out "[SEP]" must not get the token.
        ids: list[list[int]] = self._tokenizer(texts, add_special_tokens=False, split_special_tokens=True)["input_ids"]
        return ids

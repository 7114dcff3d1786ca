"""The Dual-VCR ranker (Kil et al. 2024, equation 3). With no neighbours and no vision it is MindAct's.

A cross-encoder reads the query and the candidate's dual-view contextualised representation: the projected image
features of the candidate and its neighbours, then their text. Each of these carries a learned embedding of its
distance rank; rank 0 is the candidate.
"""

from __future__ import annotations

from collections.abc import Container, Iterable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import torch
from torch import Tensor
from transformers import AutoModelForSequenceClassification

from dualvcr.models.backbones.adapters import add_adapters
from dualvcr.models.backbones.batching import by_length
from dualvcr.models.backbones.first_token import finish_only_first_token
from dualvcr.models.backbones.loader import NetworkLoader
from dualvcr.models.backbones.out_of_memory import in_memory
from dualvcr.models.backbones.screenshot_encoder import ScreenshotEncoder
from dualvcr.models.backbones.soft_prompts import InputSequence, SoftPromptModel
from dualvcr.models.dual_vcr.ranker_sequences import RankerInputs
from dualvcr.models.page.elements import Element
from dualvcr.models.page.parsed_sample import ParsedSample
from dualvcr_replay.errors import UserError

if TYPE_CHECKING:
    from dualvcr.models.settings import NeuralRankerSettings

_HEAD = ("classifier", "pooler.")
_SMALLER = "lower ranker.max_tokens"
_CANDIDATES_AT_ONCE = 160
"""On a GPU, which reads one part of a page while the CPU builds the inputs of the next."""


class CrossEncoder(SoftPromptModel):
    def forward(self, sequences: Sequence[InputSequence]) -> Tensor:
        """One logit for each sequence."""
        with torch.autocast(self.backbone.device.type, enabled=False) if self.needs_float32 else nullcontext():
            inputs = self.backbone_inputs(sequences)
            if getattr(self.backbone.config, "type_vocab_size", 0) > 1:
                inputs["token_type_ids"] = self.padded([each.segments for each in sequences], 0)
            logits: Tensor = self.backbone(**inputs).logits
        return logits[:, 0].float()


@dataclass(frozen=True)
class DualVcrRanker:
    network: CrossEncoder
    settings: NeuralRankerSettings
    screenshot_encoder: ScreenshotEncoder | None

    @classmethod
    def load(cls, loader: NetworkLoader, settings: NeuralRankerSettings) -> DualVcrRanker:
        sees = settings.vision != "none"
        with loader.weights_of("ranker") as weights:
            is_trained_whole = weights is not None and not settings.adapter_rank
            pretrained = loader.pretrained(weights if weights and is_trained_whole else settings.backbone)
            gets_its_head_later = not is_trained_whole and (loader.for_training or weights is not None)
            backbone = pretrained.model(
                AutoModelForSequenceClassification, may_lack=_HEAD if gets_its_head_later else (), num_labels=1
            )
            longest = backbone.config.max_position_embeddings
            if getattr(backbone.config, "position_biased_input", True) and settings.max_tokens > longest:
                raise UserError(f"{pretrained.name} reads at most {longest} tokens; lower ranker.max_tokens")
            if settings.adapter_rank:
                add_adapters(backbone, settings.adapter_rank, alpha=settings.adapter_rank, trained_whole=_HEAD)
            network = CrossEncoder(backbone, pretrained.tokenizer())
            ranks = settings.neighbours + 1 if sees or settings.neighbours else 0
            loader.make_ready(network, weights, sees=sees, ranks=ranks)
        if not loader.for_training:
            finish_only_first_token(backbone)
        return cls(network, settings, loader.screenshot_encoder_for(network) if sees else None)

    @cached_property
    def inputs(self) -> RankerInputs:
        return RankerInputs(self.network.tokenizer, self.settings)

    def score(self, parsed: ParsedSample, elements: Sequence[Element]) -> list[float]:
        shown = {each for element in elements for each in self.inputs.with_neighbours(parsed, element)}
        features = self.image_features(parsed, only=shown)
        size = _CANDIDATES_AT_ONCE if self.network.backbone.device.type == "cuda" else max(len(elements), 1)
        parts = (elements[start : start + size] for start in range(0, len(elements), size))
        return self._logits_of_parts(self.inputs.sequences(parsed, features, part) for part in parts)

    def image_features(self, parsed: ParsedSample, only: Container[Element] | None = None) -> Tensor | None:
        """The frozen image features of a page: a row for each element, for each patch, or for the whole picture.

        A band of the picture is not encoded if it shows none of the elements in `only`.
        """
        encoder, screenshot = self.screenshot_encoder, parsed.sample.page.screenshot
        if encoder is None or screenshot is None:
            return None
        if self.settings.vision == "regions":
            boxes = [each.box if only is None or each in only else None for each in parsed.elements]
            return encoder.regions(screenshot, boxes)
        return encoder.patches(screenshot) if self.settings.vision == "all_tokens" else encoder.whole(screenshot)

    def logits(self, sequences: Sequence[InputSequence]) -> list[float]:
        """Run the cross-encoder. Equal sequences share one score, so that rounding cannot order them."""
        return self._logits_of_parts([sequences])

    @torch.inference_mode()
    def _logits_of_parts(self, parts: Iterable[Sequence[InputSequence]]) -> list[float]:
        """Give the device every batch of every part, and only then wait for the first answer."""
        distinct = _DistinctSequences()
        places, outputs = [], list[tuple[list[int], Tensor]]()
        for part in parts:
            start = len(distinct.sequences)
            places += [distinct.place_of(each) for each in part]
            lengths = [len(each.tokens) for each in distinct.sequences[start:]]
            batches = ([start + place for place in each] for each in by_length(lengths, self.network.backbone.device))
            outputs += in_memory(
                lambda batch: self.network([distinct.sequences[at] for at in batch]), batches, _SMALLER
            )
        scores = {
            place: logit for batch, output in outputs for place, logit in zip(batch, output.tolist(), strict=True)
        }
        return [scores[place] for place in places]


class _DistinctSequences:
    """Numbers sequences as they come. Image features are large, so they are compared only where the tokens agree."""

    def __init__(self) -> None:
        self.sequences: list[InputSequence] = []
        self._first_by_tokens: dict[tuple[int, ...], int] = {}
        self._by_content: dict[tuple[int, bytes], int] = {}

    def place_of(self, sequence: InputSequence) -> int:
        """Return the place of an equal sequence, and add this one if there is none."""
        new = len(self.sequences)
        place = first = self._first_by_tokens.setdefault(tuple(sequence.tokens), new)
        if first != new and sequence.image_features is not self.sequences[first].image_features:
            self._by_content.setdefault((first, _feature_bytes(self.sequences[first])), first)
            place = self._by_content.setdefault((first, _feature_bytes(sequence)), new)
        if place == new:
            self.sequences.append(sequence)
        return place


def _feature_bytes(sequence: InputSequence) -> bytes:
    return b"" if sequence.image_features is None else sequence.image_features.numpy().tobytes()

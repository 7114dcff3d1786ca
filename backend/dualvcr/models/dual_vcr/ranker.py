"""The Dual-VCR ranker (Kil et al. 2024, equation 3). With no neighbours and no vision it is MindAct's.

A cross-encoder reads the query and the candidate's dual-view contextualised representation: the projected image
features of the candidate and its neighbours, then their text. Each of these carries a learned embedding of its
distance rank; rank 0 is the candidate.
"""

from __future__ import annotations

from collections.abc import Container, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import torch
from torch import Tensor
from transformers import AutoModelForSequenceClassification

from dualvcr.models.backbones.adapters import add_adapters
from dualvcr.models.backbones.batching import batches_by_length
from dualvcr.models.backbones.first_token import finish_only_first_token
from dualvcr.models.backbones.loader import NetworkLoader
from dualvcr.models.backbones.out_of_memory import run_halving_batches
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


class CrossEncoder(SoftPromptModel):
    """A sequence classifier that scores one candidate against the query."""

    def forward(self, sequences: Sequence[InputSequence]) -> Tensor:
        """Return one logit for each sequence."""
        with torch.autocast(self.backbone.device.type, enabled=False) if self.needs_float32 else nullcontext():
            inputs = self.backbone_inputs(sequences)
            if getattr(self.backbone.config, "type_vocab_size", 0) > 1:
                inputs["token_type_ids"] = self.padded([sequence.segments for sequence in sequences], 0)
            logits: Tensor = self.backbone(**inputs).logits
        return logits[:, 0].float()


@dataclass(frozen=True)
class DualVcrRanker:
    """A ranker that scores each candidate by itself, with its neighbours and their image features."""

    network: CrossEncoder
    settings: NeuralRankerSettings
    screenshot_encoder: ScreenshotEncoder | None

    @classmethod
    def load(cls, loader: NetworkLoader, settings: NeuralRankerSettings) -> DualVcrRanker:
        """Load the ranker's backbone and its trained weights."""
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
        """Return the builder of this ranker's inputs, which holds no weights."""
        return RankerInputs(self.network.tokenizer, self.settings)

    def score(self, parsed: ParsedSample, elements: Sequence[Element]) -> list[float]:
        """Return a logit for each element."""
        shown = {member for element in elements for member in self.inputs.with_neighbours(parsed, element)}
        return self.logits(self.inputs.sequences(parsed, self.image_features(parsed, only=shown), elements))

    def image_features(self, parsed: ParsedSample, only: Container[Element] | None = None) -> Tensor | None:
        """Return the frozen image features of a page: a row for each element, for each patch, or for the whole picture.

        A band of the picture is not encoded if it shows none of the elements in `only`.
        """
        encoder, screenshot = self.screenshot_encoder, parsed.sample.page.screenshot
        if encoder is None or screenshot is None:
            return None
        if self.settings.vision == "regions":
            boxes = [element.box if only is None or element in only else None for element in parsed.elements]
            return encoder.regions(screenshot, boxes)
        return encoder.patches(screenshot) if self.settings.vision == "all_tokens" else encoder.whole(screenshot)

    @torch.inference_mode()
    def logits(self, sequences: Sequence[InputSequence]) -> list[float]:
        """Run the cross-encoder. Equal sequences share one score, so that rounding cannot order them."""
        pictured = {
            id(sequence.image_features): sequence.image_features for sequence in sequences
        }  # Candidates may share theirs.
        contents = {id_: None if features is None else features.numpy().tobytes() for id_, features in pictured.items()}
        keys = [(tuple(sequence.tokens), contents[id(sequence.image_features)]) for sequence in sequences]
        by_key = dict(zip(keys, sequences, strict=True))
        distinct_keys, distinct = list(by_key), list(by_key.values())
        batches = batches_by_length([len(sequence.tokens) for sequence in distinct], self.network.backbone.device)
        # A GPU is given every batch before the first answer is awaited.
        outputs = list(
            run_halving_batches(lambda batch: self.network([distinct[index] for index in batch]), batches, _SMALLER)
        )
        scores = {}
        for batch, output in outputs:
            for index, logit in zip(batch, output.tolist(), strict=True):
                scores[distinct_keys[index]] = logit
        return [scores[key] for key in keys]

"""Building the stages that have weights."""

from __future__ import annotations

import json
from functools import cached_property
from pathlib import Path
from typing import TypeVar

import torch
from transformers import (
    AutoModel,
    AutoModelForSeq2SeqLM,
    AutoModelForSequenceClassification,
    Pix2StructForConditionalGeneration,
    PreTrainedModel,
)
from transformers.utils.hub import cached_file

from dualvcr.models import hub
from dualvcr.models.answering import Answerer
from dualvcr.models.checkpoint import Blueprint
from dualvcr.models.chooser import Chooser
from dualvcr.models.dual_vcr import DualVcrNetwork, DualVcrRanker
from dualvcr.models.prompted import Prompted
from dualvcr.models.value_reader import FlanValueReader
from dualvcr.models.vision import Eye, Normalisation
from dualvcr_replay.errors import UserError

Network = TypeVar("Network", bound=Prompted)

_HEAD = ("classifier.", "pooler.")


class NeuralStages:
    """For training, weights stay in float32, and a backbone may lack a classification head."""

    def __init__(self, blueprint: Blueprint, device: str | None, seed: int, *, training: bool = False) -> None:
        self._blueprint, self._settings = blueprint, blueprint.settings
        self._device, self._seed, self._training = hub.choose_device(device), seed, training

    def ranker(self) -> DualVcrRanker:
        settings, weights = self._settings.ranker, self._blueprint.ranker_weights
        source = weights or settings.backbone
        may_lack = _HEAD if self._training and not weights else ()
        encoder = hub.load_weights(AutoModelForSequenceClassification, source, may_lack=may_lack, num_labels=1)
        longest = encoder.config.max_position_embeddings
        if getattr(encoder.config, "position_biased_input", True) and settings.max_tokens > longest:
            raise UserError(f"{source} reads at most {longest} tokens; lower ranker.max_tokens")
        sees = settings.vision != "none"
        ranks = settings.neighbours + 1 if sees or settings.neighbours else 0
        network = self._network(DualVcrNetwork, encoder, source, weights, sees, ranks)
        return DualVcrRanker(network, settings, self._eye_for(network))

    def chooser(self) -> Chooser:
        network = self._answerer(sees=self._settings.predictor.whole_image)
        return Chooser(network, self._settings.predictor, self._eye_for(network), self._seed)

    def reader(self) -> FlanValueReader:
        return FlanValueReader(self._answerer(sees=False), self._training or bool(self._blueprint.predictor_weights))

    def _answerer(self, *, sees: bool) -> Answerer:
        settings, weights = self._settings.predictor, self._blueprint.predictor_weights
        backbone = hub.load_weights(AutoModelForSeq2SeqLM, weights or settings.backbone)
        return self._network(Answerer, backbone, weights or settings.tokenizer or settings.backbone, weights, sees, 0)

    def _network(
        self,
        kind: type[Network],
        backbone: PreTrainedModel,
        tokenizer: str | Path,
        weights: Path | None,
        sees: bool,
        ranks: int,
    ) -> Network:
        network = kind(backbone, hub.load_tokenizer(tokenizer), self._image_width if sees else 0, ranks).restored(
            weights
        )
        return network.to(self._device, torch.float32 if self._training else hub.precision_on(self._device)).eval()

    def _eye_for(self, network: Prompted) -> Eye | None:
        """An untrained projection gives zero whatever it sees, so the vision model would run for nothing."""
        needs_eye = network.has_learned_to_see or (self._training and "projection" in network.new_parts)
        return self._eye if needs_eye else None

    @cached_property
    def _image_width(self) -> int:
        config = hub.load_config(self._settings.vision.backbone)
        return int(getattr(config, "vision_config", config).hidden_size)

    @cached_property
    def _eye(self) -> Eye:
        settings = self._settings.vision
        name = settings.backbone
        if hub.load_config(name).model_type == "pix2struct":
            # Loaded by itself, the vision model would find none of its weights in this checkpoint.
            whole = hub.load_weights(Pix2StructForConditionalGeneration, name, may_lack=("decoder.",))
            return Eye(whole.get_encoder().to(self._device), settings, None)
        with hub.fetching(name):
            processor = json.loads(Path(str(cached_file(name, "preprocessor_config.json"))).read_bytes())
        backbone = hub.load_weights(AutoModel, name, may_lack=("pooler.",)).to(self._device)
        return Eye(backbone, settings, Normalisation(processor["image_mean"], processor["image_std"]))

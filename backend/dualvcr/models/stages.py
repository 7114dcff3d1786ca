"""Building the stages that have weights."""

from __future__ import annotations

import json
from functools import cached_property
from pathlib import Path
from typing import TypeVar

import torch
from transformers import (
    AutoModel,
    AutoModelForCausalLM,
    AutoModelForSeq2SeqLM,
    AutoModelForSequenceClassification,
    Pix2StructForConditionalGeneration,
    PreTrainedModel,
)
from transformers.utils.hub import cached_file

from dualvcr.models import hub
from dualvcr.models.answering import Answerer
from dualvcr.models.chat.local import LocalChat
from dualvcr.models.checkpoint import Blueprint, Stage
from dualvcr.models.chooser import Chooser
from dualvcr.models.deberta import fuse_attention
from dualvcr.models.dual_vcr import DualVcrNetwork, DualVcrRanker
from dualvcr.models.first_token import finish_only_first_token
from dualvcr.models.learned.cues import CueReader
from dualvcr.models.learned.embedder import Embedder
from dualvcr.models.learned.reader import Reader, ReaderNetwork
from dualvcr.models.learned.scout import Scout, ScoutNetwork
from dualvcr.models.prompted import Prompted
from dualvcr.models.vision import Eye, Normalisation
from dualvcr.models.weights import Trainable, add_adapters, merge_adapters, stored_weights
from dualvcr_replay.errors import UserError

Network = TypeVar("Network", bound=Prompted)
Small = TypeVar("Small", bound=Trainable)

_HEAD = ("classifier.", "pooler.")
_CHAT_DROPOUT = 0.1


class NeuralStages:
    """For training, weights stay in float32, and a backbone may lack a classification head."""

    def __init__(self, blueprint: Blueprint, device: str | None, seed: int, *, training: bool = False) -> None:
        self._blueprint, self._settings = blueprint, blueprint.settings
        self._device, self._seed, self._training = hub.choose_device(device), seed, training
        self._precision = hub.precision_on(self._device, self._settings.precision)

    def scout(self) -> Scout:
        return Scout(self._small(ScoutNetwork(self._cues.embedder.width), "shortlist"), self._cues)

    def reader(self) -> Reader:
        return Reader(self._small(ReaderNetwork(self._cues.embedder.width), "predictor"), self._cues)

    def ranker(self) -> DualVcrRanker:
        settings, weights = self._settings.ranker, self._blueprint.weights.get("ranker")
        source = weights if weights and not settings.adapter_rank else settings.backbone
        may_lack = _HEAD if source != weights and (self._training or weights) else ()
        encoder = hub.load_weights(AutoModelForSequenceClassification, source, may_lack=may_lack, num_labels=1)
        longest = encoder.config.max_position_embeddings
        if getattr(encoder.config, "position_biased_input", True) and settings.max_tokens > longest:
            raise UserError(f"{source} reads at most {longest} tokens; lower ranker.max_tokens")
        if settings.adapter_rank:
            add_adapters(encoder, settings.adapter_rank, _HEAD)
        sees = settings.vision != "none"
        ranks = settings.neighbours + 1 if sees or settings.neighbours else 0
        network = self._network(DualVcrNetwork, encoder, source, weights, sees, ranks)
        if not self._training:
            finish_only_first_token(encoder)
        return DualVcrRanker(network, settings, self._eye_for(network) if sees else None)

    def chooser(self) -> Chooser:
        settings, weights = self._settings.predictor, self._blueprint.weights.get("predictor")
        backbone = hub.load_weights(AutoModelForSeq2SeqLM, weights or settings.backbone)
        tokenizer = weights or settings.tokenizer or settings.backbone
        network = self._network(Answerer, backbone, tokenizer, weights, settings.whole_image, 0)
        return Chooser(network, settings, self._eye_for(network) if settings.whole_image else None, self._seed)

    def local_chat(self) -> LocalChat:
        settings, device = self._settings.chat, self._device
        weights = self._blueprint.weights.get("predictor") if self._settings.predictor.chats else None
        precision = torch.float32 if self._training and device.type == "cpu" else self._precision
        options = hub.four_bit_options(device, precision) if self._training else {}
        backbone = hub.load_weights(AutoModelForCausalLM, settings.local, dtype=precision, **options)
        backbone.requires_grad_(False)
        if weights or self._training:
            scale = settings.adapter_alpha / settings.adapter_rank
            add_adapters(backbone.base_model, settings.adapter_rank, scale=scale, dropout=_CHAT_DROPOUT)
        chat = LocalChat(backbone, hub.load_tokenizer(settings.local)).restored(weights)
        if not self._training:
            merge_adapters(backbone)
        elif device.type == "cuda":
            backbone.gradient_checkpointing_enable({"use_reentrant": False})
        return (chat if options else chat.to(device)).eval()

    def _small(self, network: Small, stage: Stage) -> Small:
        if stage not in self._blueprint.weights and not self._training:
            raise UserError(f"this model has no trained weights for its {stage}; run `dualvcr train` with it first")
        return network.restored(self._blueprint.weights.get(stage)).to(self._device).eval()

    def _network(
        self,
        kind: type[Network],
        backbone: PreTrainedModel,
        tokenizer: str | Path,
        weights: Path | None,
        sees: bool,
        ranks: int,
    ) -> Network:
        """Trained parts that the settings leave unused are loaded all the same."""
        stored = stored_weights(weights) if weights else {}
        sees = sees or "new_parts.projection.0.weight" in stored
        ranks = max(ranks, len(stored.get("new_parts.rank_embeddings.weight", ())))
        network = kind(backbone, hub.load_tokenizer(tokenizer), self._image_width if sees else 0, ranks)
        network.restored(weights)
        if not self._training:
            merge_adapters(backbone)
            fuse_attention(backbone)
        return network.to(self._device, torch.float32 if self._training else self._precision).eval()

    def _eye_for(self, network: Prompted) -> Eye | None:
        """An untrained projection gives zero whatever it sees, so the vision model would run for nothing."""
        return self._eye if network.has_learned_to_see or self._training else None

    @cached_property
    def _cues(self) -> CueReader:
        name = self._settings.embedder
        # On a GPU, bfloat16 would round differently from batch to batch.
        precision = self._precision if self._device.type == "cpu" else torch.float32
        backbone = hub.load_weights(AutoModel, name, may_lack=("pooler.",), dtype=precision).to(self._device)
        return CueReader(Embedder(backbone, hub.load_tokenizer(name)))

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
            return Eye(whole.get_encoder().to(self._device), settings, None, self._precision)
        with hub.fetching(name):
            processor = json.loads(Path(str(cached_file(name, "preprocessor_config.json"))).read_bytes())
        backbone = hub.load_weights(AutoModel, name, may_lack=("pooler.",), dtype=self._precision).to(self._device)
        return Eye(backbone, settings, Normalisation(processor["image_mean"], processor["image_std"]), self._precision)

"""What the stages of one model share while their networks are loaded."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import torch
from transformers import AutoModel

from dualvcr.models.backbones.adapters import merge_adapters
from dualvcr.models.backbones.deberta import fuse_attention
from dualvcr.models.backbones.devices import choose_device, inference_precision
from dualvcr.models.backbones.hub import Pretrained, UnusableFolderError
from dualvcr.models.backbones.out_of_memory import explaining_out_of_memory
from dualvcr.models.backbones.screenshot_encoder import ScreenshotEncoder
from dualvcr.models.backbones.sentence_encoder import SentenceEncoder
from dualvcr.models.backbones.soft_prompts import SoftPromptModel
from dualvcr.models.backbones.stage_network import StageNetwork, stored_weights
from dualvcr.models.backbones.static_encoder import StaticEncoder, read_token_vectors
from dualvcr_replay.errors import UserError

if TYPE_CHECKING:
    from dualvcr.models.checkpoint import Checkpoint
    from dualvcr.models.settings import Stage

_Network = TypeVar("_Network", bound=StageNetwork)


class NetworkLoader:
    """Gives each stage its backbones, trained weights and device.

    For training, weights stay in float32, adapters stay apart, and each backbone is pinned to its present commit.
    """

    def __init__(self, checkpoint: Checkpoint, device: str | None, *, for_training: bool = False) -> None:
        self.checkpoint = checkpoint
        self.for_training = for_training
        self.device = choose_device(device)
        self.precision = inference_precision(self.device, checkpoint.settings.precision)
        self.revisions = dict(checkpoint.revisions)
        """Those of the checkpoint, and those pinned since."""

    def pretrained(self, name: str | Path) -> Pretrained:
        """Return a backbone's files at the commit that the checkpoint was trained on. For training, pin a new one."""
        pretrained = Pretrained(str(name), self.revisions.get(str(name)))
        if self.for_training:
            pretrained = pretrained.pinned()
        if pretrained.revision:
            self.revisions[pretrained.name] = pretrained.revision
        return pretrained

    @contextmanager
    def weights_of(self, stage: Stage) -> Iterator[Path | None]:
        """Give the stage's folder of trained weights. If they fail to load, say which changed settings are to blame."""
        try:
            yield self.checkpoint.weights.get(stage)
        except UnusableFolderError as error:
            raise (self.checkpoint.mismatch_of(stage) or error) from None

    def small_network(self, network: _Network, stage: Stage) -> _Network:
        """Make ready a network that has no backbone, and so is useless until it is trained."""
        with self.weights_of(stage) as weights:
            if weights:
                network.restore(weights)
            elif not self.for_training:
                raise UserError(f"this model has no trained weights for its {stage}; run `dualvcr train` with it first")
        return network.to(self.device).eval()

    def make_ready(self, network: SoftPromptModel, weights: Path | None, *, sees: bool, ranks: int) -> None:
        """Give a language model Dual-VCR's new parts and its trained weights, and move it to the device.

        Trained parts that the settings leave unused are loaded all the same.
        """
        stored = stored_weights(weights) if weights else {}
        if sees or "new_parts.projection.0.weight" in stored:
            network.add_projection(self._image_width)
        if ranks := max(ranks, len(stored.get("new_parts.rank_embeddings.weight", ()))):
            network.add_rank_embeddings(ranks)
        if weights:
            network.restore(weights)
        if not self.for_training:
            merge_adapters(network.backbone)
            fuse_attention(network.backbone)
        with explaining_out_of_memory("choose a smaller backbone, or --device cpu"):
            network.to(self.device, torch.float32 if self.for_training or network.needs_float32 else self.precision)
        network.eval()

    def screenshot_encoder_for(self, network: SoftPromptModel) -> ScreenshotEncoder | None:
        """Return the screenshot encoder, or None if the network's projection is untrained and would turn it all to
        zero.
        """
        return self.screenshot_encoder if network.has_trained_projection or self.for_training else None

    @cached_property
    def screenshot_encoder(self) -> ScreenshotEncoder:
        """Return the frozen screenshot encoder, which is loaded once for all stages."""
        settings = self.checkpoint.settings.vision
        return ScreenshotEncoder.load(self.pretrained(settings.backbone), settings, self.device, self.precision)

    @cached_property
    def sentence_encoder(self) -> SentenceEncoder:
        """Return the frozen sentence encoder, which is loaded once for all stages."""
        pretrained = self.pretrained(self.checkpoint.settings.embedder)
        # On a GPU, bfloat16 would round differently from batch to batch.
        precision = self.precision if self.device.type == "cpu" else torch.float32
        backbone = pretrained.model(AutoModel, may_lack=("pooler.",), dtype=precision)
        return SentenceEncoder(backbone.to(self.device), pretrained.tokenizer())

    @cached_property
    def static_encoder(self) -> StaticEncoder | None:
        """Return the checkpoint's static embeddings, if it has any.

        They share the sentence encoder's tokens and space.
        """
        file = self.checkpoint.token_vectors
        return StaticEncoder(read_token_vectors(file), self.sentence_encoder.tokenizer) if file else None

    @cached_property
    def _image_width(self) -> int:
        config = self.pretrained(self.checkpoint.settings.vision.backbone).config()
        return int(getattr(config, "vision_config", config).hidden_size)

"""The `paper` preset with random weights, loaded by the product's own code."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NamedTuple, cast

import torch
import transformers
from torch import Tensor

from benchmarks.gpu.listing import listing_tokenizer
from benchmarks.gpu.shapes import Size, random_backbones
from dualvcr.models.backbones.loader import NetworkLoader
from dualvcr.models.backbones.roi_align import roi_align
from dualvcr.models.backbones.screenshot_encoder import ScreenshotEncoder, corners_as_fractions, patch_grid
from dualvcr.models.dual_vcr.predictor import MultipleChoicePredictor
from dualvcr.models.dual_vcr.ranker import DualVcrRanker
from dualvcr_replay.dom.geometry import Box

_NEIGHBOURS = {"neighbours": 5, "neighbour_kind": "visual"}
PAPER_SETTINGS: dict[str, dict[str, object]] = {
    "ranker": {"text": "mindact", "history": 3, "query_first": True, "max_tokens": 512, "vision": "regions"}
    | {"adapter_rank": 0, **_NEIGHBOURS},
    "predictor": {"tokenizer": "", "whole_image": False, "history": 5, "siblings": 3, "exact": False, **_NEIGHBOURS},
    "vision": {"max_patches": 2048, "tile_height": 0},
}
"""The preset itself needs pydantic. A test keeps the two alike."""


class Networks(NamedTuple):
    ranker: DualVcrRanker
    predictor: MultipleChoicePredictor


@dataclass(frozen=True)
class _NoisePicture:
    """Stands in for a screenshot's decoding and scaling, which need Pillow. The encoder does all its work."""

    encoder: ScreenshotEncoder
    pixels: Tensor
    area: Box

    def regions(self, _screenshot: object, boxes: Sequence[Box | None]) -> Tensor:
        corners = corners_as_fractions([box or self.area for box in boxes], self.area)
        return roi_align(self.encoder.encoded(self.pixels), corners).cpu()


@dataclass(frozen=True)
class RandomPaperModel:
    folder: Path
    area: Box
    """Of the page."""
    patches: int

    def save(self, size: Size) -> None:
        torch.manual_seed(0)
        transformers.logging.disable_progress_bar()
        for name, backbone in random_backbones(size).items():
            backbone.save_pretrained(self.folder / name)
            listing_tokenizer().save_pretrained(self.folder / name)
        network = self.load("cpu", "float32", for_training=True).ranker.network
        for weights in network.new_parts.parameters():  # At zero, the vision model would be skipped.
            torch.nn.init.normal_(weights, std=0.02)
        network.save(self.folder / "trained")

    def load(self, device: str, precision: str, *, for_training: bool = False) -> Networks:
        """Networks that are loaded for training have none of the fast paths."""
        sections = {
            name: SimpleNamespace(**setting, backbone=self.folder / name) for name, setting in PAPER_SETTINGS.items()
        }
        settings: Any = SimpleNamespace(**sections, precision=precision)
        weights = {"ranker": self.folder / "trained"} if (self.folder / "trained").exists() else {}
        checkpoint: Any = SimpleNamespace(settings=settings, weights=weights, revisions={})
        loader = NetworkLoader(checkpoint, device, for_training=for_training)
        ranker, encoder = DualVcrRanker.load(loader, settings.ranker), loader.screenshot_encoder
        grid = patch_grid(int(self.area.width), int(self.area.height), self.patches)
        pixels = torch.randn(*(setting * encoder.patch_size for setting in grid), 3, generator=torch.manual_seed(0))
        picture = cast("ScreenshotEncoder", _NoisePicture(encoder, pixels, self.area))
        predictor = MultipleChoicePredictor.load(loader, settings.predictor, seed=0)
        return Networks(replace(ranker, screenshot_encoder=picture), predictor)

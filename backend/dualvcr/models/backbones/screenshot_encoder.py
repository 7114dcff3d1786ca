"""Dual-VCR's visual features: a frozen vision transformer on the screenshot, then ROI Align for each element."""

from __future__ import annotations

import inspect
import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor
from transformers import AutoModel, Pix2StructForConditionalGeneration, PreTrainedModel

from dualvcr.models.backbones.hub import Pretrained
from dualvcr.models.backbones.out_of_memory import explaining_out_of_memory
from dualvcr.models.backbones.roi_align import roi_align
from dualvcr_replay.dom.geometry import Box

if TYPE_CHECKING:
    from PIL import Image

    from dualvcr.models.settings import VisionSettings
    from dualvcr_replay.sample.screenshot import Screenshot

_BILINEAR = 2
"""Pillow's number for it. The GPU benchmark imports this module without Pillow."""


@dataclass(frozen=True)
class Normalisation:
    """What is taken from each colour channel, and what it is then divided by."""

    mean: Sequence[float]
    deviation: Sequence[float]


@dataclass(frozen=True)
class _OpenedScreenshot:
    """A decoded screenshot, with the feature maps of the bands that have been encoded so far."""

    source: tuple[bytes, Box | None]
    image: Image.Image
    area: Box
    maps: dict[int, Tensor] = field(default_factory=dict)


class ScreenshotEncoder:
    """Encodes screenshots with Pix2Struct's encoder, or with a plain vision transformer and its `normalisation`."""

    def __init__(
        self,
        backbone: PreTrainedModel,
        settings: VisionSettings,
        normalisation: Normalisation | None,
        precision: torch.dtype,
    ) -> None:
        config = backbone.config
        self.width: int = config.hidden_size
        self._backbone = backbone.requires_grad_(False).eval()
        self._settings = settings
        self._normalisation = normalisation
        self._precision = precision
        self.patch_size: int = config.patch_size if normalisation else math.isqrt(config.patch_embed_hidden_size // 3)
        self._last: _OpenedScreenshot | None = None

    @classmethod
    def load(
        cls, pretrained: Pretrained, settings: VisionSettings, device: torch.device, precision: torch.dtype
    ) -> ScreenshotEncoder:
        """Load Pix2Struct's encoder or a plain vision transformer, whichever the files hold."""
        if pretrained.config().model_type == "pix2struct":
            # Loaded by itself, the vision model would find none of its weights in this checkpoint.
            whole = pretrained.model(Pix2StructForConditionalGeneration, may_lack=("decoder.",))
            return cls(whole.get_encoder().to(device), settings, None, precision)
        processor = pretrained.preprocessor_config()
        backbone = pretrained.model(AutoModel, may_lack=("pooler.",), dtype=precision).to(device)
        return cls(backbone, settings, Normalisation(processor["image_mean"], processor["image_std"]), precision)

    def regions(self, screenshot: Screenshot | None, boxes: Sequence[Box | None]) -> Tensor:
        """Return a feature vector for each box.

        It is zero if the box or the screenshot is missing, or they do not overlap.
        """
        features = torch.zeros(len(boxes), self.width)
        if not (opened := screenshot and self._opened(screenshot)):
            return features
        image, area = opened.image, opened.area
        bands = math.ceil(area.height / (self._settings.tile_height or area.height))
        band_height, band_pixels = area.height / bands, image.height / bands

        boxes_by_band: dict[int, dict[int, Box]] = defaultdict(dict)
        for row, box in enumerate(boxes):
            if box and (seen := box.intersection(area)):
                band = min(int((seen.centre[1] - area.y) / band_height), bands - 1)
                boxes_by_band[band][row] = seen

        for band, inside in boxes_by_band.items():
            if band not in opened.maps:
                top, bottom = math.floor(band * band_pixels), math.ceil((band + 1) * band_pixels)
                opened.maps[band] = self.feature_map(image.crop((0, top, image.width, bottom)))
            band_area = Box(area.x, area.y + band * band_height, area.width, band_height)
            corners = corners_as_fractions(list(inside.values()), band_area)
            features[list(inside)] = roi_align(opened.maps[band], corners).cpu()
        return features

    def patches(self, screenshot: Screenshot | None) -> Tensor:
        """Return a feature vector for each patch of the whole screenshot, and no rows if there is no screenshot."""
        opened = screenshot and screenshot.open()
        return self.feature_map(opened[0]).flatten(1).T.contiguous().cpu() if opened else torch.zeros(0, self.width)

    def whole(self, screenshot: Screenshot | None) -> Tensor:
        """Return one feature vector for the whole screenshot, and no rows if there is no screenshot."""
        patches = self.patches(screenshot)
        return patches.mean(dim=0, keepdim=True) if len(patches) else patches

    def feature_map(self, image: Image.Image) -> Tensor:
        """Return the features of an image's patches, by (channel, row, column)."""
        rows, columns = patch_grid(*image.size, self._settings.max_patches)
        size = rows * self.patch_size, columns * self.patch_size
        return self.encoded(_pixels(image, *size, self._normalisation or _standardisation(image)))

    @torch.no_grad()
    def encoded(self, pixels: Tensor) -> Tensor:
        """Return the feature map of normalised pixels, which are by (y, x, channel) and fill whole patches."""
        backbone, (rows, columns) = self._backbone, (side // self.patch_size for side in pixels.shape[:2])
        is_mixed = backbone.dtype != self._precision
        with (
            explaining_out_of_memory("lower vision.max_patches"),
            torch.autocast(backbone.device.type, torch.bfloat16, is_mixed),
        ):
            if self._normalisation:
                tokens = self._vision_transformer_tokens(pixels)
            else:
                # This input stays in float32, because bfloat16 would corrupt its row and column ids past 256.
                patches = pix2struct_patches(pixels, self.patch_size)[None].to(backbone.device)
                tokens = backbone(flattened_patches=patches).last_hidden_state[0]
        return tokens[-rows * columns :].float().T.reshape(self.width, rows, columns)

    def _vision_transformer_tokens(self, pixels: Tensor) -> Tensor:
        """Return the backbone's output tokens, which end with those of the patches."""
        backbone = self._backbone
        takes_flag = "interpolate_pos_encoding" in inspect.signature(backbone.forward).parameters
        flags = {"interpolate_pos_encoding": True} if takes_flag else {}
        batch = pixels.permute(2, 0, 1)[None].to(backbone.device, backbone.dtype)
        tokens: Tensor = backbone(pixel_values=batch, **flags).last_hidden_state[0]
        return tokens[: len(tokens) - getattr(backbone.config, "num_detection_tokens", 0)]

    def _opened(self, screenshot: Screenshot) -> _OpenedScreenshot | None:
        """Decode the screenshot, unless it is the last one: several steps in a row may have the same picture."""
        try:
            source, last = (screenshot.read(), screenshot.viewport), self._last
        except OSError:
            return None
        if last is None or last.source != source:
            opened = screenshot.open()
            last = self._last = _OpenedScreenshot(source, *opened) if opened else None
        return last


def patch_grid(width: int, height: int, max_patches: int) -> tuple[int, int]:
    """Return the most rows and columns of patches that fit the budget and keep the picture's shape."""
    scale = math.sqrt(max_patches / (width * height))
    return max(1, min(max_patches, math.floor(scale * height))), max(1, min(max_patches, math.floor(scale * width)))


def _standardisation(image: Image.Image) -> Normalisation:
    """Return the normalisation that Pix2Struct uses: over the whole image, and all its channels together."""
    counts, levels = np.reshape(image.histogram(), (3, -1)).sum(axis=0), np.arange(256)
    count = int(counts.sum())
    mean = counts @ levels / count
    deviation = max(math.sqrt(max(counts @ levels**2 / count - mean**2, 0)), 1 / math.sqrt(count))
    return Normalisation([mean / 255], [deviation / 255])


def pix2struct_patches(pixels: Tensor, patch_size: int) -> Tensor:
    """Return Pix2Struct's input: each patch's row and column, counted from 1, then its pixels."""
    rows, columns = (side // patch_size for side in pixels.shape[:2])
    flat = pixels.reshape(rows, patch_size, columns, patch_size, 3).transpose(1, 2).reshape(rows * columns, -1)
    positions = torch.cartesian_prod(torch.arange(rows), torch.arange(columns)).reshape(-1, 2) + 1
    return torch.cat([positions, flat], dim=1)


def _pixels(image: Image.Image, height: int, width: int, normalisation: Normalisation) -> Tensor:
    """Return the image at this size, normalised.

    Resizing comes first, as a tall page in floats would take gigabytes.
    """
    resized = np.asarray(image.resize((width, height), _BILINEAR)) / 255
    return torch.from_numpy((resized - normalisation.mean) / normalisation.deviation).float()


def corners_as_fractions(boxes: Sequence[Box], area: Box) -> Tensor:
    """Return the left, top, right and bottom of each box, from 0 to 1 across the area."""
    corners = torch.tensor([(box.x - area.x, box.y - area.y, box.right - area.x, box.bottom - area.y) for box in boxes])
    return (corners / torch.tensor([area.width, area.height] * 2)).clamp(0, 1).float()

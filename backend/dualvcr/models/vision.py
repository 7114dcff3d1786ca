"""Features of screen regions: a frozen vision transformer on the screenshot, then ROI Align."""

from __future__ import annotations

import inspect
import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from PIL import Image, ImageStat
from torch import Tensor
from transformers import PreTrainedModel

from dualvcr.models.settings import VisionSettings
from dualvcr_replay.sample.geometry import Box
from dualvcr_replay.sample.screenshot import Screenshot


@dataclass(frozen=True)
class Normalisation:
    mean: Sequence[float]
    deviation: Sequence[float]


class Eye:
    """Pix2Struct's encoder, or a plain vision transformer with its `normalisation`."""

    def __init__(
        self,
        backbone: PreTrainedModel,
        settings: VisionSettings,
        normalisation: Normalisation | None,
        precision: torch.dtype,
    ) -> None:
        self._backbone = backbone.requires_grad_(False).eval()
        self._settings, self._normalisation, self._precision = settings, normalisation, precision
        config = backbone.config
        self._patch: int = config.patch_size if normalisation else math.isqrt(config.patch_embed_hidden_size // 3)
        self.width: int = config.hidden_size
        self._last: tuple[Image.Image, Tensor] | None = None

    def regions(self, screenshot: Screenshot | None, boxes: Sequence[Box | None]) -> Tensor:
        """One row for each box. It is zero where there is no box, no picture, or the box lies outside it."""
        features = torch.zeros(len(boxes), self.width)
        if not (opened := screenshot and screenshot.open()):
            return features
        image, area = opened
        count = math.ceil(area.height / (self._settings.tile_height or area.height))
        height, pixels = area.height / count, image.height / count
        bands: dict[int, dict[int, Box]] = defaultdict(dict)
        for row, box in enumerate(boxes):
            if box and (seen := box.intersection(area)):
                bands[min(int((seen.centre[1] - area.y) / height), count - 1)][row] = seen
        for band, inside in bands.items():
            top = area.y + band * height
            corners = torch.tensor(
                [(b.x - area.x, b.y - top, b.right - area.x, b.bottom - top) for b in inside.values()]
            )
            unit = (corners / torch.tensor([area.width, height] * 2)).clamp(0, 1).float()
            part = image.crop((0, math.floor(band * pixels), image.width, math.ceil((band + 1) * pixels)))
            features[list(inside)] = roi_align(self._remembered_map(part), unit).cpu()
        return features

    def tokens(self, screenshot: Screenshot | None) -> Tensor:
        """One row for each patch of the whole picture, and none if there is no picture."""
        opened = screenshot and screenshot.open()
        return self.feature_map(opened[0]).flatten(1).T.contiguous().cpu() if opened else torch.zeros(0, self.width)

    def whole(self, screenshot: Screenshot | None) -> Tensor:
        """One row for the whole picture, or none."""
        tokens = self.tokens(screenshot)
        return tokens.mean(dim=0, keepdim=True) if len(tokens) else tokens

    def _remembered_map(self, image: Image.Image) -> Tensor:
        """Several steps or tasks in a row may have the same picture."""
        if self._last is None or self._last[0] != image:
            self._last = image, self.feature_map(image)
        return self._last[1]

    @torch.no_grad()
    def feature_map(self, image: Image.Image) -> Tensor:
        """(width, rows, columns)"""
        rows, columns = patch_grid(*image.size, self._settings.max_patches)
        backbone, device = self._backbone, self._backbone.device
        # Pix2Struct's input stays in float32, because bfloat16 would corrupt its row and column ids past 256.
        with torch.autocast(device.type, torch.bfloat16, enabled=backbone.dtype != self._precision):
            if self._normalisation:
                pixels = _pixels(image, rows * self._patch, columns * self._patch, self._normalisation)
                takes_flag = "interpolate_pos_encoding" in inspect.signature(backbone.forward).parameters
                flags = {"interpolate_pos_encoding": True} if takes_flag else {}
                batch = pixels.permute(2, 0, 1)[None].to(device, backbone.dtype)
                tokens = backbone(pixel_values=batch, **flags).last_hidden_state[0]
                tokens = tokens[: len(tokens) - getattr(backbone.config, "num_detection_tokens", 0)]
            else:
                patches = pix2struct_patches(image, rows, columns, self._patch)[None].to(device)
                tokens = backbone(flattened_patches=patches).last_hidden_state[0]
        grid: Tensor = tokens[-rows * columns :].float().T.reshape(self.width, rows, columns)
        return grid


def pix2struct_patches(image: Image.Image, rows: int, columns: int, patch: int) -> Tensor:
    """Each patch's row and column, from 1, then its pixels, standardised over the whole picture."""
    statistics, count = ImageStat.Stat(image), 3 * image.width * image.height
    mean = sum(statistics.sum) / count
    deviation = max(math.sqrt(max(sum(statistics.sum2) / count - mean**2, 0)), 1 / math.sqrt(count))
    pixels = _pixels(image, rows * patch, columns * patch, Normalisation([mean / 255], [deviation / 255]))
    flat = pixels.reshape(rows, patch, columns, patch, 3).transpose(1, 2).reshape(rows * columns, -1)
    return torch.cat([torch.cartesian_prod(torch.arange(rows), torch.arange(columns)).reshape(-1, 2) + 1, flat], dim=1)


def _pixels(image: Image.Image, height: int, width: int, normalisation: Normalisation) -> Tensor:
    """Resizing comes first, as a tall page in floats would take gigabytes."""
    resized = np.asarray(image.resize((width, height), Image.Resampling.BILINEAR)) / 255
    return torch.from_numpy((resized - normalisation.mean) / normalisation.deviation).float()


def patch_grid(width: int, height: int, max_patches: int) -> tuple[int, int]:
    """The most rows and columns of patches that fit the budget and keep the picture's shape."""
    scale = math.sqrt(max_patches / (width * height))
    return max(1, min(max_patches, math.floor(scale * height))), max(1, min(max_patches, math.floor(scale * width)))


def roi_align(feature_map: Tensor, boxes: Tensor) -> Tensor:
    """Pool a (channels, rows, columns) map to one vector a box, as torchvision does with `aligned=True`.

    Boxes are (left, top, right, bottom) as fractions of the map. Bilinear sampling is separable, so each box is a
    weight for every row and a weight for every column.
    """
    boxes = boxes.to(feature_map.device)
    _, rows, columns = feature_map.shape
    down, across = _sample_weights(boxes[:, 1], boxes[:, 3], rows), _sample_weights(boxes[:, 0], boxes[:, 2], columns)
    return (down[:, :, None] * across[:, None, :]).flatten(1) @ feature_map.flatten(1).T


def _sample_weights(start: Tensor, end: Tensor, cells: int) -> Tensor:
    """(boxes, cells). A box has one evenly spaced sample for each cell that it spans."""
    length = ((end - start) * cells)[:, None]
    count = length.ceil().clamp(1, cells)
    steps = torch.arange(cells, device=start.device)
    positions = (start[:, None] * cells - 0.5 + (steps + 0.5) * length / count).clamp(0, cells - 1)
    share = (steps < count) / count
    below = positions.floor().long()
    weights = torch.zeros(len(start), cells + 1, device=start.device)
    weights.scatter_add_(1, below, share * (1 - positions.frac())).scatter_add_(1, below + 1, share * positions.frac())
    return weights[:, :cells]

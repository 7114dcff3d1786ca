"""Features of screen regions: a frozen vision transformer on the whole screenshot, then ROI Align."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
import torch
from PIL import Image
from torch import Tensor, nn
from torch.nn import functional
from transformers import PreTrainedModel

from dualvcr_replay.sample.geometry import Box
from dualvcr_replay.sample.screenshot import Screenshot

_IMAGENET_MEAN = (0.485, 0.456, 0.406)
_IMAGENET_DEVIATION = (0.229, 0.224, 0.225)


class RegionEncoder(nn.Module):
    def __init__(self, backbone: PreTrainedModel, max_patches: int) -> None:
        super().__init__()
        self.backbone = backbone.requires_grad_(False).eval()
        self.width: int = backbone.config.hidden_size
        self._patch: int = backbone.config.patch_size
        self._max_patches = max_patches

    @torch.no_grad()
    def forward(self, screenshot: Screenshot | None, boxes: Sequence[Box | None]) -> Tensor:
        """One row for each box. It is zero where there is no box, no picture, or the box lies outside it."""
        features = torch.zeros(len(boxes), self.width, device=self.backbone.device, dtype=self.backbone.dtype)
        if not (opened := screenshot and screenshot.open()):
            return features
        image, area = opened
        seen = {row: part for row, box in enumerate(boxes) if box and (part := box.intersection(area))}
        if seen:
            unit = [
                (
                    (box.x - area.x) / area.width,
                    (box.y - area.y) / area.height,
                    (box.right - area.x) / area.width,
                    (box.bottom - area.y) / area.height,
                )
                for box in seen.values()
            ]
            pooled = roi_align(self._feature_map(image).float(), torch.tensor(unit, device=features.device))
            features[list(seen)] = pooled.to(features.dtype)
        return features

    def _feature_map(self, image: Image.Image) -> Tensor:
        rows, columns = patch_grid(*image.size, self._max_patches)
        resized = image.resize((columns * self._patch, rows * self._patch), Image.Resampling.BILINEAR)
        pixels = (np.asarray(resized) / 255 - _IMAGENET_MEAN) / _IMAGENET_DEVIATION
        batch = torch.from_numpy(pixels).permute(2, 0, 1)[None].to(self.backbone.device, self.backbone.dtype)
        tokens: Tensor = self.backbone(pixel_values=batch).last_hidden_state[0, -rows * columns :]
        return tokens.T.reshape(self.width, rows, columns)


def patch_grid(width: int, height: int, max_patches: int) -> tuple[int, int]:
    """The most rows and columns of patches that fit the budget and keep the picture's shape."""
    scale = math.sqrt(max_patches / (width * height))
    return (
        max(1, min(max_patches, math.floor(scale * height))),
        max(1, min(max_patches, math.floor(scale * width))),
    )


def roi_align(feature_map: Tensor, boxes: Tensor, samples: int = 4) -> Tensor:
    """Average a (channels, rows, columns) map over each box, from a square of bilinear samples.

    Boxes are (left, top, right, bottom) as fractions of the map. Cells are half-pixel aligned.
    """
    steps = (torch.arange(samples, device=boxes.device) + 0.5) / samples
    xs = torch.lerp(boxes[:, 0:1], boxes[:, 2:3], steps)
    ys = torch.lerp(boxes[:, 1:2], boxes[:, 3:4], steps)
    points = torch.stack(torch.broadcast_tensors(xs[:, None, :], ys[:, :, None]), dim=-1).flatten(1, 2)
    sampled = functional.grid_sample(
        feature_map[None], points[None] * 2 - 1, padding_mode="border", align_corners=False
    )
    return sampled[0].mean(dim=-1).T

"""ROI Align: one vector for each box of a feature map."""

from __future__ import annotations

import torch
from torch import Tensor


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
    """Return the weight of each cell in each box, along one axis. A box has one sample for each cell that it spans."""
    length = ((end - start) * cells)[:, None]
    count = length.ceil().clamp(1, cells)
    steps = torch.arange(cells, device=start.device)
    positions = (start[:, None] * cells - 0.5 + (steps + 0.5) * length / count).clamp(0, cells - 1)
    share = (steps < count) / count
    below = positions.floor().long()
    weights = torch.zeros(len(start), cells + 1, device=start.device)
    weights.scatter_add_(1, below, share * (1 - positions.frac())).scatter_add_(1, below + 1, share * positions.frac())
    return weights[:, :cells]

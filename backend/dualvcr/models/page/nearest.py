"""The nearest centres to points of a page, by NumPy alone. A page is searched in bands, as it is mostly tall."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from dualvcr_replay.dom.geometry import Point

_BAND = 64
"""The number of points, one below the other, that are searched for together."""
_MARGIN = 96
"""The number of centres above a band, and below it, that are compared too."""
_FIRST_FOUND = 16


class NearestCentres:
    """Finds for each of some points the nearest of some centres."""

    def __init__(self, points: Sequence[Point], centres: Sequence[Point]) -> None:
        self._points, self._centres = np.array(points, float), np.array(centres, float)
        self._points_downwards = self._points[:, 1].argsort()
        self._bands = (self._points_downwards.argsort() // _BAND).tolist()
        self._downwards = self._centres[:, 1].argsort()
        self._levels = np.concatenate([[-np.inf], self._centres[self._downwards, 1], [np.inf]])
        self._first_found: dict[int, list[int]] = {}

    def in_order(self, point: int) -> Iterator[int]:
        """Yield the indices of all centres, nearest first, with ties by index.

        The whole page is compared only if need be.
        """
        if point not in self._first_found:
            self._search(self._bands[point])
        yield from (found := self._first_found[point])
        distances = np.hypot(*(self._centres - self._points[point]).T)
        yield from distances.argsort(kind="stable")[len(found) :].tolist()

    def _search(self, band: int) -> None:
        rows = self._points_downwards[band * _BAND : (band + 1) * _BAND]
        x, y = self._points[rows].T[..., None]
        top, bottom = np.searchsorted(self._levels, [y[0, 0], y[-1, 0]]) - 1
        top, bottom = max(top - _MARGIN, 0), min(bottom + _MARGIN, len(self._centres))
        compared = self._downwards[top:bottom]
        across, down = self._centres[compared, 0] - x, self._centres[compared, 1] - y
        count = min(_FIRST_FOUND, len(compared))
        near = (across * across + down * down).argpartition(count - 1)[:, :count]
        distances = np.hypot(np.take_along_axis(across, near, 1), np.take_along_axis(down, near, 1))
        found = np.take_along_axis(compared[near], np.lexsort((compared[near], distances)), 1)
        # A centre that was not found may be as near as the last that was, or lie just beyond those compared.
        beyond = np.minimum(y - self._levels[top], self._levels[bottom + 1] - y)
        certain = (distances < np.minimum(distances.max(1, keepdims=True), beyond) * (1 - 1e-9)).sum(1)
        for row, indices, length in zip(rows.tolist(), found.tolist(), certain.tolist(), strict=True):
            self._first_found[row] = indices[:length]

"""Rectangles in CSS pixels, measured from the top-left corner of the whole page."""

from __future__ import annotations

import math
from collections.abc import Collection
from typing import NamedTuple

Point = tuple[float, float]


class Box(NamedTuple):
    x: float
    y: float
    width: float
    height: float

    @classmethod
    def parse(cls, text: str) -> Box | None:
        """Read Mind2Web's `x,y,width,height`. Gives None for `-1,-1,-1,-1` and for anything unreadable."""
        try:
            x, y, width, height = map(float, text.split(","))
        except ValueError:
            return None
        usable = width >= 0 and height >= 0 and math.isfinite(math.hypot(x, y, width, height) * 2)
        return cls(x, y, width, height) if usable else None

    def __str__(self) -> str:
        return ",".join(repr(float(number)).removesuffix(".0") for number in self)

    @property
    def right(self) -> float:
        return self.x + self.width

    @property
    def bottom(self) -> float:
        return self.y + self.height

    @property
    def centre(self) -> Point:
        return self.x + self.width / 2, self.y + self.height / 2

    def holds(self, point: Point) -> bool:
        x, y = point
        return self.x <= x <= self.right and self.y <= y <= self.bottom

    def shares_of(self, point: Point) -> Point:
        """How far across and down the box the point lies, from 0 to 1."""
        return (point[0] - self.x) / (self.width or 1), (point[1] - self.y) / (self.height or 1)

    def at_shares(self, shares: Point) -> Point:
        return self.x + shares[0] * self.width, self.y + shares[1] * self.height

    def holds_centre_of(self, other: Box) -> bool:
        return self.holds(other.centre)

    def encloses(self, other: Box) -> bool:
        return self.x <= other.x and self.y <= other.y and other.right <= self.right and other.bottom <= self.bottom

    def intersection(self, other: Box) -> Box | None:
        x, y = max(self.x, other.x), max(self.y, other.y)
        width, height = min(self.right, other.right) - x, min(self.bottom, other.bottom) - y
        return Box(x, y, width, height) if width > 0 and height > 0 else None

    def in_pixels(self, area: Box, size: tuple[int, int]) -> tuple[int, int, int, int]:
        """Left, top, right and bottom in an image of this size that shows `area`, rounded outwards."""
        across, down = size[0] / area.width, size[1] / area.height
        left, top = math.floor((self.x - area.x) * across), math.floor((self.y - area.y) * down)
        return left, top, math.ceil((self.right - area.x) * across), math.ceil((self.bottom - area.y) * down)


def hull(boxes: Collection[Box]) -> Box:
    """The smallest box around one or more."""
    x, y = min(box.x for box in boxes), min(box.y for box in boxes)
    return Box(x, y, max(box.right for box in boxes) - x, max(box.bottom for box in boxes) - y)

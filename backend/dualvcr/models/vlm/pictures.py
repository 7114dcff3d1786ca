"""The screenshot as a vision-language model gets it: scaled, and perhaps with numbered marks."""

from __future__ import annotations

import io
import math
from collections.abc import Sequence
from typing import NamedTuple

from PIL import Image, ImageDraw, ImageFont

from dualvcr_replay.dom.geometry import Box
from dualvcr_replay.sample.screenshot import Screenshot

_COLOURS = ("#d90429", "#0057d9", "#007a3d", "#8f00b3", "#b35900")
_FONT = ImageFont.load_default(16)
_PATCH, _MOST_PATCHES = 28, 1280
"""Qwen2.5-VL and its like resize a picture to whole patches, and to at most so many."""


class Picture(NamedTuple):
    """A decoded screenshot for a vision-language model."""

    image: Image.Image
    area: Box
    """The part of the page that it shows."""

    def marked(self, boxes: Sequence[Box]) -> Picture:
        """Return a copy with an outline around each box, numbered from 1.

        The first is drawn last, so that nothing hides it.
        """
        image = self.image.copy()
        pen = ImageDraw.Draw(image)
        for number, box in reversed(list(enumerate(boxes, start=1))):
            left, top, right, bottom = (box.intersection(self.area) or box).in_pixels(self.area, image.size)
            colour, label = _COLOURS[number % len(_COLOURS)], f" {number} "
            pen.rectangle((left, top, right, bottom), outline=colour, width=2)
            *_, width, height = pen.textbbox((0, 0), label, _FONT)
            corner = max(left - width, 0), top
            pen.rectangle((*corner, corner[0] + width, top + height + 2), colour)
            pen.text(corner, label, "white", _FONT)
        return Picture(image, self.area)

    def in_whole_patches(self) -> Picture:
        """Return it at a size that such models leave alone, since they answer in the pixels of what they resized.

        It is padded rather than stretched, so that points keep their coordinates unless it has to shrink.
        """
        width, height = self.image.size
        while math.ceil(width / _PATCH) * math.ceil(height / _PATCH) > _MOST_PATCHES:
            width, height = width - 1, max(round(self.image.height * (width - 1) / self.image.width), 1)
        padded = Image.new("RGB", (width + -width % _PATCH, height + -height % _PATCH), "white")
        padded.paste(self.image.resize((width, height)))
        x, y, area_width, area_height = self.area
        return Picture(padded, Box(x, y, area_width * padded.width / width, area_height * padded.height / height))

    def jpeg(self) -> bytes:
        """Encode the picture as a JPEG."""
        file = io.BytesIO()
        self.image.save(file, "JPEG", quality=90)
        return file.getvalue()


def picture_of(screenshot: Screenshot | None, longest_side: int) -> Picture | None:
    """Decode a screenshot at one pixel for each CSS pixel, or fewer if a side would be too long.

    Return None if there is none, or it cannot be read.
    """
    if not (opened := screenshot and screenshot.open()):
        return None
    image, area = opened
    scale = min(1, longest_side / max(area.width, area.height))
    return Picture(image.resize((max(round(area.width * scale), 1), max(round(area.height * scale), 1))), area)

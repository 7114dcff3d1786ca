"""A picture of part of a page, and its place in the page's coordinates."""

from __future__ import annotations

import io
import math
from collections.abc import Callable
from dataclasses import dataclass

from PIL import Image

from dualvcr_replay.dom.geometry import Box

_AREA_COMMENT = b"dualvcr-area="
_LONGEST_JPEG_SIDE = 65_500
_UNREADABLE = (OSError, Image.DecompressionBombError)


@dataclass(frozen=True)
class Screenshot:
    """An image file that is read only when someone looks at it.

    A capture shows its `viewport`, at any pixel density. With no viewport the image is *page-aligned*, as
    Mind2Web's are: its pixel (x, y) is the page's CSS pixel (x, y).
    """

    read: Callable[[], bytes]
    viewport: Box | None = None

    def open(self) -> tuple[Image.Image, Box] | None:
        """Decode the image, and return its pixels with the area of the page that they show, or None if it is not an
        image.
        """
        try:
            image = Image.open(io.BytesIO(self.read()))
            pixels = image.convert("RGB")
        except _UNREADABLE:
            return None
        if self.viewport:
            return pixels, self.viewport
        whole = Box(0, 0, *image.size)
        area = whole.intersection(_noted_area(image) or whole) or whole
        return pixels.crop((area.x, area.y, area.right, area.bottom)), area

    def extent(self) -> Box | None:
        """Return where the whole file lies on the page, without decoding it, or None if it is not an image."""
        try:
            return self.viewport or Box(0, 0, *Image.open(io.BytesIO(self.read())).size)
        except _UNREADABLE:
            return None

    def as_seen(self) -> tuple[bytes, Box] | None:
        """Return a JPEG of just the area that was photographed, with one pixel for each CSS pixel, and that area."""
        if not (opened := self.open()):
            return None
        image, area = opened
        file = io.BytesIO()
        image.resize((max(round(area.width), 1), max(round(area.height), 1))).save(file, "JPEG", quality=90)
        return file.getvalue(), area

    def page_aligned(self) -> bytes | None:
        """Return the image as exports hold it, or None if it cannot be placed in a JPEG.

        The page above and left of the viewport is white, and a JPEG comment notes the real area.
        """
        if self.viewport is None:
            return self.read()
        area = Box(*map(round, self.viewport))
        size = int(area.right), int(area.bottom)
        fits = 0 < min(size) <= max(size) <= _LONGEST_JPEG_SIDE
        if not fits or math.prod(size) > (Image.MAX_IMAGE_PIXELS or math.inf) or not (opened := self.open()):
            return None
        page = Image.new("RGB", size, "white")
        page.paste(opened[0].resize((int(area.width), int(area.height))), (int(area.x), int(area.y)))
        file = io.BytesIO()
        page.save(file, "JPEG", quality=90, comment=_AREA_COMMENT + str(area).encode())
        return file.getvalue()


def _noted_area(image: Image.Image) -> Box | None:
    comment = image.info.get("comment")
    if isinstance(comment, bytes) and comment.startswith(_AREA_COMMENT):
        return Box.parse(comment.removeprefix(_AREA_COMMENT).decode("latin-1"))
    return None

"""Taking a secret out of a capture: its words, and its pixels."""

from __future__ import annotations

import io
import re
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import replace
from urllib.parse import quote, quote_plus

from PIL import Image, ImageDraw

from dualvcr_replay.sample.geometry import Box
from dualvcr_replay.sample.model import MASK
from dualvcr_replay.sample.screenshot import Screenshot
from dualvcr_replay.sample.snapshot import TEXT, Snapshot

# These say what an element is. Without them it could stop being a candidate.
STRUCTURAL_ATTRIBUTES = frozenset({"class", "contenteditable", "role", "type"})

_LONGEST_SHORT_VALUE = 3


class Mask(ABC):
    @abstractmethod
    def reaches(self, box: Box | None, *, shows_text: bool, in_reached_parent: bool) -> bool:
        """Whether it applies to a node."""

    @abstractmethod
    def applied(self, text: str) -> str: ...

    def in_label(self, words: str) -> str:
        """For words that were taken from the page, once the page has been masked."""
        return self.applied(words)


class ValueMask(Mask):
    """Every spelling of a value: in any case, with any spaces, and as it stands in a URL."""

    def __init__(self, value: str) -> None:
        spellings = (
            r"\s*".join(map(re.escape, value.split())),
            re.escape(quote(value, "")),
            re.escape(quote_plus(value)),
        )
        pattern = "|".join(spellings)
        if len(value) <= _LONGEST_SHORT_VALUE:  # It would be found inside many words.
            pattern = rf"(?<![a-z0-9])(?:{pattern})(?![a-z0-9])"
        self._pattern = re.compile(f"{re.escape(MASK)}|{pattern}", re.IGNORECASE)

    def reaches(self, box: Box | None, *, shows_text: bool, in_reached_parent: bool) -> bool:
        return True

    def applied(self, text: str) -> str:
        return self._pattern.sub(MASK, text)


class RegionMask(Mask):
    """Any text that touches the region, and elements that lie mostly inside it."""

    def __init__(self, region: Box) -> None:
        self.region = region
        self._hidden: set[str] = set()

    def reaches(self, box: Box | None, *, shows_text: bool, in_reached_parent: bool) -> bool:
        if not box or not box.width * box.height:
            return in_reached_parent
        inside = box.intersection(self.region)
        return inside is not None and (shows_text or 2 * inside.width * inside.height >= box.width * box.height)

    def applied(self, text: str) -> str:
        if not text.strip():
            return text
        self._hidden.add(text.strip())
        return MASK

    def in_label(self, words: str) -> str:
        """They may quote part of a hidden text, or hold one among others."""
        quoted = ValueMask(words) if words.strip() else None
        for text in sorted(self._hidden, key=len, reverse=True):
            if quoted and quoted.applied(text) != text:
                return MASK
            words = ValueMask(text).applied(words) if len(text) <= len(words) else words
        return words


def masked_text(text: str, masks: Iterable[Mask]) -> str:
    for mask in masks:
        text = mask.applied(text)
    return text


def masked_snapshot(snapshot: Snapshot, mask: Mask) -> tuple[Snapshot, list[Box]]:
    """With the boxes in which something was masked."""
    nodes, reached, boxes = list(snapshot.nodes), set[int](), []
    for index, node in enumerate(snapshot.nodes):
        box, shows_text = Box(*node.box) if node.box else None, node.tag == TEXT or node.value is not None
        if not mask.reaches(
            box, shows_text=shows_text or node.tag == "select", in_reached_parent=node.parent in reached
        ):
            continue
        reached.add(index)
        attributes = {
            name: value if name in STRUCTURAL_ATTRIBUTES else mask.applied(value)
            for name, value in node.attributes.items()
        }
        text, value = mask.applied(node.text), node.value and mask.applied(node.value)
        nodes[index] = replace(node, text=text, value=value, attributes=attributes)
        if nodes[index] != node and (drawn := _drawn_at(snapshot, index)):
            boxes.append(drawn)
    header = (
        {"url": mask.applied(snapshot.url), "title": mask.applied(snapshot.title)}
        if isinstance(mask, ValueMask)
        else {}
    )
    return snapshot.model_copy(update={"nodes": nodes, **header}), boxes


def covered(screenshot: Screenshot, boxes: Iterable[Box]) -> bytes | None:
    """The picture with these boxes blacked out, or None if it cannot be read."""
    if not (area := screenshot.extent()):
        return None
    file = io.BytesIO()
    try:
        original = Image.open(io.BytesIO(screenshot.read()))
        image = original.convert("RGB")
        for box in filter(None, map(area.intersection, boxes)):
            ImageDraw.Draw(image).rectangle(box.in_pixels(area, image.size), "black")
        image.save(file, "JPEG", quality=90, comment=original.info.get("comment", b""))
    except OSError:
        return None
    return file.getvalue()


def _drawn_at(snapshot: Snapshot, index: int) -> Box | None:
    """An option has no box of its own, but shows in its list."""
    node = snapshot.nodes[index]
    while not node.box and node.tag in (TEXT, "option", "optgroup"):
        node = snapshot.nodes[node.parent]
        if node.parent < 0:
            return None
    return Box(*node.box) if node.box else None

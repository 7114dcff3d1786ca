"""A step's page as shapes: its picture if it has one, and a box for each candidate."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from dualvcr_replay.dom.geometry import Box, hull
from dualvcr_replay.episode.cases import Case
from dualvcr_replay.sample.page import innermost

_LEAST_AREA = Box(0, 0, 1024, 480)
_WIDEST = 1920
_MARGIN = 24


class Shape(NamedTuple):
    id: str
    tag: str
    words: str
    box: Box | None
    is_sketched: bool
    """Whether its words are written out, because no picture shows it."""


@dataclass(frozen=True)
class Drawing:
    area: Box | None
    """None if there are neither boxes nor a picture."""
    picture: Box | None
    shapes: list[Shape]
    """In document order."""

    @property
    def layers(self) -> list[Shape]:
        """The smallest come last, so that a click finds the innermost element."""
        sizes = {each: each.box.width * each.box.height for each in self.shapes if each.box}
        inside = (each for each in sizes if each.box and self.area and self.area.intersection(each.box))
        return sorted(inside, key=lambda each: -sizes[each])


def drawing_of(case: Case, picture: Box | None) -> Drawing:
    page = case.sample.page
    leaves = innermost(page)
    shapes = [
        Shape(
            each.id,
            each.tag,
            page.words(each.id),
            each.box,
            each.id in leaves and not (picture and each.box and picture.intersection(each.box)),
        )
        for each in page.candidates
    ]
    ids = case.step.targets()
    targets = [_with_margin(each.box) for each in shapes if each.box and each.id in ids]
    if picture:
        is_shown = all(picture.holds_centre_of(box) for box in targets)
        return Drawing(picture if is_shown else hull([picture, *targets]), picture, shapes)
    boxes = [each.box for each in shapes if each.box and each.box.x >= 0 <= each.box.y and each.box.right <= _WIDEST]
    return Drawing(hull([_LEAST_AREA, *boxes, *targets]) if boxes or targets else None, None, shapes)


def _with_margin(box: Box) -> Box:
    return Box(box.x, box.y, box.width + _MARGIN, box.height + _MARGIN)

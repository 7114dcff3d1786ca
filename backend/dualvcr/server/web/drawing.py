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
    """One element in a drawing of a page."""

    id: str
    tag: str
    words: str
    box: Box | None
    is_sketched: bool
    """Whether its words are written out, because no picture shows it."""


@dataclass(frozen=True)
class Drawing:
    """A step's page as review draws it: the area shown, where the screenshot lies in it, and the elements."""

    area: Box | None
    """The part of the page that is drawn, or None if there are neither boxes nor a screenshot."""
    picture: Box | None
    shapes: list[Shape]
    """The candidates, in document order."""

    @property
    def layers(self) -> list[Shape]:
        """Return the shapes in the drawn area, smallest last, so that a click finds the innermost element."""
        sizes = {shape: shape.box.width * shape.box.height for shape in self.shapes if shape.box}
        inside = (shape for shape in sizes if shape.box and self.area and self.area.intersection(shape.box))
        return sorted(inside, key=lambda shape: -sizes[shape])


def drawing_of(case: Case, picture: Box | None) -> Drawing:
    """Lay out a step's drawing, so that it covers the screenshot and the step's targets."""
    page = case.sample.page
    leaves = innermost(page)
    shapes = [
        Shape(
            candidate.id,
            candidate.tag,
            page.words(candidate.id),
            candidate.box,
            candidate.id in leaves and not (picture and candidate.box and picture.intersection(candidate.box)),
        )
        for candidate in page.candidates
    ]
    ids = case.step.targets()
    targets = [_with_margin(shape.box) for shape in shapes if shape.box and shape.id in ids]
    if picture:
        is_shown = all(picture.holds_centre_of(box) for box in targets)
        return Drawing(picture if is_shown else hull([picture, *targets]), picture, shapes)
    boxes = [
        shape.box for shape in shapes if shape.box and shape.box.x >= 0 <= shape.box.y and shape.box.right <= _WIDEST
    ]
    return Drawing(hull([_LEAST_AREA, *boxes, *targets]) if boxes or targets else None, None, shapes)


def _with_margin(box: Box) -> Box:
    return Box(box.x, box.y, box.width + _MARGIN, box.height + _MARGIN)

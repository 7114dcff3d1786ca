"""What the browser captures. Snapshots are stored as they are and cleaned when they are read."""

from __future__ import annotations

from dataclasses import field
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator
from pydantic.dataclasses import dataclass

from dualvcr_replay.dom.geometry import Box
from dualvcr_replay.limits import MAX_ELEMENTS

TEXT = "#text"

_Coordinate = Annotated[float, Field(ge=-1e9, le=1e9)]
_Length = Annotated[float, Field(ge=0, le=1e9)]
PagePoint = tuple[_Coordinate, _Coordinate]
Distance = _Length
Rect = tuple[_Coordinate, _Coordinate, _Length, _Length]


def _has_area(rect: Rect) -> Rect:
    if min(rect[2:]) < 1:
        raise ValueError("a viewport is at least one pixel wide and high")
    return rect


Viewport = Annotated[Rect, AfterValidator(_has_area)]


@dataclass(slots=True)
class Node:
    """An element or a run of text. Its id is its index in the snapshot. It has no box if it is not drawn."""

    parent: int
    tag: str = TEXT
    text: str = ""
    attributes: dict[str, str] = field(default_factory=dict)
    box: Rect | None = None
    value: str | None = None
    checked: bool = False
    clickable: bool = False


class Snapshot(BaseModel):
    """A page as a flat list in document order, since validators and parsers refuse deep trees."""

    model_config = ConfigDict(frozen=True)

    version: Literal[1]
    url: str
    title: str = ""
    viewport: Viewport
    nodes: list[Node] = Field(min_length=1)
    truncated: bool = False
    tab: int | None = None
    """The same number for all the steps of an episode that were in one tab. None if the recorder did not say."""

    @property
    def viewport_box(self) -> Box:
        return Box(*self.viewport)

    def has_element(self, index: int) -> bool:
        return 0 <= index < len(self.nodes) and self.nodes[index].tag != TEXT

    @model_validator(mode="after")
    def _is_a_tree(self) -> Self:
        is_element = [node.tag != TEXT for node in self.nodes]
        elements = sum(is_element)
        if elements > MAX_ELEMENTS:
            raise ValueError(f"the page has {elements:,} elements, and the limit is {MAX_ELEMENTS:,}")
        if self.nodes[0].parent != -1 or not self.has_element(0):
            raise ValueError("node 0 must be the root element, with parent -1")
        for index, node in enumerate(self.nodes[1:], start=1):
            if not (0 <= node.parent < index and is_element[node.parent]):
                raise ValueError(f"the parent of node {index} is not an earlier element")
        return self

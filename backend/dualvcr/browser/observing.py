"""A look at a Playwright page: the snapshot that the extension would take, and the way back to each live element."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from playwright.sync_api import Error, Frame, Page
from pydantic import BaseModel, Field

from dualvcr.browser.driver import ask, ask_for_json
from dualvcr_replay.dom.geometry import Box, Point
from dualvcr_replay.dom.index import PageIndex
from dualvcr_replay.dom.snapshot import Node, Rect, Snapshot
from dualvcr_replay.episode.capture import BrowserCapture
from dualvcr_replay.limits import MAX_ELEMENTS
from dualvcr_replay.sample.masks import Mask, covered, masked_snapshot
from dualvcr_replay.sample.screenshot import Screenshot

_SMALLEST_FRAME = 8
_SECONDS_FOR_INNER_FRAME = 3
_SECONDS_FOR_PICTURE = 10


class _Embedding(BaseModel):
    node: int
    origin: Point
    scale: float


class _FrameCapture(BaseModel):
    """`FrameCapture` in extension/types.d.ts, with what driver.js adds."""

    url: str
    title: str
    viewport: Rect
    nodes: list[Node]
    truncated: bool
    token: str
    keys: list[int]
    embeddings: list[_Embedding]
    secret_boxes: list[Rect] = Field(alias="secretBoxes")
    at: int
    quiet: int
    ready_state: str = Field(alias="readyState")


class LiveElement(NamedTuple):
    frame: Frame
    token: str
    key: int

    @property
    def handle(self) -> dict[str, object]:
        """`Handle` in driver.js."""
        return {"token": self.token, "key": self.key}


@dataclass(frozen=True)
class Observation:
    tab: Page
    snapshot: Snapshot
    elements: Sequence[LiveElement]
    """For each node."""
    secret_boxes: Sequence[Box]
    """With the frames that could not be read, since they may show anything."""
    frames: dict[Frame, _FrameCapture]
    screenshot: Screenshot | None = None

    @cached_property
    def capture(self) -> BrowserCapture:
        return BrowserCapture(self.snapshot)

    @cached_property
    def index(self) -> PageIndex:
        return PageIndex(self.snapshot)

    @property
    def is_loaded(self) -> bool:
        return all(joined.ready_state == "complete" for joined in self.frames.values())

    @property
    def quiet_seconds(self) -> float:
        """For how long all its frames had stood still."""
        return min(joined.quiet for joined in self.frames.values()) / 1000

    def index_of(self, element: LiveElement) -> int | None:
        return self.elements.index(element) if element in self.elements else None

    def is_current(self, element: LiveElement) -> bool:
        """Whether no script has changed the element's document since."""
        return not ask(element.frame, "hasChangedSince", element.token, self.frames[element.frame].at)

    def masked(self, masks_for: Callable[[Snapshot], Sequence[Mask]]) -> Observation:
        snapshot, boxes = self.snapshot, list(self.secret_boxes)
        for mask in masks_for(self.snapshot):
            snapshot, reached = masked_snapshot(snapshot, mask)
            boxes += reached
        return replace(self, snapshot=snapshot, secret_boxes=boxes)


def look(tab: Page) -> Observation:
    top = _capture(tab.main_frame)
    whole = _WholePage()
    whole.add(tab.main_frame, top, -1, _Placement())
    is_truncated = any(frame_capture.truncated for frame_capture in whole.frames.values())
    snapshot = Snapshot(
        version=1, url=top.url, title=top.title, viewport=top.viewport, nodes=whole.nodes, truncated=is_truncated
    )
    return Observation(tab, snapshot, whole.elements, whole.secret_boxes, whole.frames)


def look_with_picture(tab: Page, masks_for: Callable[[Snapshot], Sequence[Mask]] = lambda _: ()) -> Observation:
    """Secrets are painted over. There is no picture of a page that moved meanwhile, or that was too large to read."""
    seen = look(tab).masked(masks_for)
    if seen.snapshot.truncated:
        return seen
    try:
        image = tab.screenshot(type="jpeg", quality=80, caret="initial", timeout=1000 * _SECONDS_FOR_PICTURE)
    except Error:
        return seen
    screenshot = Screenshot(lambda: image, seen.snapshot.viewport_box)
    if not seen.secret_boxes:
        return replace(seen, screenshot=screenshot)
    after = look(tab).masked(masks_for)
    is_steady = (after.secret_boxes, after.snapshot.viewport) == (seen.secret_boxes, seen.snapshot.viewport)
    painted = covered(screenshot, seen.secret_boxes) if is_steady else None
    return replace(seen, screenshot=replace(screenshot, read=lambda: painted) if painted else None)


class _Placement(NamedTuple):
    """Where a frame's own page lies on the whole."""

    x: float = 0
    y: float = 0
    scale: float = 1

    def of(self, rect: Rect) -> Box:
        x, y, width, height = (self.scale * length for length in rect)
        return Box(*(round(length, 2) for length in (self.x + x, self.y + y, width, height)))

    def inside(self, embedding: _Embedding, viewport: Rect) -> _Placement:
        (x, y), scale = embedding.origin, self.scale * embedding.scale
        return _Placement(
            self.x + self.scale * x - scale * viewport[0], self.y + self.scale * y - scale * viewport[1], scale
        )


@dataclass
class _WholePage:
    """Joins frames like extension/worker/stitching.js. Run in the page, that would show it other sites' frames."""

    nodes: list[Node] = field(default_factory=list)
    elements: list[LiveElement] = field(default_factory=list)
    secret_boxes: list[Box] = field(default_factory=list)
    frames: dict[Frame, _FrameCapture] = field(default_factory=dict)

    def add(self, frame: Frame, capture: _FrameCapture, parent: int, place: _Placement) -> None:
        self.frames[frame] = capture
        self.secret_boxes += map(place.of, capture.secret_boxes)
        embeddings = {embedding.node: embedding for embedding in capture.embeddings}
        inner_frames = dict(_inner_frames(frame)) if embeddings else {}
        indices = {-1: parent}
        for index, (node, key) in enumerate(zip(capture.nodes, capture.keys, strict=True)):
            indices[index] = len(self.nodes)
            node.parent = indices[node.parent]
            if node.box and parent >= 0:
                node.box = place.of(node.box)
            self.nodes.append(node)
            self.elements.append(LiveElement(frame, capture.token, key))
            if index in embeddings and node.box and min(node.box[2:]) >= _SMALLEST_FRAME:
                inner = inner_frames.get(index)
                if inner and (content := self._affordable_capture(inner)):
                    self.add(inner, content, indices[index], place.inside(embeddings[index], content.viewport))
                else:
                    self.secret_boxes.append(Box(*node.box))

    def _affordable_capture(self, frame: Frame) -> _FrameCapture | None:
        with suppress(Error):
            capture = _capture(frame, seconds=_SECONDS_FOR_INNER_FRAME)
            keys = (key for joined in (*self.frames.values(), capture) for key in joined.keys)
            return capture if sum(map(bool, keys)) <= MAX_ELEMENTS else None
        return None


def _capture(frame: Frame, **limit: float) -> _FrameCapture:
    return _FrameCapture.model_validate_json(ask_for_json(frame, "captureFrame", **limit))


def _inner_frames(frame: Frame) -> Iterator[tuple[int, Frame]]:
    """By their node in the frame's last capture. A lazy frame has no address yet, and would never answer."""
    for inner in frame.child_frames:
        with suppress(Error):
            if inner.url and not inner.is_detached():
                element = inner.frame_element()
                try:
                    node = ask(frame, "nodeOfFrame", element)
                finally:
                    element.dispose()
                yield node, inner

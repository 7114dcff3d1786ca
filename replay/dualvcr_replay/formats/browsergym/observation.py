"""A live BrowserGym observation's `dom_object`, which is Chrome's DOMSnapshot, as a snapshot of ours."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from dualvcr_replay.dom.snapshot import Node, Rect, Snapshot
from dualvcr_replay.limits import MAX_ELEMENTS
from dualvcr_replay.sample.model import MASK
from dualvcr_replay.text.formatting import well_formed

_ELEMENT, _TEXT = 1, 3
_SKIPPED_TAGS = {"head", "script", "style", "noscript", "template", "link", "meta"}
_FIELD_TAGS = {"input", "select", "textarea"}
_CONTROL_TAGS = {*_FIELD_TAGS, "button", "summary"}
_LISTENING_TO_ALL = {"html", "body"}


class GymPage(NamedTuple):
    """A BrowserGym observation as a snapshot, with the ids that BrowserGym's actions need."""

    snapshot: Snapshot
    bids: dict[str, str]
    """BrowserGym's id for each element that has one, by ours."""


def gym_page(observation: Mapping[str, Any]) -> GymPage:
    """Convert a BrowserGym observation, with all its frames, to a snapshot."""
    dom = observation["dom_object"]
    top, reader = dom["documents"][0], _Reader(dom)
    reader.add_document(0, -1, (0, 0))
    # Some benchmarks enlarge the screenshot. They enlarge the boxes of the extra properties with it.
    box = reader.nodes[0].box
    enlarged = observation["extra_element_properties"].get(reader.bids.get("0"), {}).get("bbox")
    scale = enlarged[2] / box[2] if enlarged and enlarged[2] and box and box[2] else 1
    height, width = observation["screenshot"].shape[:2]
    viewport = (top.get("scrollOffsetX", 0), top.get("scrollOffsetY", 0), width / scale, height / scale)
    title = reader.string(top["title"])
    return GymPage(
        Snapshot(version=1, url=observation["url"], title=title, viewport=viewport, nodes=reader.nodes), reader.bids
    )


@dataclass
class _Reader:
    dom: Mapping[str, Any]
    nodes: list[Node] = field(default_factory=list)
    bids: dict[str, str] = field(default_factory=dict)
    _elements: int = 0

    def string(self, index: int) -> str:
        return well_formed(str(self.dom["strings"][index])) if index >= 0 else ""

    def add_document(self, number: int, parent: int, origin: tuple[float, float]) -> None:
        document = _Document(self.dom["documents"][number], origin)
        stack = [(child, parent) for child in reversed(document.children[0])]
        while stack and self._elements < MAX_ELEMENTS:
            index, parent = stack.pop()
            if not (node := self._node(document, index, parent)):
                continue
            self.nodes.append(node)
            own = len(self.nodes) - 1
            if bid := node.attributes.pop("bid", None):
                self.bids[str(own)] = bid
            if node.tag != "textarea":
                stack += ((child, own) for child in reversed(document.children[index]))
            if index in document.frames and node.box:
                inner = self.dom["documents"][document.frames[index]]
                corner = node.box[0] - inner.get("scrollOffsetX", 0), node.box[1] - inner.get("scrollOffsetY", 0)
                self.add_document(document.frames[index], own, corner)

    def _node(self, document: _Document, index: int, parent: int) -> Node | None:
        columns, box = document.columns, document.boxes.get(index)
        kind, tag = columns["nodeType"][index], self.string(columns["nodeName"][index]).lower()
        if kind == _TEXT and (text := self.string(columns["nodeValue"][index])).strip():
            return Node(parent, text=text, box=box)
        if kind != _ELEMENT or tag in _SKIPPED_TAGS or tag.startswith("::"):
            return None
        self._elements += 1
        pairs = list(map(self.string, columns["attributes"][index]))
        attributes = dict(zip(pairs[::2], pairs[1::2], strict=True))
        value = self.string(document.values.get(index, -1)) if tag in ("input", "textarea") else None
        if attributes.get("type") in ("password", "hidden"):
            value = value and MASK
            attributes.pop("value", None)
        is_control = tag in _CONTROL_TAGS or (tag == "a" and "href" in attributes)
        is_pressed = attributes.get("type") in ("button", "submit", "reset", "checkbox", "radio", "file", "image")
        return Node(
            parent,
            tag,
            attributes=attributes,
            box=box,
            value=None if is_pressed else value,
            checked=index in document.checked,
            clickable=is_control or (index in document.clickable and tag not in _LISTENING_TO_ALL),
        )


class _Document:
    """One frame, which DOMSnapshot gives column by column."""

    def __init__(self, document: Mapping[str, Any], origin: tuple[float, float]) -> None:
        self.columns = columns = document["nodes"]
        self.children = defaultdict[int, list[int]](list)
        for index, parent in enumerate(columns["parentIndex"]):
            self.children[parent].append(index)
        self.values = self._sparse("inputValue") | self._sparse("textValue")
        self.frames = self._sparse("contentDocumentIndex")
        self.checked = self._flagged("inputChecked") | self._flagged("optionSelected")
        self.clickable = self._flagged("isClickable")
        layout = zip(document["layout"]["nodeIndex"], document["layout"]["bounds"], strict=True)
        self.boxes: dict[int, Rect] = {
            index: (origin[0] + x, origin[1] + y, width, height) for index, (x, y, width, height) in layout
        }

    def _sparse(self, name: str) -> dict[int, int]:
        column = self.columns.get(name, {})
        return dict(zip(column.get("index", ()), column.get("value", ()), strict=True))

    def _flagged(self, name: str) -> set[int]:
        return set(self.columns.get(name, {}).get("index", ()))

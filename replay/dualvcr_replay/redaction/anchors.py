"""Following a masked region from page to page. Its words are gone, so it goes by where its nodes hang in the tree."""

from __future__ import annotations

import hashlib
from collections import Counter
from collections.abc import Iterable, Sequence

from pydantic import BaseModel

from dualvcr_replay.dom.geometry import Box
from dualvcr_replay.dom.snapshot import Rect, Snapshot
from dualvcr_replay.sample.masks import NodeMask, RegionMask, reached_nodes
from dualvcr_replay.sample.model import MASK

_FIELD_TAGS = ("input", "select", "textarea")


class Anchor(BaseModel):
    """Identifies a masked node on other pages, by two hashes of its path in the tree."""

    signatures: tuple[str, str]
    part: Rect | None = None
    """Where only a part of the node is meant, as of a picture: that part, from the node's corner."""


def anchors_of(snapshot: Snapshot, region: Box, *, only_fields: bool = False) -> list[Anchor]:
    """Return anchors for the outermost nodes that a region reaches, or with `only_fields` for the fields in it."""
    nodes, signatures = snapshot.nodes, _signatures(snapshot)
    reached = reached_nodes(snapshot, RegionMask(region))
    if only_fields:
        fields = (
            index
            for index in sorted(reached)
            if nodes[index].tag in _FIELD_TAGS or "contenteditable" in nodes[index].attributes
        )
        return [Anchor(signatures=signatures[index][:2]) for index in fields]
    anchors = [
        Anchor(signatures=signatures[index][:2]) for index in sorted(reached) if nodes[index].parent not in reached
    ]
    boxes = {index: Box(*node.box) for index, node in enumerate(nodes) if node.box and index not in reached}
    holders = (index for index, box in boxes.items() if box.holds_centre_of(region))
    holder = min(holders, key=lambda index: boxes[index].width * boxes[index].height, default=0)
    corner = boxes.get(holder, Box(0, 0, 0, 0))
    # What the region hid may be no node at all. Beside nodes, it is only the margin around them.
    if not anchors or nodes[holder].tag in ("canvas", "img", "svg", "video"):
        part = region.x - corner.x, region.y - corner.y, region.width, region.height
        anchors.append(Anchor(signatures=signatures[holder][:2], part=part))
    return anchors


def anchors_of_masked(snapshot: Snapshot) -> list[Anchor]:
    """Return anchors for the nodes that show `[masked]`, or whose id or class has been masked with their content."""
    masked = [
        index
        for index, node in enumerate(snapshot.nodes)
        if MASK in node.text + (node.value or "") or MASK in map(node.attributes.get, ("id", "class", "alt"))
    ]
    signatures = _signatures(snapshot) if masked else []
    return [Anchor(signatures=signatures[index][:2]) for index in masked]


def mask_at(snapshot: Snapshot, anchors: Iterable[Anchor]) -> NodeMask:
    """Return a mask for the anchored nodes on this page, wherever they are drawn."""
    by_signature = {signature: index for index, own in enumerate(_signatures(snapshot)) for signature in own}
    nodes, boxes = set[int](), []
    for anchor in anchors:
        for index in {by_signature[signature] for signature in anchor.signatures if signature in by_signature}:
            rect = snapshot.nodes[index].box
            if anchor.part is None:
                nodes.add(index)
            elif rect:
                boxes.append(Box(rect[0] + anchor.part[0], rect[1] + anchor.part[1], *anchor.part[2:]))
    drawn = (snapshot.nodes[node].box for node in reached_nodes(snapshot, NodeMask(nodes, ())))
    return NodeMask(nodes, [*boxes, *(Box(*bounds) for bounds in drawn if bounds)])


def _signatures(snapshot: Snapshot) -> Sequence[tuple[str, str, str]]:
    """Hash two paths to each node: by tags from the nearest id, and by tags and classes from the root.

    A page may add a class as it scrolls, or a banner in front, and each way outlasts one of these. The third hash is
    what the first would be without the node's own id, by which a live page answers to one whose ids are masked.
    """
    signatures, seen = [("", "", "")], Counter[object]()
    for node in snapshot.nodes:
        by_id, by_class, _ = signatures[node.parent + 1]
        id_ = node.attributes.get("id", MASK)
        kind = node.tag, *(() if node.tag in ("html", "body") else node.attributes.get("class", "").split()[:1])
        seen.update([(node.parent, node.tag), (node.parent, kind)])
        by_place = _hashed((by_id, node.tag, seen[node.parent, node.tag]))
        own = _hashed((node.tag, id_)) if id_ != MASK else by_place
        signatures.append((own, _hashed(("class", by_class, kind, seen[node.parent, kind])), by_place))
    return signatures[1:]


def _hashed(parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]

"""Following a masked region from page to page. Its words are gone, so it goes by where its nodes hang in the tree."""

from __future__ import annotations

import hashlib
from collections import Counter
from collections.abc import Iterable, Sequence

from pydantic import BaseModel

from dualvcr_replay.sample.geometry import Box
from dualvcr_replay.sample.masks import NodeMask, RegionMask, reached_nodes
from dualvcr_replay.sample.model import MASK
from dualvcr_replay.sample.snapshot import Rect, Snapshot

_FIELD_TAGS = ("input", "select", "textarea")


class Anchor(BaseModel):
    signatures: tuple[str, str]
    part: Rect | None = None
    """Where only a part of the node is meant, as of a picture: that part, from the node's corner."""


def anchors_of(snapshot: Snapshot, region: Box, *, only_fields: bool = False) -> list[Anchor]:
    nodes, signatures = snapshot.nodes, _signatures(snapshot)
    reached = reached_nodes(snapshot, RegionMask(region))
    if only_fields:
        fields = (
            each
            for each in sorted(reached)
            if nodes[each].tag in _FIELD_TAGS or "contenteditable" in nodes[each].attributes
        )
        return [Anchor(signatures=signatures[each]) for each in fields]
    anchors = [Anchor(signatures=signatures[each]) for each in sorted(reached) if nodes[each].parent not in reached]
    boxes = {index: Box(*node.box) for index, node in enumerate(nodes) if node.box and index not in reached}
    holders = (index for index, box in boxes.items() if box.holds_centre_of(region))
    holder = min(holders, key=lambda each: boxes[each].width * boxes[each].height, default=0)
    corner = boxes.get(holder, Box(0, 0, 0, 0))
    # What the region hid may be no node at all. Beside nodes, it is only the margin around them.
    if not anchors or nodes[holder].tag in ("canvas", "img", "svg", "video"):
        part = region.x - corner.x, region.y - corner.y, region.width, region.height
        anchors.append(Anchor(signatures=signatures[holder], part=part))
    return anchors


def mask_at(snapshot: Snapshot, anchors: Iterable[Anchor]) -> NodeMask:
    """For the same nodes on this page, wherever they are drawn."""
    by_signature = {each: index for index, own in enumerate(_signatures(snapshot)) for each in own}
    nodes, boxes = set[int](), []
    for anchor in anchors:
        for index in {by_signature[each] for each in anchor.signatures if each in by_signature}:
            rect = snapshot.nodes[index].box
            if anchor.part is None:
                nodes.add(index)
            elif rect:
                boxes.append(Box(rect[0] + anchor.part[0], rect[1] + anchor.part[1], *anchor.part[2:]))
    drawn = (snapshot.nodes[each].box for each in reached_nodes(snapshot, NodeMask(nodes, ())))
    return NodeMask(nodes, [*boxes, *(Box(*each) for each in drawn if each)])


def _signatures(snapshot: Snapshot) -> Sequence[tuple[str, str]]:
    """For each node, hashes of two ways to it: by tags from the nearest id, and by tags and classes from the root.

    A page may add a class as it scrolls, or a banner in front, and each way outlasts one of these.
    """
    signatures, seen = [("", "")], Counter[object]()
    for node in snapshot.nodes:
        by_id, by_class = signatures[node.parent + 1]
        id_ = node.attributes.get("id", MASK)
        kind = node.tag, *(() if node.tag in ("html", "body") else node.attributes.get("class", "").split()[:1])
        seen.update([(node.parent, node.tag), (node.parent, kind)])
        own = (node.tag, id_) if id_ != MASK else (by_id, node.tag, seen[node.parent, node.tag])
        signatures.append((_hashed(own), _hashed(("class", by_class, kind, seen[node.parent, kind]))))
    return signatures[1:]


def _hashed(parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]

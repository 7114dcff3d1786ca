"""Snapshots of pages that exist only as a description."""

from __future__ import annotations

from dualvcr_replay.dom.snapshot import Node, Rect, Snapshot

WIDTH = 1280


class Draft:
    """A snapshot that is being built. Nodes must be added in document order. The root is node 0."""

    def __init__(self) -> None:
        self.nodes = [Node(-1, "html", box=(0, 0, WIDTH, 4000))]

    def add(self, node: Node, words: str = "") -> int:
        """Add a node, with a text node inside it if there are words, and return its index."""
        self.nodes.append(node)
        index = len(self.nodes) - 1
        if words:
            self.nodes.append(Node(index, text=words, box=node.box))
        return index

    def add_list(self, parent: int, box: Rect, attributes: dict[str, str], options: list[str], chosen: str) -> int:
        """Add a dropdown with its options, and return its index."""
        index = self.add(Node(parent, "select", attributes=attributes, box=box, clickable=True))
        for option in options:
            self.add(Node(index, "option", checked=option == chosen), option)
        return index

    def snapshot(self) -> Snapshot:
        """Return the nodes so far as a snapshot."""
        return Snapshot(version=1, url="", viewport=(0, 0, WIDTH, 720), nodes=self.nodes)

"""A page as models see it: Mind2Web's `cleaned_html`, its candidates, and perhaps a screenshot."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING

from lxml import etree

from dualvcr_replay.dom.geometry import Box, Point

if TYPE_CHECKING:
    from dualvcr_replay.dom.index import PageIndex
    from dualvcr_replay.dom.snapshot import Snapshot
    from dualvcr_replay.sample.screenshot import Screenshot

NODE_ID = "backend_node_id"

_NAMES = ("aria_label", "placeholder", "alt", "title", "value", "name")
_WORDS = 20


@dataclass(frozen=True, slots=True)
class Candidate:
    """An element that an action may aim at. Its text is in the page's HTML, under the same id."""

    id: str
    tag: str
    box: Box | None
    attributes: Mapping[str, str]


class Page:
    """Cleaned HTML and its candidates.

    `candidates` are in document order, so their order says nothing about which one is the answer.

    A candidate that the HTML does not contain is left out.
    """

    def __init__(
        self,
        cleaned_html: str,
        candidates: Iterable[Candidate],
        screenshot: Screenshot | None = None,
        url: str = "",
        snapshot: Snapshot | None = None,
    ) -> None:
        """`snapshot` is the one that the HTML was cleaned from, if there is one."""
        self._snapshot = snapshot
        self.url = url
        self.cleaned_html = cleaned_html
        self.screenshot = screenshot
        self._nodes = _nodes_by_id(cleaned_html)
        by_id = {candidate.id: candidate for candidate in candidates}
        self.candidates = tuple(by_id[node_id] for node_id in self._nodes if node_id in by_id)

    @cached_property
    def index(self) -> PageIndex:
        """The index of the page's snapshot, or with none of its HTML."""
        # These need pydantic, which the networks must run without.
        from dualvcr_replay.dom.from_html import index_of_html
        from dualvcr_replay.dom.index import PageIndex

        if self._snapshot:
            return PageIndex(self._snapshot)
        root = next((node.getroottree().getroot() for node in self._nodes.values()), etree.Element("html"))
        return index_of_html(root, NODE_ID, {one.id: (one.box, one.attributes) for one in self.candidates}, self.url)

    def node(self, node_id: str) -> etree._Element:
        """Return the parsed element with this `backend_node_id`."""
        return self._nodes[node_id]

    def candidate_at(self, point: Point) -> Candidate | None:
        """Return the smallest candidate whose box holds the point, or None if there is none."""
        areas = {
            candidate.id: candidate.box.width * candidate.box.height
            for candidate in self.candidates
            if candidate.box and candidate.box.holds(point)
        }
        return min(
            (candidate for candidate in self.candidates if candidate.id in areas),
            key=lambda candidate: areas[candidate.id],
            default=None,
        )

    def element_at(self, element: str | None, point: Point | None) -> str | None:
        """Return the id of the element that an action names, or else the one at its point."""
        candidate = self.candidate_at(point) if element is None and point else None
        return candidate.id if candidate else element

    def words(self, node_id: str) -> str:
        """Return the first words inside an element, or else those that name it."""
        node = self._nodes[node_id]
        inside = (word for text in node.itertext() for word in str(text).split())
        names = (descendant.get(name) for descendant in node.iter(etree.Element) for name in _NAMES)
        return " ".join(islice(inside, _WORDS)) or " ".join(next(filter(None, names), "").split()[:_WORDS])


def is_bare(node: etree._Element) -> bool:
    """Return whether a node has no attribute besides its id, like most nodes."""
    return node.keys() in ([], [NODE_ID])


def innermost(page: Page) -> set[str]:
    """Return the ids of the candidates that hold no other. A sketch of the page writes out only their words."""
    outer = {node.get(NODE_ID) for candidate in page.candidates for node in page.node(candidate.id).iterancestors()}
    return {candidate.id for candidate in page.candidates if candidate.id not in outer}


def _nodes_by_id(html: str) -> dict[str, etree._Element]:
    parser = etree.XMLParser(recover=True, huge_tree=True, resolve_entities=False, encoding="utf-8")
    root = etree.fromstring(html.encode(), parser) if html.strip() else None
    if root is None:
        return {}
    return {node_id: node for node in root.iter(etree.Element) if (node_id := node.get(NODE_ID))}

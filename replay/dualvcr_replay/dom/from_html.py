"""Indexing a page that has no snapshot, from the cleaned HTML of Mind2Web or BrowserGym."""

from __future__ import annotations

from collections.abc import Mapping

from lxml import etree

from dualvcr_replay.dom.geometry import Box
from dualvcr_replay.dom.index import PageIndex
from dualvcr_replay.dom.snapshot import TEXT, Node, Snapshot

_DRAWN_SOMEWHERE = Box(0, 0, 0, 0)
"""Cleaning has dropped what is not drawn, but only candidates keep their boxes."""


def index_of_html(
    root: etree._Element, id_attribute: str, candidates: Mapping[str, tuple[Box | None, Mapping[str, str]]], url: str
) -> PageIndex:
    """Build the index of cleaned HTML. `candidates` gives the box and the further attributes of some ids."""
    indices: dict[etree._Element | None, int] = {None: -1}
    nodes, ids = list[Node](), list[str]()
    for element in root.iter(etree.Element):
        ids.append(id_ := element.get(id_attribute, ""))
        box, attributes = candidates.get(id_, (None, {}))
        indices[element] = len(nodes)
        nodes.append(_node(element, indices[element.getparent()], box or _DRAWN_SOMEWHERE, attributes))
    snapshot = Snapshot.model_construct(version=1, url=url, viewport=_DRAWN_SOMEWHERE, nodes=nodes)
    return PageIndex(snapshot, ids)


def _node(element: etree._Element, parent: int, box: Box, further: Mapping[str, str]) -> Node:
    if element.tag == "text":
        return Node(parent, TEXT, element.text or "", box=box)
    given = {str(name): str(value) for name, value in (*further.items(), *element.items())}
    attributes = {name.replace("_", "-"): value for name, value in given.items()}
    if element.tag == "a":  # Cleaning drops a link's address.
        attributes["href"] = ""
    value = given.get("input_value") or given.get("text_value")
    is_checked = "true" in (given.get("input_checked"), given.get("option_selected"))
    return Node(parent, str(element.tag), "", attributes, box, value, is_checked, "is_clickable" in given)

"""A page that came from a Mind2Web file."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass
from typing import ClassVar, Self

from lxml import etree

from dualvcr_replay.dom.geometry import Box
from dualvcr_replay.dom.names import Naming, NodeNames
from dualvcr_replay.dom.snapshot import Node
from dualvcr_replay.episode.capture import Markup
from dualvcr_replay.episode.operations import OPERATIONS
from dualvcr_replay.formats.mind2web.masking import masked_action
from dualvcr_replay.formats.mind2web.records import ActionRecord, CandidateRecord, checked_action
from dualvcr_replay.sample.accessibility_tree import tree_text
from dualvcr_replay.sample.cleaning import BOX, TARGET_MARKER
from dualvcr_replay.sample.masks import Mask
from dualvcr_replay.sample.page import NODE_ID, Candidate, Page
from dualvcr_replay.sample.screenshot import Screenshot

MARKER_IN_HTML = re.compile(rf' {TARGET_MARKER}="[^"<>]*"')


@dataclass(frozen=True)
class Mind2WebCapture:
    """A capture that keeps a file's whole action, so that an export gives back what was imported, unknown keys
    included.
    """

    FORMAT: ClassVar[str] = "mind2web"

    record: ActionRecord

    @classmethod
    def from_json(cls, content: bytes) -> Self:
        """Rebuild the capture from what `to_json` wrote."""
        return cls(json.loads(content))

    def to_json(self) -> str:
        """Serialise the capture for the store or an episode file."""
        return json.dumps(self.record, ensure_ascii=False)

    def checked(self) -> Self:
        """Validate a record that did not come through a reader of Mind2Web's files, and return its capture."""
        return type(self)(checked_action(self.record))

    @property
    def url(self) -> str:
        """Return an empty string, as Mind2Web's files have no URLs."""
        return ""

    @property
    def viewport(self) -> Box | None:
        """Return None, as Mind2Web's files have no viewports."""
        return None

    @property
    def is_truncated(self) -> bool:
        """Return False, as Mind2Web's files hold whole pages."""
        return False

    def markup(self, element: str) -> Markup | None:
        """Return an element's tag, attributes and box, or None if the page has no such element."""
        for record in self.record["pos_candidates"] + self.record["neg_candidates"]:
            if record["backend_node_id"] == element:
                candidate = _candidate(record)
                return Markup(candidate.tag, candidate.attributes, candidate.box)
        return None

    def accessibility_tree(self) -> str:
        """Return the page as indented lines of roles and names, with the ids of its candidates."""
        nodes, indices = _as_nodes(self.page(None))
        return tree_text(NodeNames(nodes), {index: id_ for id_, index in indices.items()}, "", "")

    @property
    def positives(self) -> list[str]:
        """Return the ids of the file's targets. The one that was acted on comes first."""
        candidates = sorted(
            self.record["pos_candidates"], key=lambda candidate: not candidate.get("is_original_target")
        )
        return [candidate["backend_node_id"] for candidate in candidates]

    @property
    def op(self) -> str:
        """Return the file's `original_op` if we know it and it agrees with the file's `op`, and otherwise that `op`."""
        operation = self.record["operation"]
        original = OPERATIONS.get(operation.get("original_op", ""))
        return original.name if original and original.in_mind2web == operation["op"] else operation["op"]

    def page(self, screenshot: Screenshot | None) -> Page:
        """Return the page as models see it."""
        candidates = map(_candidate, self.record["pos_candidates"] + self.record["neg_candidates"])
        return Page(MARKER_IN_HTML.sub("", self.record["cleaned_html"]), candidates, screenshot)

    def targets_for(self, element: str) -> frozenset[str]:
        """Return the element alone. The file's further positives are in the step's `also_accepted`."""
        return frozenset([element])

    def keeps(self, element: str) -> bool:
        """Return whether the cleaned HTML has this element."""
        return f'{NODE_ID}="{element}"' in self.record["cleaned_html"]

    def naming(self, element: str) -> Naming:
        """Return the role, name and caption that a step on this element would have."""
        nodes, indices = _as_nodes(self.page(None))
        return NodeNames(nodes).naming(indices[element])

    def masked(self, mask: Mask) -> tuple[Self, list[Box]]:
        """Return a copy of the capture without the secret, and the boxes in which the secret stood."""
        record, boxes = masked_action(self.record, mask)
        return type(self)(record), boxes


def _candidate(record: CandidateRecord) -> Candidate:
    attributes = {
        name: str(value)
        for name, value in json.loads(record["attributes"]).items()
        if name != NODE_ID and not name.startswith(TARGET_MARKER)
    }
    return Candidate(record["backend_node_id"], record["tag"], Box.parse(attributes.pop(BOX, "")), attributes)


def _as_nodes(page: Page) -> tuple[list[Node], dict[str, int]]:
    """Convert cleaned HTML to a snapshot's nodes, and return them with the index of each candidate."""
    if not page.candidates:
        return [], {}
    root = page.node(page.candidates[0].id).getroottree().getroot()
    candidates = {candidate.id: candidate for candidate in page.candidates}
    nodes: list[Node] = []
    indices: dict[etree._Element | None, int] = {None: -1}
    for element in root.iter(etree.Element):
        candidate = candidates.get(element.get(NODE_ID, ""))
        written = {**(candidate.attributes if candidate else {}), **dict(element.items())}
        attributes = {name.replace("_", "-"): value for name, value in written.items()}
        if element.tag == "a":  # Cleaning has dropped every address.
            attributes["href"] = ""
        indices[element] = len(nodes)
        value = written.get("input_value") or written.get("text_value")
        is_checked = "true" in (written.get("input_checked"), written.get("option_selected"))
        tag = "span" if element.tag == "text" else str(element.tag)
        nodes.append(Node(indices[element.getparent()], tag, attributes=attributes, value=value, checked=is_checked))
        if element.text and element.text.strip():
            nodes.append(Node(indices[element], text=element.text))
    return nodes, {id_: indices[page.node(id_)] for id_ in candidates}

"""A mask that review has set, in the form in which its episode keeps it: without the words that it hides."""

from __future__ import annotations

import re
from collections.abc import Sequence
from urllib.parse import quote_plus

from pydantic import BaseModel

from dualvcr_replay.dom.snapshot import Snapshot
from dualvcr_replay.redaction.anchors import Anchor
from dualvcr_replay.sample.masks import Mask, TextMask, ValueMask, reached_nodes
from dualvcr_replay.sample.model import MASK
from dualvcr_replay.sample.phrase import Phrase, Span

_FIELD_TAGS = ("input", "select", "textarea")
_BUTTON_TYPES = ("button", "image", "reset", "submit")
_SHORTEST_VALUE = 3


class Rule(BaseModel):
    """A phrase, the URL parameters of some fields, or the nodes that a region had."""

    phrase: Phrase | None = None
    parameters: list[str] = []
    anchors: list[Anchor] = []
    is_for_reruns_only: bool = False
    """A region that was masked in one step leaves the other steps alone, but a rerun meets that step's page again."""

    def text_mask(self) -> TextMask | None:
        """Return the mask for the rule's phrase or parameters, or None if the rule is for a region."""
        if self.phrase:
            return ValueMask(self.phrase)
        return ParameterMask(self.parameters) if self.parameters else None


class ParameterMask(TextMask):
    """Masks the values of some URL parameters, however short they are."""

    def __init__(self, names: Sequence[str]) -> None:
        spellings = "|".join(re.escape(spelling) for name in names for spelling in (name, quote_plus(name)))
        self._pattern = re.compile(rf"[?&#;](?:{spellings})=([^&#\s]+)")

    def spans_in(self, text: str) -> list[Span]:
        """Find the values of these URL parameters."""
        return [match.span(1) for match in self._pattern.finditer(text)]


def fields_under(mask: Mask, snapshot: Snapshot) -> tuple[set[str], set[str]]:
    """Return the names of the fields that a mask reaches, and what they hold."""
    nodes, names, values = snapshot.nodes, set[str](), set[str]()
    holders = set[int]()
    for index in sorted(reached_nodes(snapshot, mask)):
        node = nodes[index]
        if node.tag in _FIELD_TAGS and node.attributes.get("type") not in _BUTTON_TYPES:
            names.add(node.attributes.get("name", ""))
            values.add(node.value or "")
        if node.parent in holders or "contenteditable" in node.attributes or (node.tag == "option" and node.checked):
            holders.add(index)
            values.add(node.text)
    return names - {"", MASK}, set(filter(is_maskable, values))


def is_maskable(value: str) -> bool:
    """Tell whether a field's value can be masked in every text. One such as "2" would take unrelated text along."""
    return len(value.replace(MASK, "").strip()) >= _SHORTEST_VALUE

"""The page from before a step, kept as its source gave it, so that old steps gain from new cleaning."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, NamedTuple, Protocol, Self

from pydantic import TypeAdapter

from dualvcr_replay.dom.geometry import Box
from dualvcr_replay.dom.names import Naming, NodeNames
from dualvcr_replay.dom.snapshot import Snapshot
from dualvcr_replay.sample import candidacy
from dualvcr_replay.sample.accessibility_tree import tree_text
from dualvcr_replay.sample.cleaning import CleanedSnapshot
from dualvcr_replay.sample.masks import Mask, TextMask, masked_snapshot
from dualvcr_replay.sample.page import Page
from dualvcr_replay.sample.screenshot import Screenshot


class Markup(NamedTuple):
    """What a capture holds of one element."""

    tag: str
    attributes: Mapping[str, str]
    box: Box | None


class Capture(Protocol):
    """What a step asks of its page, whether a browser captured it or a file held it."""

    FORMAT: ClassVar[str]
    """The name under which the store keeps captures of this class."""

    @classmethod
    def from_json(cls, content: bytes) -> Self:
        """Rebuild a capture from what `to_json` wrote."""

    def to_json(self) -> str:
        """Serialise the capture for the store or an episode file."""

    @property
    def url(self) -> str:
        """Return the page's URL, or an empty string if the source does not say."""
        ...

    @property
    def viewport(self) -> Box | None:
        """Return the part of the page that was in view, or None if the source does not say."""

    def markup(self, element: str) -> Markup | None:
        """Return an element's tag, attributes and box, or None if the page has no such element."""
        ...

    def accessibility_tree(self) -> str:
        """Return the page as indented lines of roles and names, with the ids of its candidates."""
        ...

    @property
    def is_truncated(self) -> bool:
        """Return whether the page was too large to be captured whole."""
        ...

    def page(self, screenshot: Screenshot | None) -> Page:
        """Return the page as models see it."""
        ...

    def targets_for(self, element: str) -> frozenset[str]:
        """Return the ids that count as right for an action on this element."""
        ...

    def keeps(self, element: str) -> bool:
        """Return whether a model can name this element, or another that counts as right for it."""
        ...

    def naming(self, element: str) -> Naming:
        """Return the role, name and caption that a step on this element would have."""
        ...

    def masked(self, mask: Mask) -> tuple[Self, list[Box]]:
        """Return a copy of the capture without the secret, and the boxes in which the secret stood."""
        ...


@dataclass(frozen=True)
class BrowserCapture:
    """A snapshot that the extension took. An element's id is its index in the snapshot."""

    FORMAT: ClassVar[str] = "snapshot"

    snapshot: Snapshot

    @classmethod
    def from_json(cls, content: bytes) -> Self:
        """Rebuild the capture from what `to_json` wrote."""
        return cls(Snapshot.model_validate_json(content))

    def to_json(self) -> str:
        """Serialise the capture for the store or an episode file."""
        return self.snapshot.model_dump_json(exclude_defaults=True)

    @cached_property
    def cleaned(self) -> CleanedSnapshot:
        """Return the snapshot after Mind2Web's cleaning, which is computed once."""
        return CleanedSnapshot(self.snapshot)

    @cached_property
    def _names(self) -> NodeNames:
        return NodeNames(self.snapshot.nodes)

    @property
    def url(self) -> str:
        """Return the URL of the top frame."""
        return self.snapshot.url

    @property
    def viewport(self) -> Box | None:
        """Return the part of the page that was in view."""
        return self.snapshot.viewport_box

    def markup(self, element: str) -> Markup | None:
        """Return an element's tag, attributes and box, or None if the page has no such element."""
        if not (
            element.isascii() and element.isdigit() and len(element) < 10 and self.snapshot.has_element(int(element))
        ):
            return None
        node = self.snapshot.nodes[int(element)]
        return Markup(node.tag, node.attributes, Box(*node.box) if node.box else None)

    def accessibility_tree(self) -> str:
        """Return the page as indented lines of roles and names, with the ids of its candidates."""
        ids = {node.id: str(node.id) for node in self.cleaned.candidates}
        return tree_text(self._names, ids, self.snapshot.title, self.url)

    @property
    def is_truncated(self) -> bool:
        """Return whether the snapshot was cut off at its limit of size."""
        return self.snapshot.truncated

    def page(self, screenshot: Screenshot | None) -> Page:
        """Return the page as models see it."""
        return self.cleaned.page(screenshot)

    def targets_for(self, element: str) -> frozenset[str]:
        """Return the candidates that Mind2Web's rules accept for an action on this element."""
        original, candidates = self.cleaned.nodes[int(element)], set(self.cleaned.candidates)
        acceptable = candidacy.acceptable_targets(original, candidacy.top_level_target(original, candidates))
        return frozenset(str(node.id) for node in acceptable & candidates)

    def keeps(self, element: str) -> bool:
        """Return whether this element, or another that counts as right for it, is a candidate."""
        node = self.snapshot.nodes[int(element)]
        # A visible control is always a candidate. That settles most steps without cleaning their page.
        if node.clickable and node.box and min(node.box[:2]) >= 0 and min(node.box[2:]) > 1:
            return True
        return bool(self.targets_for(element))

    def naming(self, element: str) -> Naming:
        """Return the role, name and caption that a step on this element would have."""
        return self._names.naming(int(element))

    def masked(self, mask: Mask) -> tuple[Self, list[Box]]:
        """Return a copy of the capture without the secret, and the boxes in which the secret stood."""
        snapshot, boxes = masked_snapshot(self.snapshot, mask)
        return type(self)(snapshot), boxes


@dataclass(frozen=True)
class MissingCapture:
    """A stand-in for a page that was not captured.

    Extensions may not read some pages, and release 0.1 noted some actions without theirs.
    """

    FORMAT: ClassVar[str] = "missing"

    url: str = ""
    note: str = ""
    """What that recorder said of the action: the address that it led to, or the position that it scrolled to."""

    @classmethod
    def from_json(cls, content: bytes) -> Self:
        """Rebuild the stand-in from what `to_json` wrote."""
        return TypeAdapter(cls).validate_json(content)

    def to_json(self) -> str:
        """Serialise the URL and the note."""
        return json.dumps({"url": self.url, "note": self.note}, ensure_ascii=False)

    @property
    def viewport(self) -> Box | None:
        """Return None, as there is no page."""
        return None

    @property
    def is_truncated(self) -> bool:
        """Return False, as there is no page."""
        return False

    def markup(self, element: str) -> Markup | None:
        """Return None, as there are no elements."""
        return None

    def accessibility_tree(self) -> str:
        """Return an empty tree."""
        return ""

    def page(self, screenshot: Screenshot | None) -> Page:
        """Return a page with no candidates."""
        return Page("", (), screenshot, self.url)

    def targets_for(self, element: str) -> frozenset[str]:
        """Return no ids, as there are no elements."""
        return frozenset()

    def keeps(self, element: str) -> bool:
        """Return False, as there are no elements."""
        return False

    def naming(self, element: str) -> Naming:
        """Return an empty role and name."""
        return Naming("", "")

    def masked(self, mask: Mask) -> tuple[Self, list[Box]]:
        """Return a copy with the secret masked in its URL and note, and no boxes."""
        is_reached = isinstance(mask, TextMask)
        return (type(self)(mask.applied(self.url), mask.applied(self.note)) if is_reached else self), []

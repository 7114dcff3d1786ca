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
    def from_json(cls, content: bytes) -> Self: ...

    def to_json(self) -> str: ...

    @property
    def url(self) -> str:
        """Empty if the source does not say."""
        ...

    @property
    def viewport(self) -> Box | None: ...

    def markup(self, element: str) -> Markup | None:
        """None if the page has no such element."""
        ...

    def accessibility_tree(self) -> str:
        """The page as indented lines of roles and names, with the ids of its candidates."""
        ...

    @property
    def is_truncated(self) -> bool:
        """Whether part of the page was too much to capture."""
        ...

    def page(self, screenshot: Screenshot | None) -> Page:
        """The page as models see it."""
        ...

    def targets_for(self, element: str) -> frozenset[str]:
        """The ids that count as right where this element was acted on."""
        ...

    def keeps(self, element: str) -> bool:
        """Whether a model can name this element, or another that counts as right for it."""
        ...

    def naming(self, element: str) -> Naming:
        """What a step on this element would call it."""
        ...

    def masked(self, mask: Mask) -> tuple[Self, list[Box]]:
        """The capture without the secret, and the boxes in which the secret stood."""
        ...


@dataclass(frozen=True)
class BrowserCapture:
    """A snapshot that the extension took. An element's id is its index in the snapshot."""

    FORMAT: ClassVar[str] = "snapshot"

    snapshot: Snapshot

    @classmethod
    def from_json(cls, content: bytes) -> Self:
        return cls(Snapshot.model_validate_json(content))

    def to_json(self) -> str:
        return self.snapshot.model_dump_json(exclude_defaults=True)

    @cached_property
    def cleaned(self) -> CleanedSnapshot:
        return CleanedSnapshot(self.snapshot)

    @cached_property
    def _names(self) -> NodeNames:
        return NodeNames(self.snapshot.nodes)

    @property
    def url(self) -> str:
        return self.snapshot.url

    @property
    def viewport(self) -> Box | None:
        return self.snapshot.viewport_box

    def markup(self, element: str) -> Markup | None:
        if not (
            element.isascii() and element.isdigit() and len(element) < 10 and self.snapshot.has_element(int(element))
        ):
            return None
        node = self.snapshot.nodes[int(element)]
        return Markup(node.tag, node.attributes, Box(*node.box) if node.box else None)

    def accessibility_tree(self) -> str:
        ids = {node.id: str(node.id) for node in self.cleaned.candidates}
        return tree_text(self._names, ids, self.snapshot.title, self.url)

    @property
    def is_truncated(self) -> bool:
        return self.snapshot.truncated

    def page(self, screenshot: Screenshot | None) -> Page:
        return self.cleaned.page(screenshot)

    def targets_for(self, element: str) -> frozenset[str]:
        original, candidates = self.cleaned.nodes[int(element)], set(self.cleaned.candidates)
        acceptable = candidacy.acceptable_targets(original, candidacy.top_level_target(original, candidates))
        return frozenset(str(node.id) for node in acceptable & candidates)

    def keeps(self, element: str) -> bool:
        node = self.snapshot.nodes[int(element)]
        # A visible control is always a candidate. That settles most steps without cleaning their page.
        if node.clickable and node.box and min(node.box[:2]) >= 0 and min(node.box[2:]) > 1:
            return True
        return bool(self.targets_for(element))

    def naming(self, element: str) -> Naming:
        return self._names.naming(int(element))

    def masked(self, mask: Mask) -> tuple[Self, list[Box]]:
        snapshot, boxes = masked_snapshot(self.snapshot, mask)
        return type(self)(snapshot), boxes


@dataclass(frozen=True)
class MissingCapture:
    """Stands in where there is no page: extensions may not read it, or an earlier recorder only noted the action."""

    FORMAT: ClassVar[str] = "missing"

    url: str = ""
    note: str = ""
    """What that recorder said of the action: the address that it led to, or the position that it scrolled to."""

    @classmethod
    def from_json(cls, content: bytes) -> Self:
        return TypeAdapter(cls).validate_json(content)

    def to_json(self) -> str:
        return json.dumps({"url": self.url, "note": self.note}, ensure_ascii=False)

    @property
    def viewport(self) -> Box | None:
        return None

    @property
    def is_truncated(self) -> bool:
        return False

    def markup(self, element: str) -> Markup | None:
        return None

    def accessibility_tree(self) -> str:
        return ""

    def page(self, screenshot: Screenshot | None) -> Page:
        return Page("", (), screenshot, self.url)

    def targets_for(self, element: str) -> frozenset[str]:
        return frozenset()

    def keeps(self, element: str) -> bool:
        return False

    def naming(self, element: str) -> Naming:
        return Naming("", "")

    def masked(self, mask: Mask) -> tuple[Self, list[Box]]:
        is_reached = isinstance(mask, TextMask)
        return (type(self)(mask.applied(self.url), mask.applied(self.note)) if is_reached else self), []

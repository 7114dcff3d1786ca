"""The page from before a step, kept as its source gave it, so that old steps gain from new cleaning."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Protocol, Self

from dualvcr_replay.sample import candidacy
from dualvcr_replay.sample.cleaning import CleanedSnapshot
from dualvcr_replay.sample.geometry import Box
from dualvcr_replay.sample.masks import Mask, masked_snapshot
from dualvcr_replay.sample.naming import RoleAndName, role_and_name
from dualvcr_replay.sample.page import Page
from dualvcr_replay.sample.screenshot import Screenshot
from dualvcr_replay.sample.snapshot import Snapshot


class Capture(Protocol):
    """What a step asks of its page, whether a browser captured it or a file held it."""

    FORMAT: ClassVar[str]
    """The name under which the store keeps captures of this class."""

    @classmethod
    def from_json(cls, content: bytes) -> Self: ...

    def to_json(self) -> str: ...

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

    def role_and_name(self, element: str) -> RoleAndName:
        """What a line of history calls the element."""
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

    def role_and_name(self, element: str) -> RoleAndName:
        return role_and_name(self.snapshot.nodes, int(element))

    def masked(self, mask: Mask) -> tuple[Self, list[Box]]:
        snapshot, boxes = masked_snapshot(self.snapshot, mask)
        return type(self)(snapshot), boxes

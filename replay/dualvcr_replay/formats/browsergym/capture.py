"""A page that is known only by its accessibility tree."""

from __future__ import annotations

import json
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Self

from pydantic import TypeAdapter

from dualvcr_replay.dom.geometry import Box
from dualvcr_replay.dom.names import Naming
from dualvcr_replay.episode.capture import Markup
from dualvcr_replay.formats.browsergym.html import attributes_of, cleaned_page, tag_of
from dualvcr_replay.formats.browsergym.tree import TreeLine, parse_tree, replace_strings
from dualvcr_replay.sample.masks import Mask, TextMask
from dualvcr_replay.sample.page import Page
from dualvcr_replay.sample.screenshot import Screenshot

_TEXT = TypeAdapter(str)
_CUT_SHORT = "...trimmed due to context size limit"


@dataclass(frozen=True)
class AccessibilityTreeCapture:
    """A capture that keeps an accessibility tree's text as it came. An element's id is BrowserGym's `bid`."""

    FORMAT: ClassVar[str] = "axtree"

    tree: str

    @classmethod
    def from_json(cls, content: bytes) -> Self:
        """Rebuild the capture from what `to_json` wrote."""
        return cls(_TEXT.validate_json(content))

    def to_json(self) -> str:
        """Serialise the capture for the store or an episode file."""
        return json.dumps(self.tree, ensure_ascii=False)

    @cached_property
    def _lines(self) -> list[TreeLine]:
        return parse_tree(self.tree)

    @cached_property
    def _by_id(self) -> dict[str, TreeLine]:
        return {line.id: line for line in self._lines if line.id}

    @property
    def url(self) -> str:
        """Return the URL on the tree's root, or an empty string if it has none."""
        return self._lines[0].properties.get("url", "") if self._lines else ""

    @property
    def viewport(self) -> Box | None:
        """Return None, as a tree has no geometry."""
        return None

    @property
    def is_truncated(self) -> bool:
        """Return whether the agent's framework cut the tree short."""
        return self.tree.endswith(_CUT_SHORT)

    def markup(self, element: str) -> Markup | None:
        """Return an element's tag and attributes, or None if the tree has no such element."""
        if not (line := self._by_id.get(element)):
            return None
        address = {"href": line.properties["url"]} if line.role == "link" and "url" in line.properties else {}
        return Markup(tag_of(line), attributes_of(line) | address, None)

    def accessibility_tree(self) -> str:
        """Return the tree's text as it came."""
        return self.tree

    def page(self, screenshot: Screenshot | None) -> Page:
        """Return the page as models see it."""
        return Page(*cleaned_page(self._lines), screenshot, self.url)

    def targets_for(self, element: str) -> frozenset[str]:
        """Return the element alone, as a tree has no boxes to tell which others do the same."""
        return frozenset([element])

    def keeps(self, element: str) -> bool:
        """Return whether the tree has a node with this id."""
        return element in self._by_id

    def naming(self, element: str) -> Naming:
        """Return the role, name and caption that a step on this element would have."""
        line = self._by_id[element]
        return Naming(line.role, " ".join(line.name.split()))

    def masked(self, mask: Mask) -> tuple[Self, list[Box]]:
        """Return a copy of the capture without the secret. A tree has no boxes, so no region reaches it."""
        return (type(self)(replace_strings(self.tree, mask.across)) if isinstance(mask, TextMask) else self), []

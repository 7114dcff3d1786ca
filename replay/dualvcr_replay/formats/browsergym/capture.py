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
from dualvcr_replay.formats.browsergym.tree import TreeLine, parse_tree, reworded
from dualvcr_replay.sample.masks import Mask, TextMask
from dualvcr_replay.sample.page import Page
from dualvcr_replay.sample.screenshot import Screenshot

_TEXT = TypeAdapter(str)
_CUT_SHORT = "...trimmed due to context size limit"


@dataclass(frozen=True)
class AccessibilityTreeCapture:
    """It keeps the tree's text as it came. An element's id is BrowserGym's `bid`."""

    FORMAT: ClassVar[str] = "axtree"

    tree: str

    @classmethod
    def from_json(cls, content: bytes) -> Self:
        return cls(_TEXT.validate_json(content))

    def to_json(self) -> str:
        return json.dumps(self.tree, ensure_ascii=False)

    @cached_property
    def _lines(self) -> list[TreeLine]:
        return parse_tree(self.tree)

    @cached_property
    def _by_id(self) -> dict[str, TreeLine]:
        return {line.id: line for line in self._lines if line.id}

    @property
    def url(self) -> str:
        return self._lines[0].properties.get("url", "") if self._lines else ""

    @property
    def viewport(self) -> Box | None:
        return None

    @property
    def is_truncated(self) -> bool:
        return self.tree.endswith(_CUT_SHORT)

    def markup(self, element: str) -> Markup | None:
        if not (line := self._by_id.get(element)):
            return None
        address = {"href": line.properties["url"]} if line.role == "link" and "url" in line.properties else {}
        return Markup(tag_of(line), attributes_of(line) | address, None)

    def accessibility_tree(self) -> str:
        return self.tree

    def page(self, screenshot: Screenshot | None) -> Page:
        return Page(*cleaned_page(self._lines), screenshot, self.url)

    def targets_for(self, element: str) -> frozenset[str]:
        return frozenset([element])

    def keeps(self, element: str) -> bool:
        return element in self._by_id

    def naming(self, element: str) -> Naming:
        line = self._by_id[element]
        return Naming(line.role, " ".join(line.name.split()))

    def masked(self, mask: Mask) -> tuple[Self, list[Box]]:
        """A tree has no boxes, so no region reaches it."""
        return (type(self)(reworded(self.tree, mask.across)) if isinstance(mask, TextMask) else self), []

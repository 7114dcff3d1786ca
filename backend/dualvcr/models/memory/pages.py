"""A sample's page as memory reads it: its signature, and the candidates that stand for the nodes of its index."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

from dualvcr.models.page.elements import Element
from dualvcr.models.page.parsed_sample import ParsedSample
from dualvcr_replay.dom.index import PageIndex
from dualvcr_replay.dom.snapshot import TEXT
from dualvcr_replay.episode.history import LONGEST_NAME
from dualvcr_replay.text.words import dice, word_stems


class PageSignature(NamedTuple):
    """Enough of a page to know it again."""

    names: frozenset[str]
    paths: frozenset[tuple[str, ...]]

    @classmethod
    def of(cls, page: PageIndex) -> PageSignature:
        names = filter(None, map(page.name, _operable(page)))
        paths = (page.path(index) for index, node in enumerate(page.nodes) if node.box and node.tag != TEXT)
        return cls(frozenset(names), frozenset(paths))

    def view_similarity(self, other: PageSignature) -> float:
        """Return nearly 1 for the same view of the same site."""
        return (dice(self.names, other.names) + dice(self.paths, other.paths)) / 2

    def site_similarity(self, other: PageSignature) -> float:
        """Return nearly 1 for any two pages of one site, and for one page with other data or another layout."""
        return max(_overlap(self.names, other.names), _overlap(self.paths, other.paths))


@dataclass(frozen=True)
class LivePage:
    parsed: ParsedSample

    @property
    def index(self) -> PageIndex:
        return self.parsed.sample.page.index

    @cached_property
    def signature(self) -> PageSignature:
        return PageSignature.of(self.index)

    def candidate_for(self, node: int) -> Element | None:
        """Return the candidate that a press on a node operates: itself, its label, or the nearest one around it."""
        index, by_id = self.index, self.parsed.by_id
        nodes = (node, *index.names.labellers(node), *index.ancestors(node))
        return next((by_id[id_] for id_ in map(index.id_of, nodes) if id_ in by_id), None)

    def named(self, name: str) -> list[int]:
        """Return the nodes that a line of history would call so."""
        return self._by_name.get(name_key(name), [])

    @cached_property
    def _by_name(self) -> Mapping[tuple[str, ...], list[int]]:
        nodes = defaultdict(list)
        for node in _operable(self.index):
            if key := name_key(self.index.name(node)):
                nodes[key].append(node)
        return nodes


@lru_cache(4096)
def name_key(name: str) -> tuple[str, ...]:
    """Return what two spellings of a name have in common, as far as a line of history has it."""
    return word_stems(name[:LONGEST_NAME]) or tuple(name.split())


def _operable(page: PageIndex) -> list[int]:
    return sorted(
        (*page.pressable, *page.of_kind("field"), *page.of_kind("list"), *page.of_kind("toggle"), *page.of_kind("file"))
    )


def _overlap(ours: Collection[object], theirs: Collection[object]) -> float:
    """Return the share of the smaller set that the larger has too."""
    return sum(item in theirs for item in ours) / (min(len(ours), len(theirs)) or 1)

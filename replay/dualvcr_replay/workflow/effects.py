"""What an action did to its page, told by the words that came and went."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass

from dualvcr_replay.dom.index import PageIndex
from dualvcr_replay.sample.model import MASK
from dualvcr_replay.text.words import comparable


@dataclass(frozen=True)
class Effect:
    appeared: frozenset[str]
    vanished: frozenset[str]

    @classmethod
    def between(cls, before: PageIndex | None, after: PageIndex) -> Effect:
        old, new = shown_on(before) if before else frozenset(), shown_on(after)
        return cls(new - old, old - new)

    def __bool__(self) -> bool:
        return bool(self.appeared or self.vanished)

    def reworded(self, reword: Callable[[str], str]) -> Effect:
        return Effect(
            *(frozenset(comparable(reword(each)) for each in texts) for texts in (self.appeared, self.vanished))
        )

    def share_seen(self, page: PageIndex) -> float:
        """How much of it has happened on this page, from 0 to 1."""
        shown = shown_on(page)
        seen = len(self.appeared & shown) + len(self.vanished - shown)
        return seen / (len(self.appeared) + len(self.vanished)) if self else 1.0


def shown_on(page: PageIndex) -> frozenset[str]:
    """Its texts, and a line for each box that is ticked. Nobody knows what a masked text will be."""
    ticks = (f"☑ {page.name(index)}" for index, node in enumerate(page.nodes) if node.checked and node.tag == "input")
    return frozenset(comparable(text) for text in (*page.texts.values(), *ticks) if MASK not in text)


def without_numbers(text: str) -> str:
    """What stays of a message from one run to the next, in which its ids, counts and times are others."""
    return " ".join(re.sub(r"\S*\d\S*", " ", text).split())

"""What an action did to its page, told by the texts that came and went."""

from __future__ import annotations

import calendar
import re
from collections.abc import Callable
from dataclasses import dataclass
from weakref import WeakKeyDictionary

from dualvcr_replay.dom.index import PageIndex
from dualvcr_replay.sample.model import MASK
from dualvcr_replay.text.words import comparable, words

_CALENDAR = (calendar.month_name, calendar.month_abbr, calendar.day_name, calendar.day_abbr)
_TIME_WORDS = {name.casefold() for names in _CALENDAR for name in names} | {
    *("am", "pm", "a.m", "p.m", "now", "just", "ago", "today", "yesterday"),
    *(unit + plural for unit in ("second", "minute", "hour", "day") for plural in ("", "s")),
}
_SHOWN: WeakKeyDictionary[PageIndex, frozenset[str]] = WeakKeyDictionary()


@dataclass(frozen=True)
class Effect:
    appeared: frozenset[str] = frozenset()
    vanished: frozenset[str] = frozenset()

    @classmethod
    def between(cls, before: PageIndex | None, after: PageIndex) -> Effect:
        """Compare two pages. With no page before, every text has appeared."""
        old, new = shown_on(before) if before else frozenset(), shown_on(after)
        return cls(new - old, old - new)

    def __bool__(self) -> bool:
        return bool(self.appeared or self.vanished)

    def substituted(self, substitute: Callable[[str], str]) -> Effect:
        """Return the effect that the same action has with other values."""
        appeared, vanished = (
            frozenset(comparable(substitute(text)) for text in texts) for texts in (self.appeared, self.vanished)
        )
        return Effect(appeared, vanished - appeared)

    def share_seen(self, page: PageIndex) -> float:
        """Return how much of the effect has happened on this page, from 0 to 1."""
        shown = shown_on(page)
        seen = len(self.appeared & shown) + len(self.vanished - shown)
        return seen / (len(self.appeared) + len(self.vanished)) if self else 1.0


def shown_on(page: PageIndex) -> frozenset[str]:
    """Return a page's texts, and a line for each ticked box. Masked texts are left out, as their words are unknown."""
    if page not in _SHOWN:
        ticks = (
            comparable(f"☑ {page.name(index)}")
            for index, node in enumerate(page.nodes)
            if node.checked and node.tag == "input"
        )
        _SHOWN[page] = frozenset(text for text in (*page.comparable_texts.values(), *ticks) if MASK not in text)
    return _SHOWN[page]


def is_variable(word: str) -> bool:
    """Tell whether a message is likely to have another word there next time: an id, a count, a date or a time."""
    return bool(re.search(r"\d", word)) or word.casefold().strip(".,") in _TIME_WORDS


def gist(text: str) -> tuple[str, ...]:
    """Return the words of a message that stay the same from one run to the next."""
    return words(" ".join(word for word in text.split() if not is_variable(word)))

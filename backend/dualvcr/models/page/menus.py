"""Menus: a few words, and the panel of links that follows them.

The links of a closed menu are no candidates, but the page's HTML has their words. They tell which menu to open.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

from lxml import etree

from dualvcr.models.page.elements import Element, words_in
from dualvcr_replay.text.words import terms

_HEAD_WORDS = 6
_HEAD_WRAPPERS = 3
_MOST_SIBLINGS = 3
_MOST_ENTRIES = 150
_ENTRY_WORDS = 8


@dataclass(frozen=True)
class Menu:
    """A panel of links, which may be closed."""

    entries: dict[etree._Element, str]
    """Its links, and their first words."""
    is_closed: bool

    def best_entry(self, wanted: set[str]) -> str:
        """Return the entry that has most of these terms and fewest others, or an empty string if none has any."""

        def fit(entry: str) -> float:
            own = set(terms(entry))
            return len(own & wanted) ** 2 / (len(own) or 1)

        return max(("", *self.entries.values()), key=fit)


class Menus:
    """The menus of one page. A head is the element whose words stand for a menu."""

    def __init__(self, elements: Sequence[Element]) -> None:
        shown = {element.node for element in elements}
        self.by_head: dict[Element, Menu] = {}
        self._heads = defaultdict[etree._Element, list[Element]](list)
        for head in filter(_could_be_a_head, elements):
            if (panel := _panel_after(head.node)) is not None and len(entries := _entries(panel)) > 1:
                self.by_head[head] = Menu(entries, shown.isdisjoint(entries))
                self._heads[panel].append(head)

    def heads_over(self, element: Element) -> list[Element]:
        """Return the heads of the innermost menu that the element lies in.

        A link and the text inside it are both heads.
        """
        return next((self._heads[outer] for outer in element.node.iterancestors() if outer in self._heads), [])


def _could_be_a_head(element: Element) -> bool:
    is_short = not element.is_field and len(element.label.split()) <= _HEAD_WORDS
    return is_short and element.has_own_words and _has_words(element.node) and element.node.find(".//a") is None


def _panel_after(head: etree._Element) -> etree._Element | None:
    """Return the panel of links that follows a head, if one does.

    The head comes first in its container, and just one other part of that has links. In a plain list, every part has.
    """
    for node in (head, *islice(head.iterancestors(), _HEAD_WRAPPERS)):
        before = list(islice(node.itersiblings(preceding=True), _MOST_SIBLINGS + 1))
        after = list(islice(node.itersiblings(), _MOST_SIBLINGS + 1))
        if len(before) + len(after) > _MOST_SIBLINGS or any(map(_has_words, before)):
            return None
        if worded := list(filter(_has_words, after)):
            panels = [sibling for sibling in worded if sibling.find(".//a") is not None]
            return panels[0] if len(panels) == 1 and panels[0].tag != "li" else None
    return None


def _has_words(node: etree._Element) -> bool:
    return any(str(text).strip() for text in node.itertext())


def _entries(panel: etree._Element) -> dict[etree._Element, str]:
    links = islice(panel.iter("a"), _MOST_ENTRIES)
    return {link: " ".join(words[:_ENTRY_WORDS]) for link in links if (words := words_in(link).split())}

"""Assertions that a page has arrived, or that a task has ended as it was recorded."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice

from dualvcr.browser.script.expressions import Variables
from dualvcr.browser.script.locators import locator_for, scope_of
from dualvcr.browser.script.queries import Document
from dualvcr_replay.sample.model import MASK
from dualvcr_replay.text.words import comparable, has_phrase
from dualvcr_replay.workflow.effects import is_variable
from dualvcr_replay.workflow.ending import Ending

_MOST_TEXTS = 2
_LONGEST_TEXT = 100


@dataclass(frozen=True)
class Assertions:
    ending: Ending
    tab: str
    """The program's name for the page."""
    variables: Variables

    def of_arrival(self) -> list[str]:
        """Write one that holds only once the last action has had its effect, if there is one."""
        before, vanished = self.ending.pages[0], self.ending.effect.vanished
        # A site's menu may show its words only while the pointer is on it.
        nodes = (node for node in before.texts if before.nodes[node].text and "nav" not in before.path(node))
        texts = (text for text in map(before.texts.get, nodes) if text and len(text) <= _LONGEST_TEXT)
        gone = (self._is_gone(text) for text in texts if comparable(text) in vanished and not is_variable(text))
        return list(islice(chain(self._changes(keeps_numbers=True), gone), 1))

    def of_ending(self, *, has_written: bool) -> list[str]:
        """Write those for what the task changed. After checked writes: removals, and messages or the title."""
        lines = list(islice(self._changes(keeps_numbers=False, only_messages=has_written), _MOST_TEXTS))
        # With no change to go by, the page is at least the recorded one.
        shown = (
            self._text_shown(node, keeps_numbers=False)
            for node in self.ending.pages[-1].texts
            if node not in self.ending.ignored
        )
        return list(dict.fromkeys(lines if lines or has_written else islice(filter(None, shown), 1)))

    def _changes(self, *, keeps_numbers: bool, only_messages: bool = False) -> Iterator[str]:
        ending, page = self.ending, self.ending.pages[-1]
        # A message may run over several nodes. Its longest part stands for it.
        parts = sorted(ending.signs or ending.new_texts, key=lambda node: len(page.texts[node]))
        nodes = sorted({page.nodes[node].parent: node for node in parts}.values())
        # Any other new text may be data, which other inputs change.
        firm = [node for node in nodes if ending.is_in_message(node) or self.variables.occur_in(page.texts[node])]
        if only_messages:
            headings = [node for node in nodes if "h1" in page.path(node)]
            nodes = list(filter(ending.is_in_message, nodes)) or headings[:1]
        elif self.variables.sources and firm:
            nodes = firm
        yield from map(self._is_gone, ending.removed)
        yield from dict.fromkeys(filter(None, (self._text_shown(node, keeps_numbers=keeps_numbers) for node in nodes)))
        yield from () if only_messages else self._changed_fields(keeps_numbers=keeps_numbers)

    def _changed_fields(self, *, keeps_numbers: bool) -> Iterator[str]:
        page, effect = self.ending.pages[-1], self.ending.effect
        for element in (*page.of_kind("toggle"), *page.of_kind("field")):
            node, tick = page.nodes[element], comparable(f"☑ {page.name(element)}")
            is_box = node.tag == "input" and page.kind(element) == "toggle" and bool(page.name(element))
            # With other inputs, the page may show another record's values.
            is_foreseen = not self.variables.sources or self.variables.occur_in(node.value or "")
            if is_box and tick in (effect.appeared if node.checked else effect.vanished):
                yield f"expect({self._locator(element)}).{'to_be_checked' if node.checked else 'not_to_be_checked'}()"
            elif node.value and comparable(node.value) in effect.appeared and not keeps_numbers and is_foreseen:
                yield f"expect({self._locator(element)}).to_have_value({self.variables.text(node.value)})"

    def _locator(self, element: int) -> str:
        return locator_for(self.ending.pages[-1], element, self.tab, self.ending.task, variables=self.variables)

    def _text_shown(self, node: int, *, keeps_numbers: bool) -> str | None:
        """Assert a text. Of one with an order's number or the time in it, take the longest part that has neither."""
        text, runs = " ".join(self.ending.pages[-1].nodes[node].text.split()), [""]
        is_step_count = keeps_numbers and len(re.findall(r"\d", text)) <= 2 and not self.variables.sources
        for word in text.split():
            is_given = has_phrase(self.ending.task, word.strip(".,!?\"'“”"))
            is_steady = MASK not in word and (is_step_count or is_given or word == "0" or not is_variable(word))
            runs[-1:] = [f"{runs[-1]} {word}".strip()] if is_steady else [runs[-1], ""]
        longest = max(runs, key=len)[:_LONGEST_TEXT].strip(" “”(")
        return self._is_visible(node, longest) if any(map(str.isalnum, longest)) else None

    def _is_gone(self, text: str) -> str:
        locator = f"{self.tab}.get_by_text({self.variables.text(text)}, exact=True)"
        return f'expect({locator}.locator("visible=true")).to_have_count(0)'

    def _is_visible(self, node: int, words: str) -> str:
        page = self.ending.pages[-1]
        document, holder = Document.holding(page, node, self.tab, self.variables), page.nodes[node].parent
        options = [document.by_text(words, exact=exact) for exact in (True, False)]
        if document.role(holder) == "heading":
            options.insert(0, document.by_role("heading", words, exact=False))
        is_whole = len(page.subtree(holder)) == 2
        unique = (query.source for query in options if query.matches == {holder} and (is_whole or query is options[-1]))
        source = next(unique, None) if not self.variables.occur_in(words) else None
        # A snapshot lacks what is not shown, such as the same word in a closed menu. Only a role leaves that out.
        if source and "get_by_role" not in source:
            source += '.locator("visible=true")'
        source = source or f'{options[-1].source}.locator("visible=true").first'
        return f"expect({scope_of(document, self.ending.task)}{source}).to_be_visible()"

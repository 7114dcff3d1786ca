"""Assertions that a page has arrived, or that a task has ended as it was recorded."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import chain, islice

from dualvcr.browser.script.locators import locator_for, scope_of
from dualvcr.browser.script.queries import Document, literal
from dualvcr_replay.locate.synonyms import has_words
from dualvcr_replay.sample.model import MASK
from dualvcr_replay.text.words import comparable
from dualvcr_replay.workflow.ending import Ending, is_passing

_MOST_TEXTS = 2
_LONGEST_TEXT = 100
_SHORTEST_ANSWER = 4
"""A shorter one, such as "No", is in the text of any page."""


def arrival(ending: Ending, tab: str) -> list[str]:
    """One that holds only once the last action has had its effect, if there is one."""
    before = ending.pages[0]
    texts = (text for node, text in before.texts.items() if before.nodes[node].text and len(text) <= _LONGEST_TEXT)
    gone = (
        _is_gone(each, tab) for each in texts if comparable(each) in ending.effect.vanished and not is_passing(each)
    )
    return list(islice(chain(_changes(ending, tab, keeps_numbers=True), gone), 1))


def final(ending: Ending, tab: str) -> list[str]:
    page = ending.pages[-1]
    lines = list(islice(_changes(ending, tab, keeps_numbers=False), _MOST_TEXTS))
    holders = (node for node, text in page.texts.items() if page.nodes[node].text and has_words(text, ending.answer))
    if len(ending.answer) >= _SHORTEST_ANSWER and (node := next(holders, None)) is not None:
        lines.append(_is_visible(ending, node, ending.answer, tab))
    # With no change to go by, the page is at least the recorded one.
    shown = (_text_shown(ending, node, tab, keeps_numbers=False) for node in page.texts)
    return list(dict.fromkeys(lines or islice(filter(None, shown), 1)))


def _changes(ending: Ending, tab: str, *, keeps_numbers: bool) -> Iterator[str]:
    page = ending.pages[-1]
    # A message may run over several nodes. Its longest part stands for it.
    parts = sorted(ending.signs or ending.news, key=lambda node: len(page.texts[node]))
    nodes = sorted({page.nodes[node].parent: node for node in parts}.values())
    shown = (_text_shown(ending, node, tab, keeps_numbers=keeps_numbers) for node in nodes)
    yield from (_is_gone(each, tab) for each in ending.removed)
    yield from dict.fromkeys(filter(None, shown))
    for element in (*page.of_kind("toggle"), *page.of_kind("field")):
        node, tick = page.nodes[element], comparable(f"☑ {page.name(element)}")
        if node.tag == "input" and tick in (ending.effect.appeared if node.checked else ending.effect.vanished):
            matcher = "to_be_checked" if node.checked else "not_to_be_checked"
            yield f"expect({locator_for(page, element, tab, ending.task)}).{matcher}()"
        elif node.value and comparable(node.value) in ending.effect.appeared and not keeps_numbers:
            yield f"expect({locator_for(page, element, tab, ending.task)}).to_have_value({literal(node.value)})"


def _text_shown(ending: Ending, node: int, tab: str, *, keeps_numbers: bool) -> str | None:
    """Of a text with an order's number or the time in it, the longest part that has neither."""
    text, runs = " ".join(ending.pages[-1].nodes[node].text.split()), [""]
    is_step_count = keeps_numbers and len(re.findall(r"\d", text)) <= 2
    for word in text.split():
        is_steady = MASK not in word and (
            is_step_count or has_words(ending.task, word.strip(".,!?\"'“”")) or not is_passing(word)
        )
        runs[-1:] = [f"{runs[-1]} {word}".strip()] if is_steady else [runs[-1], ""]
    longest = max(runs, key=len)[:_LONGEST_TEXT].strip(" “”(")
    return _is_visible(ending, node, longest, tab) if any(map(str.isalnum, longest)) else None


def _is_gone(text: str, tab: str) -> str:
    return f'expect({tab}.get_by_text({literal(text)}, exact=True).locator("visible=true")).to_have_count(0)'


def _is_visible(ending: Ending, node: int, words: str, tab: str) -> str:
    page = ending.pages[-1]
    document, holder = Document.holding(page, node, tab), page.nodes[node].parent
    options = [document.by_text(words, exact=exact) for exact in (True, False)]
    if document.role(holder) == "heading":
        options.insert(0, document.by_role("heading", words, exact=False))
    is_whole = len(page.extent(holder)) == 2
    unique = next(
        (each.source for each in options if each.matches == {holder} and (is_whole or each is options[-1])), None
    )
    source = unique or f'{options[-1].source}.locator("visible=true").first'
    return f"expect({scope_of(document, ending.task)}{source}).to_be_visible()"

"""Whether a page shows that a task has ended as it did when it was recorded."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from dualvcr_replay.dom.index import PageIndex
from dualvcr_replay.sample.model import MASK
from dualvcr_replay.text.words import comparable, has_phrase, singular, words
from dualvcr_replay.workflow.effects import Effect, gist, shown_on
from dualvcr_replay.workflow.messages import is_message
from dualvcr_replay.workflow.substitution import Substitution

_HEADING_TAGS = ("h1", "h2", "h3")
_FEW_TEXTS = 4
_COUNT = re.compile(r"(?<![\w:.,/-])\d+(?![\w:/-]|[.,]\d)")
_LEAST_SHARE, _LEAST_SHARE_WITH_OTHER_DATA = 0.5, 0.25


@dataclass(frozen=True)
class Ending:
    pages: Sequence[PageIndex]
    """The episode's, with the final one last."""
    task: str
    ignored: Collection[int] = ()
    """The nodes of the final page that may say anything, such as an answer."""
    data: Collection[int] = ()
    """Those of them that are in a list or a table which is read. Another run need not show any of them."""
    exempt: Sequence[str] = ()
    """The words that another run need neither show nor remove."""

    def without(self, phrases: Sequence[str]) -> Ending:
        """Return the ending that requires nothing of the texts with these phrases."""
        texts = self.pages[-1].texts.items()
        nodes = {node for node, text in texts if any(has_phrase(text, phrase) for phrase in phrases)}
        return replace(self, ignored={*self.ignored, *nodes}, exempt=(*self.exempt, *phrases))

    @cached_property
    def effect(self) -> Effect:
        """That of the last action which changed any words."""
        effects = (Effect.between(page, self.pages[-1]) for page in reversed(self.pages[:-1]))
        return next(filter(None, effects), Effect())

    @cached_property
    def new_texts(self) -> list[int]:
        """The nodes of the texts that this action brought, apart from the words on buttons and in fields."""
        page = self.pages[-1]
        new = (
            node
            for node, text in page.comparable_texts.items()
            if text in self.effect.appeared and node not in self.ignored
        )
        return [
            node
            for node in new
            if page.nodes[page.names.control_around(node)].tag not in ("button", "input")
            and gist(page.texts[node]) + tuple(_COUNT.findall(page.texts[node]))
        ]

    @cached_property
    def signs(self) -> list[int]:
        """Those of the new texts that tell success: headings, messages and whatever the task speaks of."""
        page = self.pages[-1]
        if len(self.new_texts) <= _FEW_TEXTS:
            return self.new_texts
        return [
            node
            for node in self.new_texts
            if _is_in_heading(page, node) or self.is_in_message(node) or has_phrase(self.task, page.texts[node])
        ]

    @cached_property
    def removed(self) -> list[str]:
        """What the task speaks of, and the action took off a page that otherwise stayed."""
        *earlier, final = self.pages
        same_view = (page for page in earlier if page.snapshot.url == final.snapshot.url)
        texts = (
            text
            for page in same_view
            for node, text in page.texts.items()
            if page.nodes[node].text and page.nodes[page.names.control_around(node)].tag != "button"
        )
        gone = (text for text in dict.fromkeys(texts) if comparable(text) in self.effect.vanished)
        named = (text for text in gone if has_phrase(self.task, text) and not has_phrase(" ".join(self.exempt), text))
        return list(named) if len(self.new_texts) <= _FEW_TEXTS else []

    def is_in_message(self, node: int) -> bool:
        page = self.pages[-1]
        return any(is_message(page.nodes[outer]) for outer in page.ancestors(node))

    def problem(self, page: PageIndex, substitution: Substitution, *, has_written: bool = False) -> str | None:
        """Say why a page is not this ending, or return None. If the writes have succeeded, the page may differ more."""
        return next(self._problems(page, substitution, has_written), None)

    def _problems(self, page: PageIndex, substitution: Substitution, has_written: bool) -> Iterator[str]:
        final, shown, has_other_data = self.pages[-1], shown_on(page), has_written or bool(substitution)
        texts = list(dict.fromkeys(text.replace(MASK, "") for text in page.texts.values()))
        missing = {
            node: final.texts[node] for node in self.signs if not self._is_said(final.texts[node], texts, substitution)
        }
        # With other data, a heading may be another record's. Messages and the task's own words must be there.
        firm = [
            node
            for node in self.signs
            if self.is_in_message(node) or (not has_written and substitution.changes_in(final.texts[node]))
        ]
        loose = [node for node in self.signs if node not in firm]
        is_mostly_missing = 2 * sum(node in missing for node in loose) > len(loose) and not has_written and not firm
        for node in (node for node in missing if node in firm or not has_other_data or is_mostly_missing):
            if gist(missing[node]) or not has_other_data:
                yield f'the page does not say "{substitution(missing[node])[:120]}"'
        for expected in map(substitution, self.removed):
            if comparable(expected) in shown:
                yield f'the page still says "{expected[:120]}"'
        least = _LEAST_SHARE_WITH_OTHER_DATA if has_other_data else _LEAST_SHARE
        is_shown = len(missing) < len(self.signs) or (has_written and len(self.effect.appeared) <= _FEW_TEXTS)
        data = {final.comparable_texts.get(node) for node in self.data}
        effect = Effect(self.effect.appeared - data, frozenset() if data else self.effect.vanished)
        if not is_shown and _share_seen(effect.substituted(substitution), shown) < least:
            yield "the page has not changed as the recorded one did"

    def _is_said(self, recorded: str, texts: Sequence[str], substitution: Substitution) -> bool:
        """Tell whether a recorded text is among these. Numbers that the task lacks may differ, but 0 stays 0."""
        recorded = recorded.replace(MASK, "")
        expected = substitution(recorded)
        own = set(words(expected))
        given = own.difference(words(recorded)) | own.intersection(words(self.task))

        def wording(text: str) -> list[str]:
            kept = (
                word for index, word in enumerate(text.split()) if not (substitution and index and word[0].isupper())
            )
            return list(map(singular, gist(" ".join(kept))))

        wanted, zeros = wording(expected), _zeros(expected)
        return any(
            set(map(singular, given)).issubset(map(singular, words(text)))
            and wording(text) == wanted
            and (not wanted or _zeros(text) == zeros)
            for text in texts
        )


def _zeros(text: str) -> list[bool]:
    """Tell for each count in a text whether it is 0. "25 imported, 0 failed" is not "0 imported, 25 failed"."""
    zeros = [not int(count) for count in _COUNT.findall(text)]
    return zeros if any(zeros) else []


def _share_seen(effect: Effect, shown: frozenset[str]) -> float:
    """Return the share of the effect that shows. New texts decide, as an error page also removes the old."""
    if not effect.appeared:
        return len(effect.vanished - shown) / len(effect.vanished) if effect else 1.0
    gists = set(map(gist, shown))
    return sum(gist(text) in gists for text in effect.appeared) / len(effect.appeared)


def _is_in_heading(page: PageIndex, text: int) -> bool:
    around = (page.nodes[outer] for outer in page.ancestors(text))
    return any(node.tag in _HEADING_TAGS or node.attributes.get("role") == "heading" for node in around)

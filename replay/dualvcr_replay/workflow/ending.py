"""Whether a task has ended as it did when it was recorded."""

from __future__ import annotations

import calendar
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from dualvcr_replay.dom.index import PageIndex
from dualvcr_replay.locate.synonyms import has_words, words_of
from dualvcr_replay.sample.model import MASK
from dualvcr_replay.text.words import comparable
from dualvcr_replay.workflow.effects import Effect, shown_on, without_numbers

_ANNOUNCING_TAGS = ("h1", "h2", "h3", "output")
_ANNOUNCING_ROLES = ("alert", "status", "heading")
_FEW_TEXTS = 4
_CALENDAR = (calendar.month_name, calendar.month_abbr, calendar.day_name, calendar.day_abbr)
_TIME_WORDS = {name.casefold() for names in _CALENDAR for name in names} | {"am", "pm", "a.m", "p.m"}


@dataclass(frozen=True)
class Ending:
    pages: Sequence[PageIndex]
    """The episode's, with the final one last."""
    task: str
    answer: str = ""

    @cached_property
    def effect(self) -> Effect:
        """That of the last action which changed any words."""
        effects = (Effect.between(each, self.pages[-1]) for each in reversed(self.pages[:-1]))
        return next(filter(None, effects), Effect(frozenset(), frozenset()))

    @cached_property
    def news(self) -> list[int]:
        """The nodes of the texts that this action brought, apart from the words on buttons."""
        page = self.pages[-1]
        new = (node for node, text in page.texts.items() if comparable(text) in self.effect.appeared)
        return [node for node in new if page.nodes[page.names.control_around(node)].tag not in ("button", "input")]

    @cached_property
    def signs(self) -> list[int]:
        """Those of the news that tell success: headings, messages and whatever the task speaks of."""
        page = self.pages[-1]
        if len(self.news) <= _FEW_TEXTS:
            return self.news
        return [each for each in self.news if _announces(page, each) or has_words(self.task, page.texts[each])]

    @cached_property
    def removed(self) -> list[str]:
        """What the task speaks of, and the action took off a page that otherwise stayed."""
        *earlier, final = self.pages
        same_view = (each for each in earlier if each.snapshot.url == final.snapshot.url)
        texts = (text for page in same_view for node, text in page.texts.items() if page.nodes[node].text)
        gone = (each for each in dict.fromkeys(texts) if comparable(each) in self.effect.vanished)
        return [each for each in gone if has_words(self.task, each)] if len(self.news) <= _FEW_TEXTS else []

    def problem(self, page: PageIndex, reword: Callable[[str], str] | None = None) -> str | None:
        """Why the page is not this ending, if it is not. `reword` puts a recorded text into another task's words."""
        return next(self._problems(page, reword), None)

    def _problems(self, page: PageIndex, reword: Callable[[str], str] | None) -> Iterator[str]:
        final, shown = self.pages[-1], shown_on(page)
        texts = [text.replace(MASK, "") for text in page.texts.values()]
        for recorded in (final.texts[each] for each in self.signs):
            expected = reword(recorded) if reword else recorded
            if not any(self._says(text, expected, recorded, is_other_task=bool(reword)) for text in texts):
                yield f'the page does not say "{expected[:120]}"'
        for expected in map(reword or str, self.removed):
            if comparable(expected) in shown:
                yield f'the page still says "{expected[:120]}"'
        if self.answer and not reword and _holds(final, self.answer) and not _holds(page, self.answer):
            yield f'the page does not have the answer, "{self.answer[:120]}"'
        effect = self.effect.reworded(reword) if reword else self.effect
        if not self.signs and _share_seen_without_numbers(effect, shown) < 0.5:
            yield "the page has not changed as the recorded one did"

    def _says(self, text: str, expected: str, recorded: str, *, is_other_task: bool) -> bool:
        """Numbers and dates may differ unless the task gave them. For another task, so may names."""
        given = set(words_of(expected)) - set(words_of(recorded)) | set(words_of(expected)) & set(words_of(self.task))
        if not given.issubset(words_of(text)):
            return False
        return _gist(expected, drops_names=is_other_task) == _gist(text, drops_names=is_other_task)


def is_passing(word: str) -> bool:
    """Whether a message is likely to have another word there next time: an id, a count, a date."""
    return not without_numbers(word) or word.casefold().strip(".,") in _TIME_WORDS


def _gist(text: str, *, drops_names: bool) -> list[str]:
    is_name = [drops_names and place > 0 and word[0].isupper() for place, word in enumerate(text.split())]
    kept = (word for word, dropped in zip(text.split(), is_name, strict=True) if not dropped and not is_passing(word))
    return words_of(" ".join(kept))


def _share_seen_without_numbers(effect: Effect, shown: frozenset[str]) -> float:
    """What was to appear decides, if anything was: an error page makes the old words vanish too."""
    if not effect.appeared:
        return len(effect.vanished - shown) / len(effect.vanished) if effect else 1.0
    gists = set(map(without_numbers, shown))
    return sum(without_numbers(each) in gists for each in effect.appeared) / len(effect.appeared)


def _holds(page: PageIndex, phrase: str) -> bool:
    return has_words(" ".join(page.texts.values()), phrase)


def _announces(page: PageIndex, text: int) -> bool:
    around = (page.nodes[each] for each in page.ancestors(text))
    return any(
        node.tag in _ANNOUNCING_TAGS
        or node.attributes.get("role") in _ANNOUNCING_ROLES
        or "success" in node.attributes.get("class", "")
        for node in around
    )

"""Putting a run's values where the demonstration had its own: in texts, and in the description of a target."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from dualvcr_replay.locate.target import RequiredWords, Target, is_entry
from dualvcr_replay.text.values import in_case_of
from dualvcr_replay.text.words import comparable, find_phrase, has_phrase, words


class Swap(NamedTuple):
    old: str
    new: str


@dataclass(frozen=True)
class Substitution:
    swaps: Sequence[Swap] = ()
    """Where two apply to the same words, the earlier counts."""

    def __bool__(self) -> bool:
        return any(old != new for old, new in self.swaps)

    def __call__(self, text: str) -> str:
        """Return the text with the new words in the place of the old."""
        for start, end, (old, new) in sorted(self.places(text), reverse=True):
            if old != new:
                text = text[:start] + in_case_of(text[start:end], old, new) + text[end:]
        return text

    def places(self, text: str) -> Iterator[tuple[int, int, Swap]]:
        """Yield where each swap applies in a text."""
        taken: list[tuple[int, int]] = []
        for swap in self.swaps:
            for start, end in find_phrase(text, swap.old, inside_names=True):
                if all(end <= first or last <= start for first, last in taken):
                    taken.append((start, end))
                    yield start, end, swap

    def changes_in(self, text: str) -> list[Swap]:
        """List the swaps that change this text."""
        swaps = dict.fromkeys(swap for _, _, swap in self.places(text))
        return [swap for swap in swaps if words(swap.new) and comparable(swap.old) != comparable(swap.new)]

    def retarget(self, target: Target, task: str) -> Target:
        """Return the target that is to the new task what the recorded one was to the old: Bob's row, for Ann's."""
        page, element = target.page, target.element
        row_words = self._required([page.texts[text] for text in target.row.texts] if target.has_row else [])
        # A verb of the task may stand on every row's button, which is not meant to change with it.
        own_words = self._required([] if row_words and target.has_duplicates else [target.name])
        inner_words = self._required(page.texts_of(element)) if own_words or not row_words else RequiredWords()
        if not (row_words or own_words or inner_words):
            return target
        # The rest of an entry's row is the old entry's.
        others = () if is_entry(page, element) else target.row_words.texts
        kept = (text for text in others if has_phrase(task, text) and not self.changes_in(text))
        is_own = bool(own_words or inner_words)
        return replace(
            target,
            name=self(target.name) if is_own else target.name,
            row_words=RequiredWords() if is_own else replace(row_words, texts=(*row_words.texts, *kept)),
            inner_words=inner_words or own_words,
            is_substituted=True,
        )

    def _required(self, texts: Sequence[str]) -> RequiredWords:
        """Require the new words as the old ones stood among these texts: as a whole text, or in one."""
        places: dict[Swap, list[str]] = defaultdict(list)
        for text in texts:
            for swap in self.changes_in(text):
                places[swap].append(text)
        whole, phrases = [], []
        for swap, found in places.items():
            if comparable(swap.old) in map(comparable, found):
                whole.append(swap.new)
            elif any(has_phrase(text, swap.old) for text in found):
                phrases.append(swap.new)
            else:  # It is part of a longer name, such as a mail address.
                whole.append(self(found[0]))
        return RequiredWords(tuple(whole), tuple(phrases), are_from_task=True)

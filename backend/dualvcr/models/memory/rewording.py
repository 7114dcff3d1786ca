"""Putting a new task's words where a demonstration had those of its own task."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from dualvcr.models.memory.slots import keys_of, occurrences, tokens_of
from dualvcr.models.page.landmarks import Landmark, Need
from dualvcr_replay.text.stems import has_phrase, stems
from dualvcr_replay.text.values import with_digits
from dualvcr_replay.text.words import is_content

_ORDINAL = re.compile(r"\b(?:\d{1,3}(?:st|nd|rd|th)|first|second|third|[a-z]+th)\b", re.IGNORECASE)

Swap = tuple[str, str]
"""Words of the demonstration's task, and what the new task has in their place."""


@dataclass(frozen=True)
class Rewording:
    old_task: str
    new_task: str
    swaps: Sequence[Swap]
    """Where two apply to the same words, the earlier counts."""

    def __call__(self, text: str) -> str:
        for start, end, (old, new) in sorted(self._places(text), reverse=True):
            if old != new:
                text = text[:start] + in_case_of(text[start:end], old, new) + text[end:]
        return text

    def landmark(self, recorded: Landmark) -> Landmark:
        """The element that is to the new task what the recorded one was to the old: Bob's row, in place of Ann's."""
        name_needs = self._needs(recorded.names[0]) or self._needs(recorded.names[-1])
        in_row = self._needs(recorded.row) if recorded.has_duplicate or not name_needs else ()
        row_needs = tuple(need for need in in_row if need.phrase not in {each.phrase for each in name_needs})
        is_named = bool(name_needs or row_needs) or has_phrase(stems(self.old_task), stems(recorded.names[0]))
        is_entry = recorded.has_duplicate or len(recorded.peer_names) > 1
        if (place := self.asked_place(recorded.place, recorded.role, is_open=is_entry and not is_named)) is not None:
            return replace(recorded, place=place, needs_place=True)
        if recorded.has_duplicate and not name_needs and not row_needs:
            # Both tasks mean the same row, and no other will do if that one is gone.
            row_needs = tuple(Need(word, True) for word in recorded.row.split() if self._is_kept(word, recorded))[:1]
        names = tuple(map(self, recorded.names))
        return replace(recorded, names=names, row=self(recorded.row), name_needs=name_needs, row_needs=row_needs)

    def _is_kept(self, word: str, recorded: Landmark) -> bool:
        in_both = all(map(Need(word, True).is_met_by, (self.old_task, self.new_task)))
        return is_content(word) and in_both and word not in recorded.names[-1].split()

    def changes_in(self, text: str) -> list[Swap]:
        swaps = dict.fromkeys(swap for _, _, swap in self._places(text))
        return [(old, new) for old, new in swaps if stems(new) and spelling(old) != spelling(new)]

    def keeps(self, text: str) -> bool:
        """Whether both tasks have a word of the text, and no swap changes it."""
        shared = set(stems(text)) & set(stems(self.old_task)) & set(stems(self.new_task))
        return any(map(is_content, shared)) and not self.changes_in(text)

    def asked_place(self, place: int, role: str, *, is_open: bool) -> int | None:
        """If the old task named the element by its place, as in "the third result", the one that the new names.

        Unless the choice `is_open`, as among entries that the task has no words of, the task must say so in so many
        words: "the third checkbox".
        """
        olds, news = _ordinals(self.old_task), _ordinals(self.new_task)
        asked = [(old, new) for old, new in zip(olds, news, strict=False) if old.number == place + 1]
        of_its_kind = [(old, new) for old, new in asked if set(stems(role)).intersection(old.next_words)]
        return next((new.number - 1 for _, new in of_its_kind or (asked if is_open else [])), None)

    def _needs(self, text: str) -> tuple[Need, ...]:
        """The new words must stand in an element's text as the old ones stood in this one."""
        return tuple(Need(new, Need(old, True).is_met_by(text)) for old, new in self.changes_in(text))

    def _places(self, text: str) -> Iterator[tuple[int, int, Swap]]:
        tokens, keys, used = tokens_of(text), keys_of(text), set[int]()
        for old, new in self.swaps:
            for found in occurrences(keys, keys_of(old)):
                if used.isdisjoint(found):
                    used.update(found)
                    yield tokens[found[0]].start, tokens[found[-1]].end, (old, new)


def spelling(words: str) -> str:
    """What tells two words of tasks apart. Their stems would not do: "Ann" and "Anne" have the same."""
    return words.removesuffix("s") if words.islower() else words.casefold()


def in_case_of(used: str, said: str, new: str) -> str:
    """The new words, with the change of case that turned what was said into what was used."""
    change = next((change for change in (str, str.lower, str.title, str.upper) if change(said) == used), str)
    return change(new)


class _Ordinal(NamedTuple):
    number: int
    next_words: tuple[str, ...]


def has_ordinal(words: str) -> bool:
    return bool(_ordinals(words))


def _ordinals(task: str) -> list[_Ordinal]:
    numbers = ((re.match(r"\d+", with_digits(word[0].lower())), word.end()) for word in _ORDINAL.finditer(task))
    return [_Ordinal(int(number[0]), stems(task[end:])[:2]) for number, end in numbers if number]

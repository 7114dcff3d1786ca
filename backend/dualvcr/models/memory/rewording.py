"""What a loosely related task has in the place of a demonstration's words, and which element it then means."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import NamedTuple

from dualvcr_replay.dom.roles import role_of
from dualvcr_replay.locate.target import RequiredWords, Target
from dualvcr_replay.text.words import mentions, stem, words
from dualvcr_replay.workflow.substitution import Substitution
from dualvcr_replay.workflow.vocabulary import ordinal_position


@dataclass(frozen=True)
class Rewording:
    old_task: str
    new_task: str
    substitution: Substitution

    def __call__(self, text: str) -> str:
        return self.substitution(text)

    def target(self, recorded: Target) -> Target:
        """Return the target that is to the new task what the recorded one was to the old."""
        target = self.substitution.retarget(recorded, self.new_task)
        is_named = target.is_substituted or mentions(self.old_task, recorded.name)
        position = self._asked_position(recorded, is_open=len(recorded.group) > 1 and not is_named)
        return (
            target
            if position is None
            else replace(recorded, position=position, row_words=RequiredWords(), is_substituted=True)
        )

    def _asked_position(self, recorded: Target, *, is_open: bool) -> int | None:
        """Return the position that the new task names, if the old one named the element by its own.

        Unless the choice `is_open`, as among entries that the task has no words of, the task must name the element's
        role too: "the third checkbox".
        """
        pairs = zip(_ordinals(self.old_task), _ordinals(self.new_task), strict=False)
        asked = [
            (old, new)
            for old, new in pairs
            if recorded.group[old.position : old.position + 1 or None] == [recorded.element]
        ]
        role = stem(role_of(recorded.page.nodes[recorded.element]))
        of_its_role = [(old, new) for old, new in asked if role in old.next_words]
        return next((new.position for _, new in of_its_role or (asked if is_open else [])), None)


def spelling(text: str) -> str:
    """Return what tells two words of tasks apart. Their stems would not do: "Ann" and "Anne" have the same."""
    return text.removesuffix("s") if text.islower() else text.casefold()


class _Ordinal(NamedTuple):
    position: int
    next_words: tuple[str, ...]


def _ordinals(task: str) -> list[_Ordinal]:
    own = words(task)
    positions = ((index, ordinal_position(word)) for index, word in enumerate(own))
    return [
        _Ordinal(position, tuple(map(stem, own[index + 1 : index + 3])))
        for index, position in positions
        if position is not None
    ]

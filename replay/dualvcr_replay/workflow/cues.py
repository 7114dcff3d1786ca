"""The signs by which a task in other words says which input a value is for."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from dualvcr_replay.text.words import comparable
from dualvcr_replay.workflow import vocabulary
from dualvcr_replay.workflow.meanings import UNCOUNTED, VERB_MEANINGS, Unit, units_of
from dualvcr_replay.workflow.mentions import quotations
from dualvcr_replay.workflow.model import Input, Workflow
from dualvcr_replay.workflow.values import items_of

REACH = 3
"""How many words before a value can speak of it."""
CLEAR_LEAD = 1
"""The support by which one assignment of values must lead, for no other to be its rival."""


@dataclass(frozen=True)
class Cues:
    """What stands around an input in the template."""

    input: Input
    nouns: frozenset[str]
    preposition: str
    is_quoted: bool
    kind: str
    """The noun that touches the value in the template, as "user" does in "the user Ann"."""

    def knows(self, value: str) -> bool:
        """Tell whether the demonstration used this value for the input, or its page offered it."""
        return comparable(value) in map(comparable, (*self.input.options, *items_of(self.input.example)))

    def ends_before_last_word(self, text: str) -> bool:
        """Tell whether a text is a whole value and then a plain word, as in "nightly-backup runs"."""
        value, _, last = text.rpartition(" ")
        is_code = " " not in value + items_of(self.input.example)[0] and not value.isalpha()
        return bool(value) and last.isalpha() and last.islower() and (is_code or self.knows(value))

    def support(self, value: str, before: Sequence[Unit], after: Sequence[Unit], *, is_quoted: bool) -> float:
        """Weigh the signs that a value is this input's. The words before it come nearest first."""
        example, preposition = items_of(self.input.example)[0], first_preposition(before)
        nearest = next(
            (unit.meaning for unit in before if unit.meaning and unit.meaning not in UNCOUNTED - self.nouns), ""
        )
        return (
            3 * self.knows(value)
            + 2 * (self.is_quoted and is_quoted)
            + 3 * (self.input.type in ("number", "date") or ("@" in value and "@" in example))
            + 2 * (nearest in self.nouns)
            + 1.5 * any(unit.meaning in self.nouns for unit in after[:1])
            + 1.5 * (bool(preposition) and preposition == self.preposition)
            - 3 * ("@" in value and "@" not in example)
        )

    def is_announced_by(self, before: Sequence[Unit]) -> bool:
        """Tell whether the word before a value says that the input follows, as "called" or "the user" does."""
        return any(
            unit.meaning in self.nouns | {"name"} or unit.key in (self.preposition, *vocabulary.NAMING_WORDS)
            for unit in before[:1]
        )


def cues_of(workflow: Workflow) -> dict[str, Cues]:
    """Return the cues of each input that a task has to give, in the template's order."""
    template, cues = workflow.template, dict[str, Cues]()
    ends = [0, *(slot.end for slot in template.slots)]
    starts = [*(slot.start for slot in template.slots[1:]), len(template.task)]
    for slot, previous, following in zip(template.slots, ends, starts, strict=False):
        input_ = workflow.input(slot.input)
        earlier = reversed(units_of(template.task, previous, slot.start))
        before = [unit for unit in earlier if unit.key not in vocabulary.ARTICLES][:REACH]
        after = units_of(template.task, slot.end, following)[:1]
        beside = (*_content(before)[:1], *_content(after), *_content(units_of(input_.label)))
        nouns = frozenset(unit.meaning for unit in beside) - VERB_MEANINGS
        kind = next((unit.meaning for unit in (*before[:1], *after) if unit.meaning in nouns), "")
        is_quoted = (slot.start, slot.end) in quotations(template.task)
        if input_.type != "secret":
            cues.setdefault(slot.input, Cues(input_, nouns, first_preposition(before), is_quoted, kind))
    return cues


def first_preposition(units: Sequence[Unit]) -> str:
    """Return the first of these words that is a preposition, or ""."""
    return next((unit.key for unit in units if unit.key in vocabulary.PREPOSITIONS), "")


def _content(units: Sequence[Unit]) -> list[Unit]:
    return [unit for unit in units if unit.meaning and unit.key not in vocabulary.PREPOSITIONS]

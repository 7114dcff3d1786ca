"""Finding what a new task has where a demonstration's task has a slot.

A span of the new task is judged by the words on both sides of it, by its shape, and by how few of the pattern's fixed
words it swallows. So the values are found even if the task is worded a little differently, or in another order.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from dualvcr.models.memory.shape import Flags, Shape, after, before, shape_of, sums
from dualvcr.models.memory.slots import TaskPattern, keys_of, tokens_of
from dualvcr_replay.text.words import occurrences

_LEAST_SCORE = 1.4

_CONTEXT = (2.0, 1.0, 1.0)
"""For agreeing with the pattern in the nearest token on one side, in the next, and in the one after that."""
_ONLY_LEAD_IN = 2.0
_BOTH_SIDES = 1.5
_SAME_WORDS = 1.5
_WHOLE_QUOTATION = 1.0
_FIXED_WORD_INSIDE = -1.2
_ANOTHER_VALUES_LEAD_IN = -4.0
_CLAUSE_BREAK_INSIDE = -3.0
_PART_OF_A_QUOTATION = -4.0
_SIGN_AT_AN_END = -1.0
_CUTS_A_WORD = -3.0
_CUTS_A_NAME = -1.0
_NEW_WORD_LEFT_OUT = -0.4
_EACH_WORD_MORE_OR_LESS = -0.12
_SPACE_IN_AN_ADDRESS = -10.0
# By trait: the score if both the slot and the span have it, and if only one does.
_TRAITS = {"at_sign": (2.5, -5.0), "number": (1.0, -0.8), "capital": (0.6, -0.4)}

_CLAUSE_BREAKS = {",", ";", "and", "then"}
_EDGE, _FULL_STOP = "", "."

Grid = NDArray[np.float64]
"""A score for each span, by (first token, last token)."""


def fillings(pattern: TaskPattern, slots: Sequence[range], task: str) -> dict[range, range]:
    """Return for each of these runs of the pattern's tokens the task's tokens that take its place, if any do."""
    if not tokens_of(task) or not slots:
        return {}
    spans = _Spans(pattern, task)
    scores = {slot: spans.scores(slot) for slot in slots}
    found = {}
    while scores:
        # Values go first: a name that stands beside one could take it for a part of itself.
        slot = max(scores, key=lambda tokens: (tokens[0] in spans.in_values, scores[tokens].max()))
        grid = scores.pop(slot)
        first, last = divmod(int(grid.argmax()), len(grid))
        if grid[first, last] >= _LEAST_SCORE:
            found[slot] = range(first, last + 1)
            for others in scores.values():
                others[: last + 1, first:] = -np.inf
    return found


class _Spans:
    """Scores every span of a task as the filling of one pattern's slots."""

    def __init__(self, pattern: TaskPattern, task: str) -> None:
        self._pattern, self._shape, self._keys = pattern, shape_of(task), keys_of(task)
        self.in_values = {index for slot in pattern.slots.values() if slot.is_value for index in slot.tokens}
        fixed = {key for index, key in enumerate(pattern.keys) if index not in self.in_values and key[0].isalnum()}
        self._is_fixed = self._among(fixed) & ~self._shape.continues_word & ~after(self._shape.continues_word)
        is_new = self._shape.is_word & ~self._is_fixed
        is_new_name = is_new & self._shape.traits["capital"]
        opens = _NEW_WORD_LEFT_OUT * before(is_new) + _CUTS_A_NAME * (before(is_new_name) & is_new_name)
        closes = _NEW_WORD_LEFT_OUT * after(is_new) + _CUTS_A_NAME * (after(is_new_name) & is_new_name)
        self._whatever_the_slot = _wholeness(self._shape) + opens[:, None] + closes

    def scores(self, slot: range) -> Grid:
        own = self._pattern.keys[slot.start : slot.stop]
        left = self._context(range(slot.start - 1, -2, -1), -1)[:, None]
        right = self._context(range(slot.stop, len(self._pattern.keys) + 1), 1)
        is_enclosed = (left >= _CONTEXT[0] / 2) & (right >= _CONTEXT[0] / 2)
        scores: Grid = (
            self._whatever_the_slot + left + right + _BOTH_SIDES * is_enclosed + self._similarity_in_shape(slot)
        )

        is_date = any(other.format_ and other.tokens[0] in slot for other in self._pattern.slots.values())
        inside = _FIXED_WORD_INSIDE * sums(self._is_fixed & ~self._among(own))
        inside += _CLAUSE_BREAK_INSIDE * (sums(self._among(_CLAUSE_BREAKS - {*own, "," * is_date})) > 0)
        is_lead_in = self._among(self._lead_ins(slot))
        inside += _ANOTHER_VALUES_LEAD_IN * sums(is_lead_in)
        scores += _ANOTHER_VALUES_LEAD_IN * (before(is_lead_in) & (left[:, 0] < _CONTEXT[0]))[:, None]
        scores += inside * ~self._shape.is_quotation
        for same in occurrences(self._keys, own):
            # A task's first words are its verb, and what comes after them is no part of it.
            scores[same[0], same[-1]] += _SAME_WORDS * (1 if slot.start or slot[0] in self.in_values else 4)
        return scores

    def _lead_ins(self, slot: range) -> set[str]:
        """Return the words that announce the pattern's other values, as "from" does in a task that also has "to"."""
        keys, others = self._pattern.keys, (other for other in self._pattern.slots.values() if other.is_value)
        lead_ins = {keys[other.tokens[0] - 1] for other in others if other.tokens[0] not in (0, *slot)}
        return {key for key in lead_ins if key[0].isalnum() and self._keys.count(key) <= keys.count(key)}

    def _similarity_in_shape(self, slot: range) -> Grid:
        old, new = shape_of(self._pattern.task), self._shape
        more_words = new.words - old.words[slot[0], slot[-1]]
        scores: Grid = _EACH_WORD_MORE_OR_LESS * np.minimum(np.abs(more_words), 6)
        for name, (both, one) in _TRAITS.items():
            has = sums(new.traits[name]) > 0
            scores += np.where(has, both, one) if old.traits[name][slot].any() else one * has
        is_address = old.traits["at_sign"][slot].any() and old.words[slot[0], slot[-1]] == 1
        scores += _SPACE_IN_AN_ADDRESS * is_address * (more_words > 0)
        return scores

    def _context(self, indices: range, direction: int) -> NDArray[np.float64]:
        """Score for each token how well those beyond it agree with these tokens of the pattern."""
        keys, margin, size = self._pattern.keys, len(_CONTEXT), len(self._keys)
        padded = np.array([*[" "] * (margin - 1), _EDGE, *self._keys, _EDGE, *[" "] * (margin - 1)])
        scores, trust = np.zeros(size), np.ones(size)
        for distance, (weight, index) in enumerate(zip(_CONTEXT, indices, strict=False), start=1):
            if index in self.in_values:
                break
            key = keys[index] if 0 <= index < len(keys) else _EDGE
            beyond = padded[margin + direction * distance :][:size]
            if key in (_EDGE, _FULL_STOP):  # An end says less about a value than a word does.
                agrees, weight = (beyond == _EDGE) | (beyond == _FULL_STOP), 0.6 * weight
            else:
                agrees = beyond == key
            if distance == 1 and key != _EDGE:  # One word may come between, as in "mail is ann@example.org".
                scores += weight / 3 * (padded[margin + 2 * direction :][:size] == key) * ~agrees
            is_lead_in = (
                direction < 0 and distance == 1 and key.isalnum() and keys.count(key) == self._keys.count(key) == 1
            )
            scores += (weight + _ONLY_LEAD_IN * is_lead_in) * trust * agrees
            trust = np.where(agrees, trust, trust / 2)
        return scores

    def _among(self, keys: Iterable[str]) -> Flags:
        wanted = set(keys)
        return np.array([key in wanted for key in self._keys])


def _wholeness(shape: Shape) -> Grid:
    """Score how well each span stands by itself."""
    signs = ~shape.is_word[:, None] * 1.0 + ~shape.is_word
    cuts = shape.continues_word[:, None] * 1.0 + after(shape.continues_word)
    unquoted = _SIGN_AT_AN_END * signs + _CUTS_A_WORD * cuts + _PART_OF_A_QUOTATION * (sums(shape.is_quote) > 0)
    scores: Grid = np.where(shape.is_quotation, _WHOLE_QUOTATION, unquoted)
    scores[np.tril_indices(len(scores), -1)] = -np.inf
    return scores

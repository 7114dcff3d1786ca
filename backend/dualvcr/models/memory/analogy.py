"""A demonstration as it might have gone for a loosely related task, and how alike the two tasks are."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from itertools import chain

from dualvcr.models.memory.demonstrations import Demonstration
from dualvcr.models.memory.filling import fillings
from dualvcr.models.memory.rewording import Rewording, spelling
from dualvcr.models.memory.routes import PlannedStep, Route
from dualvcr.models.memory.shape import shape_of
from dualvcr.models.memory.slots import Slot, keys_of, text_of, tokens_of
from dualvcr.models.page.passwords import passwords_in
from dualvcr_replay.episode.history import PastAction
from dualvcr_replay.episode.operations import DONE
from dualvcr_replay.redaction.task_secrets import secret_for, secrets_in
from dualvcr_replay.sample.model import MASK
from dualvcr_replay.text.values import in_case_of, written_as
from dualvcr_replay.text.words import occurrences
from dualvcr_replay.workflow.substitution import Substitution, Swap

# How much of a word's weight counts against the similarity of two tasks, by what became of the word.
_OTHER_NAME = 0.25
_REPLACED = 0.4
_LONGEST_REPLACEMENT = 5

_LIST_SEPARATORS = {",", "and", "&", ";"}
_LIST_SEPARATOR = re.compile(r"\s*[,;]\s*(?:and\s+)?|\s+(?:and|&)\s+")


class Analogy:
    def __init__(self, demonstration: Demonstration, task: str) -> None:
        self.demonstration = demonstration
        self._pattern, self._task = demonstration.pattern, task
        self._lists = self._ticked_lists()
        self._filled = self._fillings()
        self._blocks = self._replaced_blocks()
        self.rewording = Rewording(self._pattern.task, task, Substitution(self._swaps()))
        self.route = Route(demonstration, list(self._steps()), self.rewording)

    def similarity(self, idf: Callable[[str], float]) -> float:
        """Return 1 for the same words around other values, and 0 for no word in common."""
        tasks = self._pattern.keys, keys_of(self._task)
        shares: list[dict[int, float]] = [{}, {}]
        for pair in (*self._filled.items(), *self._blocks):
            share = self._share_that_counts(*pair)
            for side, tokens in zip(shares, pair, strict=True) if share < 1 else ():
                side.update(dict.fromkeys(tokens, share / len(tokens)))
        shared = differing = 0.0
        for keys, others, side in zip(tasks, tasks[::-1], shares, strict=True):
            for index, key in enumerate(keys):
                weight = idf(key) * key[0].isalnum()
                if key not in others:
                    differing += weight * side.get(index, 1)
                elif side.get(index, 1):
                    shared += weight
        return shared / (shared + differing or 1)

    def _share_that_counts(self, old: range, new: range) -> float:
        """Return how much it counts against the tasks' similarity that these words have taken the place of those."""
        pattern = self._pattern
        if old in self._lists or any(slot.is_value and slot.tokens == old for slot in pattern.slots.values()):
            return 0
        # The first word mostly says what is to be done, so no other can stand for it.
        if not old.start or (old not in self._filled and max(len(old), len(new)) > _LONGEST_REPLACEMENT):
            return 1
        names = (keys_of(step.action.name) for step in self.demonstration.outline.steps)
        is_in_a_name = any(any(occurrences(name, pattern.keys[old.start : old.stop])) for name in names)
        return _OTHER_NAME if is_in_a_name else _REPLACED

    def _ticked_lists(self) -> dict[range, list[int]]:
        """Find the lists in the task whose items were ticked one by one, with the indices of those steps."""
        actions, slots = [step.action for step in self.demonstration.outline.steps], self._pattern.slots
        ticks = [index for index, slot in slots.items() if actions[index].role == "checkbox" and not slot.is_value]
        runs = _runs(
            sorted({slots[index].tokens for index in ticks}, key=min),
            lambda index: self._pattern.keys[index] in _LIST_SEPARATORS,
        )
        return {_whole(run): sorted(index for index in ticks if slots[index].tokens in run) for run in runs}

    def _fillings(self) -> dict[range, range]:
        """Find the new words for each slot. Adjacent values, such as two names, are found together and then divided."""
        pattern = self._pattern
        values = sorted({slot.tokens for slot in pattern.slots.values() if slot.is_value}, key=min)
        runs = {_whole(run): run for run in _runs(values)}
        listed = set(chain.from_iterable(self._lists))
        names = sorted(
            {slot.tokens for slot in pattern.slots.values() if slot.tokens[0] not in listed} - set(values), key=min
        )
        found = fillings(pattern, [*runs, *self._lists, *names], self._task)
        return {
            part: filling
            for whole, tokens in found.items()
            for part, filling in _divided(runs.get(whole, [whole]), tokens, pattern.task, self._task)
        }

    def _replaced_blocks(self) -> list[tuple[range, range]]:
        """Find the other words that the new task has replaced, such as the name of a row that was only read."""
        ours, theirs = (
            _phrases(self._pattern.task, list(self._filled)),
            _phrases(self._task, list(self._filled.values())),
        )
        changes = SequenceMatcher(None, list(ours.values()), list(theirs.values()), autojunk=False).get_opcodes()
        filled = list(self._filled), list(self._filled.values())
        blocks = [
            (_unfilled(list(ours)[start:end], filled[0]), _unfilled(list(theirs)[first:last], filled[1]))
            for kind, start, end, first, last in changes
            if kind == "replace"
        ]
        return [(old, new) for old, new in blocks if old and new]

    def _swaps(self) -> list[Swap]:
        """List the swaps: whole phrases, longest first, and then the single words in which they differ."""
        pairs = sorted((*self._filled.items(), *self._blocks), key=lambda pair: -len(pair[0]))
        ours, theirs = _spellings(self._pattern.task), _spellings(self._task)
        words = [
            (range(one, one + 1), range(other, other + 1))
            for old, new in pairs
            if len(old) == len(new) > 1
            for one, other in zip(old, new, strict=True)
            if ours[one] not in theirs
        ]
        return [Swap(self._pattern.text(old), text_of(self._task, new)) for old, new in (*pairs, *words)]

    def _steps(self) -> Iterator[PlannedStep]:
        outline, rewording = self.demonstration.outline, self.rewording
        lists = {
            index: tokens for tokens, indices in self._lists.items() for index in indices if tokens in self._filled
        }
        for index, action in enumerate(step.action for step in outline.steps):
            slot = self._pattern.slots.get(index)
            if slot and index in lists:
                yield from self._ticks(index, slot, lists[index]) if index == self._lists[lists[index]][0] else ()
            elif action.op == DONE:
                yield PlannedStep(index, replace(action, value=""), "", rewording, True)
                return
            elif (value := self._value(action, slot)) is not None:
                is_given = bool(slot and slot.is_value) or value != action.value
                yield PlannedStep(
                    index, replace(action, name=rewording(action.name), value=value), action.name, rewording, is_given
                )
        yield PlannedStep(len(outline.steps), PastAction("", "", DONE), "", rewording, True)

    def _ticks(self, index: int, slot: Slot, listed: range) -> Iterator[PlannedStep]:
        """Tick each item of the new list, whatever its length, as the old one's first was."""
        action = self.demonstration.outline.steps[index].action
        for item in filter(None, _LIST_SEPARATOR.split(text_of(self._task, self._filled[listed]))):
            rewording = replace(
                self.rewording, substitution=Substitution([Swap(self._pattern.text(slot.tokens), item)])
            )
            yield PlannedStep(index, replace(action, name=rewording(action.name)), "", rewording, False)

    def _value(self, action: PastAction, slot: Slot | None) -> str | None:
        """Return a step's new value, or None if the old task gave it and the new one gives none."""
        if MASK in action.value:
            passwords = (self._task[span] for span in passwords_in(self._task))
            return secret_for(secrets_in(self._task), action.name) or next(passwords, "")
        if slot is None or not slot.is_value:
            return self.rewording(action.value)
        if slot.tokens not in self._filled:
            return None
        said, new = self._pattern.text(slot.tokens), text_of(self._task, self._filled[slot.tokens])
        if slot.format_:
            return written_as(slot.format_, new)
        return in_case_of(action.value, said[: slot.letters], new[: slot.letters])


def _spellings(task: str) -> list[str]:
    return [spelling(task[token.start : token.end]) for token in tokens_of(task)]


def _runs(slots: Sequence[range], is_separator: Callable[[int], bool] = lambda _: False) -> list[list[range]]:
    """Put the slots into groups that have nothing but separators between them."""
    runs: list[list[range]] = []
    for slot in slots:
        if runs and all(map(is_separator, range(runs[-1][-1].stop, slot.start))):
            runs[-1].append(slot)
        else:
            runs.append([slot])
    return runs


def _whole(run: Sequence[range]) -> range:
    return range(run[0].start, run[-1].stop)


def _phrases(task: str, filled: Sequence[range]) -> dict[range, str]:
    """Split the task into the pieces that are replaced whole, each with its key. A filled slot's is its number."""
    spellings = _spellings(task)
    bounds = {bound for tokens in filled for bound in (tokens.start, tokens.stop)}
    inside = set(chain.from_iterable(filled))
    starts = [
        index
        for index in range(len(spellings))
        if index in bounds or not (index in inside or shape_of(task).continues_phrase[index])
    ]
    pieces = map(range, starts, [*starts[1:], len(spellings)])
    return {
        phrase: f" {filled.index(phrase)}" if phrase in filled else " ".join(spellings[phrase.start : phrase.stop])
        for phrase in pieces
    }


def _unfilled(phrases: Sequence[range], filled: Sequence[range]) -> range:
    """Return the phrases that are no filled slots, if they stand in a row."""
    runs = _runs([phrase for phrase in phrases if phrase not in filled])
    return _whole(runs[0]) if len(runs) == 1 else range(0)


def _divided(parts: Sequence[range], tokens: range, old_task: str, task: str) -> Iterator[tuple[range, range]]:
    """Divide tokens among slots. Each but the last gets as many words as it had, and the last gets the rest."""
    starts = _word_starts(task, tokens)
    for later, part in zip(reversed(range(len(parts))), parts, strict=True):
        count = max(min(len(_word_starts(old_task, part)), len(starts) - later), 1) if later else len(starts)
        if starts:
            yield part, range(starts[0], starts[count] if count < len(starts) else tokens.stop)
        starts = starts[count:]


def _word_starts(task: str, tokens: range) -> list[int]:
    """Return those of the tokens that have a space before them."""
    found = tokens_of(task)
    return [index for index in tokens if index == tokens.start or found[index - 1].end < found[index].start]

"""A plan for another task of the same kind. Memory says which words take the place of which."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from dualvcr.browser.rerun.plan import Move, Plan
from dualvcr.models.memory.analogy import Analogy, PlannedStep
from dualvcr.models.memory.demonstrations import Demonstration
from dualvcr.models.memory.library import TaskIndex
from dualvcr.models.memory.rewording import Rewording, Swap, has_ordinal
from dualvcr.models.page.passwords import passwords_in
from dualvcr_replay.episode.operations import PRESS, SCROLL
from dualvcr_replay.episode.outline import Outline, outline_of
from dualvcr_replay.errors import UserError
from dualvcr_replay.locate.synonyms import has_words, is_destructive
from dualvcr_replay.locate.target import Description, Needs, is_entry
from dualvcr_replay.sample.model import MASK
from dualvcr_replay.text.words import comparable

_SAME_KIND = 0.65
_NEAREST = 16
_LIKE_A_VALUE = re.compile(r"[A-Z\d@]")


def nearest_of_its_kind(task: str, outlines: Iterable[Outline]) -> str:
    """The id of the episode whose task is most like this one. Of equal ones, the newest."""
    index = TaskIndex([[Demonstration(each, lambda _: None) for each in outlines]])
    near = list(index.nearest(task, lambda _: True))[:_NEAREST]
    likenesses = {each.outline.id: round(Analogy(each, task).likeness(index.rarity), 6) for each in near}
    if max(likenesses.values(), default=0) < _SAME_KIND:
        raise UserError("no episode is of the same kind as --task; word it like one of them, with other values")
    return max(likenesses, key=likenesses.__getitem__)


def for_task(plan: Plan, task: str) -> Plan:
    if task == plan.task:
        return plan
    outline = outline_of(plan.episode)
    nearest_of_its_kind(task, [outline])
    analogy, planned = Analogy(Demonstration(outline, lambda _: None), task), defaultdict(list)
    for each in analogy.steps:
        planned[each.index].append(each)
    moves = [new for index, move in enumerate(plan.moves) for new in _moves_for(move, planned[index])]
    notes = tuple(_unused(analogy, moves))
    return replace(plan, task=task, moves=moves, reword=analogy.rewording, notes=notes)


def _moves_for(move: Move, planned: Sequence[PlannedStep]) -> Iterator[Move]:
    """A list of things to tick may have become longer."""
    if not planned:
        yield replace(move, is_called_for=False)
    for each in planned:
        target, destination = (one and _retargeted(one, each.rewording) for one in (move.target, move.destination))
        yield replace(move, value=_value(move, each), target=target, destination=destination)


def _value(move: Move, planned: PlannedStep) -> str:
    """The task's password goes only into a password field."""
    if MASK not in move.value:
        return move.value if move.op in (PRESS, SCROLL) else planned.action.value
    is_password = move.target and move.target.page.nodes[move.target.element].attributes.get("type") == "password"
    return (is_password and planned.action.value) or move.value


def _retargeted(wanted: Description, rewording: Rewording) -> Description:
    """The element that is to the new task what the recorded one was to the old."""
    page, element = wanted.page, wanted.element
    is_listed = len(wanted.rows) > 1 or bool(wanted.row_needs)
    row_needs = _needs([page.texts[each] for each in wanted.row.texts] if is_listed else [], rewording)
    # A verb of the task may stand on every row's button, which is not meant to change with it.
    own_needs = _needs([] if row_needs and len(wanted.rows) > 1 else [wanted.name], rewording)
    is_named = bool(row_needs or own_needs) or has_words(rewording.old_task, wanted.name or "\0")
    place = rewording.asked_place(
        wanted.fellows.index(element), page.names.naming(element).role, is_open=len(wanted.fellows) > 1 and not is_named
    )
    if place is not None:
        return replace(wanted, place=place, row_needs=Needs(), is_retargeted=True)
    if not row_needs and not own_needs:
        return wanted
    inner = [page.texts[each] for each in page.texts_in(page.extent(element))]
    # The rest of an entry's row is the old entry's.
    kept = () if is_entry(page, element) else filter(rewording.keeps, wanted.row_needs.texts)
    return replace(
        wanted,
        name=rewording(wanted.name) if own_needs else wanted.name,
        row_needs=Needs() if own_needs else replace(row_needs, texts=(*row_needs.texts, *kept)),
        inner_needs=own_needs and (_needs(inner, rewording) or own_needs),
        is_retargeted=True,
    )


def _needs(texts: Sequence[str], rewording: Rewording) -> Needs:
    """The new words must stand there as the old ones did: as a whole text, or in one."""
    places: dict[Swap, list[str]] = defaultdict(list)
    for text in texts:
        for swap in rewording.changes_in(text):
            places[swap].append(text)
    whole = {(old, new) for (old, new), found in places.items() if comparable(old) in map(comparable, found)}
    in_words = {(old, new) for (old, new), found in places.items() if any(has_words(each, old) for each in found)}
    parts = (rewording(found[0]) for swap, found in places.items() if swap not in in_words)
    return Needs((*(new for _, new in sorted(whole)), *parts), tuple(new for _, new in sorted(in_words - whole)))


def _unused(analogy: Analogy, moves: Sequence[Move]) -> Iterator[str]:
    """A new value that no step takes up means that the old task would be done again. The first word is no value."""
    rewording = analogy.rewording
    targets = [each for move in moves if move.is_called_for for each in (move.target, move.destination) if each]
    used = [
        *analogy.entered_words(),
        *(move.step.action.value for move in moves if move.value != move.step.action.value),
    ]
    for each in (each for each in targets if each.is_retargeted):
        used += [each.page.name(each.element), *(each.page.texts[text] for text in each.row.texts)]
    taken_up = [old for text in used for old, _ in rewording.changes_in(text)]
    passwords = [rewording.new_task[span] for span in passwords_in(rewording.new_task)]
    has_place = any(each.place is not None for each in targets)
    for old, new in rewording.changes_in(rewording.old_task):
        is_used = any(has_words(old, each) for each in taken_up) or new in passwords or (has_place and has_ordinal(old))
        if is_used or rewording.old_task.startswith(old):
            continue
        if _LIKE_A_VALUE.search(new) or any(is_destructive(each.name) for each in targets):
            raise UserError(f'--task has "{new}" in place of "{old}", but no step of the episode depends on that')
        yield f'No step depends on "{old}", for which the task has "{new}".'

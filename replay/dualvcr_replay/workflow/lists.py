"""Folding the steps for the items of a list into a loop, so that a run's list may have any length.

The steps after the first item's, up to the second item's, are repeated for each further item. That takes in whatever
stands between two items, such as pressing Add.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from dualvcr_replay.locate.target import Target
from dualvcr_replay.text.words import tokenize
from dualvcr_replay.workflow.inputs import InputFinder
from dualvcr_replay.workflow.model import Input, Item, Slot, Use, ValueSource, WorkflowStep
from dualvcr_replay.workflow.vocabulary import LIST_SEPARATORS
from dualvcr_replay.workflow.writes import field_key


def fold_lists(found: InputFinder) -> None:
    """Make one input of each run of inputs that the task lists and that the steps treat alike."""
    for slots in _listed_slots(found):
        names = [slot.input for slot in slots]
        firsts = [next((i for i, step in enumerate(found.steps) if name in _inputs_of(step)), -1) for name in names]
        is_one_value = {use.input for use in found.steps[firsts[0]].value.uses}.issuperset(names)
        if is_one_value or _are_alike(found.steps, firsts):
            _fold(found, slots, firsts)


def _listed_slots(found: InputFinder) -> list[list[Slot]]:
    runs: list[list[Slot]] = []
    for slot in (slot for slot in found.slots if found.inputs[slot.input].type in ("text", "number", "choice")):
        between = [token.key for token in tokenize(found.task[runs[-1][-1].end : slot.start])] if runs else []
        separators = [key for key in between if key != '"']
        if separators and LIST_SEPARATORS.issuperset(separators):
            runs[-1].append(slot)
        else:
            runs.append([slot])
    return [run for run in runs if len({slot.input for slot in run}) == len(run) > 1]


def _inputs_of(step: WorkflowStep) -> set[str]:
    return {use.input for use in (*step.value.uses, *step.identified_by)}


def _are_alike(steps: Sequence[WorkflowStep], firsts: Sequence[int]) -> bool:
    """Tell whether each item begins with the same kind of step, and takes the same operations."""

    def kind(step: WorkflowStep) -> object:
        target = step.target
        field = _field_names(target) if target and step.value.uses else None
        return step.op, target and target.page.path(target.element), field

    bounds = sorted(firsts)
    units = {
        tuple(step.op for step in steps[start + 1 : end + 1] if step.op != "SCROLL") for start, end in pairwise(bounds)
    }
    return (
        len(set(bounds)) == len(bounds)
        and bounds[0] >= 0
        and len(units) == len({kind(steps[first]) for first in bounds}) == 1
    )


def _field_names(target: Target) -> tuple[str, str]:
    """Return a field's label and, if it has none, its `name` attribute without the number of its row."""
    return target.name, "" if target.name else field_key(target.page.nodes[target.element].attributes.get("name", ""))


def _fold(found: InputFinder, slots: Sequence[Slot], firsts: Sequence[int]) -> None:
    items = [found.inputs.pop(slot.input) for slot in slots]
    name = items[0].name if items[0].name.removesuffix("_2") in found.inputs else items[0].name.removesuffix("_2")
    in_step_order = [item.name for _, item in sorted(zip(firsts, items, strict=True), key=lambda pair: pair[0])]
    options = tuple(dict.fromkeys(option for item in items for option in item.options))
    found.inputs[name] = Input(name, "list", tuple(str(item.example) for item in items), items[0].label, options)
    # The marks of quoted items belong to the list.
    is_quoted = tokenize(found.task[slots[0].end : slots[1].start])[0].key == '"'
    whole = Slot(name, slots[0].start - is_quoted, slots[-1].end + is_quoted)
    found.slots = sorted(
        [whole, *(slot for slot in found.slots if slot.input not in in_step_order)], key=lambda slot: slot.start
    )

    bounds, steps = sorted(firsts), found.steps
    outside: dict[str, Item] = {in_step_order[0]: "first", in_step_order[-1]: "last"}
    inside: dict[str, Item] = {in_step_order[0]: "previous", in_step_order[1]: "current"}
    found.steps = [
        *(_with_items(step, name, in_step_order, outside) for step in steps[: bounds[0] + 1]),
        *(
            replace(_with_items(step, name, in_step_order, inside), repeats_for=name)
            for step in steps[bounds[0] + 1 : bounds[1] + 1]
        ),
        *(_with_items(step, name, in_step_order, outside) for step in steps[bounds[-1] + 1 :]),
    ]


def _with_items(step: WorkflowStep, name: str, members: Sequence[str], items: dict[str, Item]) -> WorkflowStep:
    """Turn a step's uses of the single items into uses of the list."""

    def folded(uses: Iterable[Use]) -> Iterator[tuple[Use, Use]]:
        uses = list(uses)
        has_all = (
            not step.repeats_for and set(members) <= {use.input for use in uses} and "current" not in items.values()
        )
        for use in uses:
            if use.input not in members:
                yield use, use
            elif item := "all" if has_all else items.get(use.input):
                yield use, Use(name, use.example, item)

    values = [new for _, new in folded(step.value.uses)]
    whole_list = [use for use in values if use.item == "all"]
    writes = (
        replace(write, carried={new: write.carried[old] for old, new in folded(write.carried)}) for write in step.writes
    )
    return replace(
        step,
        value=ValueSource(tuple(whole_list[:1]), is_whole=True, separator=step.value.separator)
        if whole_list
        else replace(step.value, uses=tuple(values)),
        identified_by=tuple(new for _, new in folded(step.identified_by)),
        writes=tuple(writes),
    )

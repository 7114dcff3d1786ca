"""Binding a task to a workflow: every word is placed, or the task is refused before the first step."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from difflib import SequenceMatcher

from dualvcr_replay.errors import UserError
from dualvcr_replay.redaction.task_secrets import redact_task
from dualvcr_replay.text.words import words
from dualvcr_replay.workflow.meanings import fixed_units
from dualvcr_replay.workflow.model import Value, Workflow
from dualvcr_replay.workflow.readings import Binding, Reader
from dualvcr_replay.workflow.rewording import reworded_reading
from dualvcr_replay.workflow.values import type_problem

_KNOWN_TASKS_SHOWN = 3


class UnboundTaskError(UserError):
    """A task is not one that a workflow does."""


def bind(workflow: Workflow, task: str) -> Binding:
    """Read a task as a run of this workflow. The result has doubts if a person should confirm it."""
    task = redact_task(task)
    if task == workflow.template.task:
        return Binding(workflow, workflow.examples)
    reader = Reader(workflow, task)
    literal = reader.literal_reading()
    if literal and not literal.doubts:
        return literal
    reworded, problem = reworded_reading(reader)
    if found := min(filter(None, (literal, reworded)), key=lambda binding: bool(binding.doubts), default=None):
        return found
    raise UnboundTaskError(f'{problem} in "{workflow.template}"')


def bind_any(workflows: Sequence[Workflow], task: str) -> Binding:
    """Bind a task to the workflow that fits it best. Of equal ones, the last is taken."""
    bindings = []
    for workflow in reversed(workflows):
        with suppress(UnboundTaskError):
            bindings.append(bind(workflow, task))
    if bindings:
        best = min(bindings, key=lambda found: (bool(found.doubts), found.is_reworded, -_fixed_length(found.workflow)))
        rivals = (other.workflow for other in bindings if best.is_reworded and not other.doubts)
        rival = next((workflow for workflow in rivals if _meanings(workflow) != _meanings(best.workflow)), None)
        return replace(best, doubts=(*best.doubts, f'it also fits "{rival.template}"')) if rival else best
    if not workflows:
        raise UnboundTaskError("no episode is of the same kind as this task; record one, or check --db")
    by_template = {str(workflow.template): workflow for workflow in workflows}
    nearest = sorted(by_template, key=lambda text: -SequenceMatcher(None, words(text), words(task)).ratio())
    _, problem = reworded_reading(Reader(by_template[nearest[0]], redact_task(task)))
    known = "; ".join(f'"{template}"' for template in nearest[:_KNOWN_TASKS_SHOWN])
    raise UnboundTaskError(
        f"no episode is of the same kind as this task: {problem} in the nearest. Known tasks: {known}"
    )


def bind_inputs(workflow: Workflow, given: Iterable[tuple[str, str]]) -> Binding:
    """Bind values by their inputs' names. A list's name comes once an item. Other inputs keep their examples."""
    values: dict[str, list[str]] = {}
    for name, value in given:
        if name not in workflow.examples:
            raise UserError(f'there is no input "{name}"; the inputs are: {", ".join(workflow.examples) or "none"}')
        if problem := type_problem(workflow.input(name), value):
            raise UserError(f'"{value}" cannot be the input {name}: {problem}')
        if name in values and workflow.input(name).type != "list":
            raise UserError(f"the input {name} is given twice, but is no list")
        values.setdefault(name, []).append(value)
    inputs: Mapping[str, Value] = {
        name: tuple(items) if workflow.input(name).type == "list" else items[0] for name, items in values.items()
    }
    return Binding(workflow, {**workflow.examples, **inputs})


def _fixed_length(workflow: Workflow) -> int:
    return len(workflow.template.task) - sum(slot.end - slot.start for slot in workflow.template.slots)


def _meanings(workflow: Workflow) -> set[str]:
    return {unit.meaning for unit in fixed_units(workflow.template)} - {""}

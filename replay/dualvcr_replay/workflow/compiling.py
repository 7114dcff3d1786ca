"""Compiling an episode into its workflow. Nothing of the result is stored, so old episodes gain from new code."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace

from dualvcr_replay.dom.index import PageIndex
from dualvcr_replay.episode.capture import BrowserCapture
from dualvcr_replay.episode.episode import Episode, Step
from dualvcr_replay.episode.operations import OPERATIONS, TYPE, needs_element
from dualvcr_replay.errors import UserError
from dualvcr_replay.locate.target import RequiredWords, describe
from dualvcr_replay.text.words import has_phrase
from dualvcr_replay.workflow.calendars import fold_calendars
from dualvcr_replay.workflow.corrections import Corrections
from dualvcr_replay.workflow.created import link_created_records
from dualvcr_replay.workflow.inputs import InputFinder
from dualvcr_replay.workflow.lists import fold_lists
from dualvcr_replay.workflow.model import Template, Use, ValueSource, Workflow, WorkflowStep
from dualvcr_replay.workflow.named_outputs import with_named_outputs
from dualvcr_replay.workflow.outputs import find_answer
from dualvcr_replay.workflow.overlays import closes_an_overlay
from dualvcr_replay.workflow.paging import fold_paging
from dualvcr_replay.workflow.row_data import without_row_data
from dualvcr_replay.workflow.sign_in import find_sign_in
from dualvcr_replay.workflow.states import intended_state
from dualvcr_replay.workflow.writes import attach_writes


def compile_workflow(episode: Episode, corrections: Corrections | None = None) -> Workflow:
    """Compile an episode, by default with its stored corrections. Raise UserError if it cannot be performed."""
    corrections, task = corrections or Corrections.of(episode), episode.task
    episode = replace(episode, steps=list(episode.steps))
    steps = [_with_targets(step, number, task) for number, step in enumerate(episode.steps, start=1)]
    if not steps:
        raise UserError("it has no steps")
    steps = [
        replace(
            step,
            state=intended_state(step, following.page if following else None),
            is_optional=corrections.optional.get(step.recorded.id, True) and closes_an_overlay(steps, index, task),
        )
        for index, (step, following) in enumerate(zip(steps, [*steps[1:], None], strict=True))
    ]
    found = InputFinder(task, fold_paging(fold_calendars(attach_writes(steps))))
    found.find(corrections.inputs)
    found.steps = [
        replace(step, is_optional=corrections.optional.get(step.recorded.id, step.is_optional))
        for step in link_created_records(attach_writes(found.steps), task)
    ]
    found.steps = without_row_data(found.steps, task, found.slots)
    fold_lists(found)
    workflow = _corrected(episode, found, corrections)
    workflow = replace(workflow, sign_in_length=len(sign_in.steps) if (sign_in := find_sign_in(workflow)) else 0)
    answer = find_answer(
        workflow.steps, task, [value for value in workflow.examples.values() if isinstance(value, str)]
    )
    workflow = replace(workflow, outputs=(answer,) if answer and corrections.reads_answer else ())
    return with_named_outputs(workflow, corrections.outputs)


def _with_targets(step: Step, number: int, task: str) -> WorkflowStep:
    action = step.action
    if step.has_page and not isinstance(step.capture, BrowserCapture):
        raise UserError("its pages were not captured by dualvcr, and lack what it takes to find an element again")
    page = PageIndex(step.capture.snapshot) if isinstance(step.capture, BrowserCapture) else None
    lacks_element = needs_element(action.op) and action.element is None and not step.is_on_background
    if action.op not in OPERATIONS or lacks_element:
        raise UserError(f"step {number}, {action.op}, was recorded without its element; delete it in review")
    elements = action.element, action.destination
    target, destination = (
        describe(page, int(element), task) if page and element is not None else None for element in elements
    )
    if target and action.op == TYPE and not target.has_duplicates and has_phrase(str(target.row_words), action.value):
        # Beside a search field stand its suggestions, which do not say what field it is.
        target = replace(target, row_words=RequiredWords())
    return WorkflowStep(number, step, page, target, destination)


def _corrected(episode: Episode, found: InputFinder, corrections: Corrections) -> Workflow:
    """Build the workflow with its inputs renamed, and without those that are to be constants."""
    order = {slot.input: slot.start for slot in reversed(found.slots)}
    kept = [
        input_
        for input_ in found.inputs.values()
        if input_.name not in corrections.constants or input_.type in ("secret", "list")
    ]
    kept.sort(key=lambda input_: order.get(input_.name, len(found.task)))
    names = {input_.name: corrections.names.get(input_.name, input_.name) for input_ in kept}
    if len(set(names.values())) < len(names):
        raise UserError("two of its inputs have the same name; rename one in review")
    return Workflow(
        episode,
        Template(
            found.task, tuple(slot._replace(input=names[slot.input]) for slot in found.slots if slot.input in names)
        ),
        tuple(replace(input_, name=names[input_.name]) for input_ in kept),
        tuple(_renamed(step, names) for step in found.steps),
        outputs=(),
    )


def _renamed(step: WorkflowStep, names: dict[str, str]) -> WorkflowStep:
    def renamed(uses: Iterable[Use | None]) -> Sequence[Use]:
        return [use._replace(input=names[use.input]) for use in uses if use and use.input in names]

    values = tuple(renamed(step.value.uses))
    writes = (
        replace(write, carried={new: fields for use, fields in write.carried.items() for new in renamed([use])})
        for write in step.writes
    )
    return replace(
        step,
        value=replace(step.value, uses=values) if values else ValueSource(),
        identified_by=tuple(renamed(step.identified_by)),
        position=next(iter(renamed([step.position])), None),
        repeats_for=step.repeats_for and names[step.repeats_for],
        day=step.day and replace(step.day, use=next(iter(renamed([step.day.use])), None)),
        writes=tuple(writes),
    )

"""A session's workflow: reading it, and correcting it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping

from flask import Blueprint, render_template, request, url_for
from flask.typing import ResponseReturnValue
from pydantic import TypeAdapter, ValidationError

from dualvcr.server.web.context import backend, member, redirect_after_save
from dualvcr.server.web.outputs import removing_edit
from dualvcr_db.review.edits import CorrectWorkflow, Undo
from dualvcr_db.review.reviewing import ConflictError
from dualvcr_replay.episode.episode import Episode
from dualvcr_replay.errors import UserError
from dualvcr_replay.sample.model import MASK
from dualvcr_replay.workflow.compiling import compile_workflow
from dualvcr_replay.workflow.corrections import Corrections, InputName
from dualvcr_replay.workflow.describing import workflow_json
from dualvcr_replay.workflow.inputs import ENTERING_OPERATIONS
from dualvcr_replay.workflow.model import Workflow

pages = Blueprint("workflows", __name__, url_prefix="/sessions/<int(max=2147483647):number>/workflow")

_INPUT_NAME: TypeAdapter[str] = TypeAdapter(InputName)


@pages.get("")
def shown(number: int, error: str = "") -> str:
    """Render a session's workflow, with the form that corrects it."""
    visit = backend().store.review.visit(member(), number, 1)
    episode = backend().store.episode(visit.session.id)
    corrections = _stored_corrections(episode)
    workflow = unnamed = _before_renaming(episode, corrections)
    try:
        workflow = compile_workflow(episode)
    except UserError as problem:
        # A later edit or an imported file can spoil the corrections, and this page is where they are mended.
        error = error or f"The saved corrections cannot be applied: {problem}."
    return render_template(
        "workflow.html",
        visit=visit,
        workflow=workflow_json(workflow),
        inputs=unnamed.inputs,
        corrections=corrections,
        added_inputs=_added_inputs(unnamed, corrections),
        constant_steps=_constant_steps(unnamed),
        error=error,
    )


@pages.post("")
def corrected(number: int) -> ResponseReturnValue:
    """Save the form's corrections, or undo an edit. After a refusal the page comes back with what was typed."""
    store, form = backend().store, request.form
    episode = store.episode(store.review.visit(member(), number, 1).session.id)
    version = form.get("version", -1, int)
    try:
        if form.get("kind") == "undo":
            store.review.edit(member(), number, version, _submitted_undo(form))
        elif "remove output" in form:
            store.review.edit(member(), number, version, removing_edit(episode, form["remove output"]))
        elif (corrections := _submitted(episode, form)) != _readable_corrections(episode):
            store.review.edit(member(), number, version, CorrectWorkflow(corrections=corrections))
    except UserError as error:
        return shown(number, str(error)), 409 if isinstance(error, ConflictError) else 400
    return redirect_after_save(url_for(".shown", number=number))


def _readable_corrections(episode: Episode) -> Corrections | None:
    """Return an episode's corrections, or None if they are damaged."""
    try:
        return Corrections.of(episode)
    except UserError:
        return None


def _stored_corrections(episode: Episode) -> Corrections:
    """Return the corrections that the form starts from, which are none if the stored ones are damaged."""
    return _readable_corrections(episode) or Corrections()


def _before_renaming(episode: Episode, corrections: Corrections) -> Workflow:
    """Compile with only the corrections to steps, which gives every input under the name that corrections use."""
    try:
        return compile_workflow(episode, Corrections(inputs=corrections.inputs, optional=corrections.optional))
    except UserError as problem:
        raise UserError(f"This session has no workflow: {problem}.") from problem


def _added_inputs(workflow: Workflow, corrections: Corrections) -> dict[str, int]:
    """Return the inputs that a correction has made of a step's value, each with that step's number."""
    steps = (step for step in workflow.steps if step.recorded.id in corrections.inputs and step.value.is_whole)
    return {step.value.uses[0].input: step.number for step in steps}


def _constant_steps(workflow: Workflow) -> set[str]:
    """Return the ids of the steps that enter a value which is neither an input nor a secret."""
    entering = (step for step in workflow.steps if step.op in ENTERING_OPERATIONS and not step.value.is_whole)
    values = ((step.recorded.id, step.recorded.action.value) for step in entering)
    return {step_id for step_id, value in values if value.strip() and MASK not in value}


def _submitted_undo(form: Mapping[str, str]) -> Undo:
    """Parse the form of the edit log, or raise UserError."""
    try:
        return Undo.model_validate({"edit": form.get("edit")})
    except ValidationError as error:
        raise UserError("That edit cannot be undone.") from error


def _submitted(episode: Episode, form: Mapping[str, str]) -> Corrections:
    """Return the stored corrections with the form's changes. The form leaves out the fields that were not changed."""
    stored = _stored_corrections(episode)
    corrections = _submitted_steps(episode, stored, form)
    # Correcting a step can add or remove an input, and so renumber `email` and `email_2`.
    earlier = _names_by_identity(_before_renaming(episode, stored))
    names: list[str] = []
    for identity, compiled in _names_by_identity(_before_renaming(episode, corrections)).items():
        name, is_constant = compiled, False
        if shown_as := earlier.get(identity):
            name = form.get(f"name of {shown_as}", stored.names.get(shown_as, shown_as)).strip()
            is_constant = _is_chosen(form, f"use of {shown_as}", "Constant", default=shown_as in stored.constants)
        elif name in earlier.values():
            name = _unused_name(name, {*earlier.values(), *names})
        if name != compiled:
            corrections.names[compiled] = _checked_name(name)
        if is_constant:
            corrections.constants.append(compiled)
        else:
            names.append(name)
    if repeated := [name for name, count in Counter(map(str.casefold, names)).items() if count > 1]:
        raise UserError(f"Nothing was saved. Two inputs would be named “{repeated[0]}”; give one another name.")
    return corrections


def _submitted_steps(episode: Episode, stored: Corrections, form: Mapping[str, str]) -> Corrections:
    """Return which steps are optional and which give an input, keeping the corrections to deleted steps."""
    inputs, optional = set(stored.inputs), dict(stored.optional)
    for step in _before_renaming(episode, Corrections()).steps:
        step_id = step.recorded.id
        is_optional = _is_chosen(
            form, f"need of {step_id}", "Optional", default=optional.pop(step_id, step.is_optional)
        )
        if is_optional != step.is_optional:
            optional[step_id] = is_optional
        is_input = _is_chosen(form, f"value of {step_id}", "Input", default=step_id in inputs)
        inputs = inputs | {step_id} if is_input else inputs - {step_id}
    return stored.model_copy(update={"inputs": sorted(inputs), "optional": optional, "names": {}, "constants": []})


def _is_chosen(form: Mapping[str, str], field: str, option: str, *, default: bool) -> bool:
    """Tell whether a list of the form has this option chosen. Return `default` if the form left the list out."""
    return form[field] == option if field in form else default


def _names_by_identity(workflow: Workflow) -> dict[tuple[object, ...], str]:
    """Return the inputs' names by what outlasts a renumbering: the field, the example, and the place among equals."""
    counts: Counter[tuple[object, ...]] = Counter()
    names = {}
    for input_ in workflow.inputs:
        key: tuple[object, ...] = input_.label, input_.example
        counts[key] += 1
        names[*key, counts[key]] = input_.name
    return names


def _unused_name(name: str, taken: set[str]) -> str:
    """Return the name with the lowest number after it that is not taken."""
    return next(free for number in range(2, len(taken) + 3) if (free := f"{name}_{number}") not in taken)


def _checked_name(name: str) -> str:
    """Return an input's name, or raise UserError if it cannot be one."""
    try:
        return _INPUT_NAME.validate_python(name)
    except ValidationError as error:
        raise UserError(
            f"Nothing was saved. “{name[:60]}” cannot be an input's name: "
            "use up to 40 letters, digits and underscores, and do not begin with a digit."
        ) from error

"""A session's workflow: reading it, and correcting it."""

from __future__ import annotations

from flask import Blueprint, render_template, request, url_for
from flask.typing import ResponseReturnValue
from pydantic import ValidationError

from dualvcr.server.web.context import backend, member, redirect_after_save
from dualvcr_db.review.edits import CorrectWorkflow
from dualvcr_db.review.reviewing import ConflictError
from dualvcr_replay.errors import UserError
from dualvcr_replay.sample.model import MASK
from dualvcr_replay.workflow.compiling import compile_workflow
from dualvcr_replay.workflow.corrections import Corrections
from dualvcr_replay.workflow.describing import workflow_json
from dualvcr_replay.workflow.inputs import ENTERING_OPERATIONS
from dualvcr_replay.workflow.model import Workflow

pages = Blueprint("workflows", __name__, url_prefix="/sessions/<int(max=2147483647):number>/workflow")


@pages.get("")
def shown(number: int, error: str = "") -> str:
    """Render a session's workflow, with the form that corrects it."""
    visit = backend().store.review.visit(member(), number, 1)
    episode = backend().store.episode(visit.session.id)
    corrections = Corrections.of(episode)
    try:
        workflow = compile_workflow(episode)
    except UserError as problem:
        raise UserError(f"This session has no workflow: {problem}.") from problem
    uncorrected = compile_workflow(episode, Corrections(inputs=corrections.inputs))
    return render_template(
        "workflow.html",
        visit=visit,
        workflow=workflow_json(workflow),
        inputs=uncorrected.inputs,
        corrections=corrections,
        constant_steps=_constant_steps(uncorrected),
        error=error,
    )


@pages.post("")
def corrected(number: int) -> ResponseReturnValue:
    """Save the form's corrections. After a refusal the page comes back with what was typed."""
    store, form = backend().store, request.form
    episode = store.episode(store.review.visit(member(), number, 1).session.id)
    try:
        corrections = _submitted(compile_workflow(episode, Corrections(inputs=Corrections.of(episode).inputs)))
        compile_workflow(episode, corrections)
        store.review.edit(member(), number, form.get("version", -1, int), CorrectWorkflow(corrections=corrections))
    except UserError as error:
        return shown(number, f"Nothing was saved: {error}"), 409 if isinstance(error, ConflictError) else 400
    return redirect_after_save(url_for(".shown", number=number))


def _constant_steps(workflow: Workflow) -> set[str]:
    """Return the ids of the steps that enter a value which is neither an input nor a secret."""
    entering = (step for step in workflow.steps if step.op in ENTERING_OPERATIONS and not step.value.is_whole)
    return {step.recorded.id for step in entering if step.recorded.action.value.replace(MASK, "").strip()}


def _submitted(uncorrected: Workflow) -> Corrections:
    """Read the form as its differences from the workflow that compiling gives."""
    form, optional = request.form, request.form.getlist("optional")
    names = {input_.name: form.get(f"name of {input_.name}", input_.name).strip() for input_ in uncorrected.inputs}
    try:
        return Corrections(
            names={old: new for old, new in names.items() if new != old},
            constants=form.getlist("constant"),
            inputs=form.getlist("input"),
            optional={
                step.recorded.id: not step.is_optional
                for step in uncorrected.steps
                if step.is_optional != (step.recorded.id in optional)
            },
        )
    except ValidationError as error:
        raise UserError("an input's name has up to 40 letters, digits and underscores, and no digit first") from error

"""Turning the forms that name and remove a workflow's outputs into edits."""

from __future__ import annotations

from collections.abc import Mapping

from pydantic import ValidationError

from dualvcr_db.review.edits import CorrectWorkflow
from dualvcr_replay.episode.episode import Episode
from dualvcr_replay.errors import UserError
from dualvcr_replay.workflow.compiling import compile_workflow
from dualvcr_replay.workflow.corrections import Corrections, NamedOutput, PointedOutput
from dualvcr_replay.workflow.named_outputs import page_of, pointed_output


def naming_edit(episode: Episode, form: Mapping[str, str]) -> CorrectWorkflow:
    """Return the edit that names the form's element as an output. Raise UserError if nothing can be read there."""
    if not form.get("element", "").isdecimal():
        raise UserError("Nothing was saved. Click the value, or a part of the list or table, first.")
    try:
        pointed = PointedOutput.model_validate(
            {"name": form.get("output", "").strip(), "kind": form.get("read as"), "node": form["element"]}
        )
    except ValidationError as error:
        raise UserError(
            "Nothing was saved. An output's name has up to 40 letters, digits and underscores, and no digit first."
        ) from error
    step = next((step for step in episode.steps if step.id == form.get("step")), None)
    if not step or not (page := page_of(step)):
        raise UserError("Nothing was saved. This step is deleted, or its page was not captured by dualvcr.")
    corrections = Corrections.of(episode).with_output(NamedOutput(step=step.id, **pointed.model_dump()))
    try:
        pointed_output(pointed.name, pointed.kind, page, pointed.node)
        if not any(output.name == pointed.name for output in compile_workflow(episode, corrections).outputs):
            raise UserError("no step of the workflow sees this page")
    except UserError as error:
        raise UserError(f"Nothing was saved: {error}.") from error
    return CorrectWorkflow(corrections=corrections)


def removing_edit(episode: Episode, name: str) -> CorrectWorkflow:
    """Return the edit that removes the output of this name."""
    return CorrectWorkflow(corrections=Corrections.of(episode).without_output(name))

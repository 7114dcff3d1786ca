"""Uploading a task list, with a preview in which its encoding, sheet and columns are settled."""

from __future__ import annotations

import base64
from typing import BinaryIO, NamedTuple, cast

from flask import Blueprint, abort, render_template, request
from flask.typing import ResponseReturnValue

from dualvcr.server.web import tasks
from dualvcr.server.web.context import backend, require_reviewer
from dualvcr_db.team.listed_secrets import Wording
from dualvcr_replay.errors import UserError
from dualvcr_replay.formats.task_lists.columns import FIELDS, likely_columns
from dualvcr_replay.formats.task_lists.files import AmbiguousFileError, read_content, read_sheet
from dualvcr_replay.formats.task_lists.sheet import Sheet
from dualvcr_replay.formats.task_lists.tasks import ListedTask, tasks_of

pages = Blueprint("task_upload", __name__, url_prefix="/team/tasks")
pages.before_request(require_reviewer)

_PREVIEWED_TASKS = 8

Columns = dict[str, int | None]
"""The column of each field that has one. It is None where the user has yet to choose."""


class _Upload(NamedTuple):
    name: str
    content: bytes


@pages.post("")
def upload() -> ResponseReturnValue:
    """Show a preview. A request that asks for none adds the file at once, if that leaves no doubt."""
    file = request.files["file"]
    name = file.filename or "the file"
    try:
        return _answer(_Upload(name, read_content(cast("BinaryIO", file.stream))), adds="preview" not in request.form)
    except UserError as error:
        return tasks.listed(error=f"{name}: {error}"), 400


@pages.post("/confirm")
def confirm() -> ResponseReturnValue:
    """Add or preview the file with the choices of the preview's form.

    The file comes back with it, so that the server keeps nothing in between.
    """
    try:
        file = _Upload(request.form["name"], base64.b64decode(request.form["content"]))
    except ValueError:
        abort(400, "That preview is damaged. Upload the file again.")
    try:
        return _answer(file, adds="add" in request.form)
    except UserError as error:
        return tasks.listed(error=f"{file.name}: {error}"), 400


def _answer(file: _Upload, *, adds: bool) -> ResponseReturnValue:
    """Add the file's tasks if that is asked for and nothing is in doubt, and otherwise show the preview."""
    shown: dict[str, object] = {"name": file.name, "content": base64.b64encode(file.content).decode()}
    try:
        sheet = read_sheet(file.content, file.name)
    except AmbiguousFileError as doubt:
        chosen = request.form.get(doubt.option, "")
        shown |= {"doubt": doubt, "chosen": chosen}
        try:
            sheet = read_sheet(file.content, file.name, likeness=None, **{doubt.option: chosen})
        except AmbiguousFileError as error:
            problem = f"{error.cause[0].upper()}{error.cause[1:]}. Choose the {error.option}."
            return render_template("task_preview.html", problem=problem, **shown), 400 if adds else 200
    columns = _columns(sheet, is_chosen=request.form.get("columns_for") == shown.get("chosen", ""))
    listed, problem = _tasks_or_problem(sheet, columns)
    if adds and not problem:
        added = backend().store.assignments.add(listed, people=2 if request.form.get("twice") else 1)
        rest = " The rest were listed already." * (added < len(listed))
        return tasks.listed(notice=f"Added {added:,} of the file's {len(listed):,} tasks.{rest}")
    previewed = [
        task.model_copy(update=Wording(task.task, task.url).masked()._asdict()) for task in listed[:_PREVIEWED_TASKS]
    ]
    shown |= {"headings": sheet.headings, "columns": columns, "tasks": previewed, "total": len(listed)}
    return render_template("task_preview.html", fields=FIELDS, problem=problem, **shown), 400 if adds else 200


def _columns(sheet: Sheet, *, is_chosen: bool) -> Columns:
    """Return the form's columns if they were chosen for this very sheet, and otherwise the likely ones."""
    if is_chosen:
        indices = {str(index): index for index in range(len(sheet.headings))}
        columns = {field: indices.get(request.form[field]) for field in FIELDS if request.form.get(field)}
    else:
        likely = likely_columns(sheet)
        columns = {field: found[0] if len(found) == 1 else None for field, found in likely.items() if found}
    return {"task": None} | columns


def _tasks_or_problem(sheet: Sheet, columns: Columns) -> tuple[list[ListedTask], str]:
    for field in (field for field, index in columns.items() if index is None):
        doubt = "More than one column could be" if likely_columns(sheet)[field] else "No column is plainly"
        return [], f"{doubt} the {field}. Choose it."
    try:
        return tasks_of(sheet, {field: index for field, index in columns.items() if index is not None}), ""
    except UserError as error:
        return [], f"It cannot be added like this: {error}."

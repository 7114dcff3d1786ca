"""The team's task list: uploading it, and looking after its tasks."""

from __future__ import annotations

from typing import BinaryIO, cast

from flask import Blueprint, abort, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from pydantic import ValidationError

from dualvcr.server.web import team
from dualvcr.server.web.context import backend, require_reviewer
from dualvcr.server.web.paging import Paging
from dualvcr_db.task_columns import FIELDS
from dualvcr_db.task_list import checked_task, likely_columns, tasks_of
from dualvcr_db.task_sheet import Sheet, read_sheet
from dualvcr_replay.errors import UserError

pages = Blueprint("tasks", __name__, url_prefix="/team/tasks")
pages.before_request(require_reviewer)

_ONE_TASK = "/<int(max=2147483647):number>"
_PREVIEWED_TASKS = 8


@pages.get("")
def listed(**news: object) -> str:
    assignments, search = backend().store.assignments, request.args.get("q", "").replace("\0", "")[:200]
    paging = Paging.asked_for(assignments.count(search))
    standings = assignments.standings(search, paging.places)
    return render_template("tasks.html", standings=standings, paging=paging, search=search, **news)


@pages.post("")
def upload() -> ResponseReturnValue:
    """The page asks for a preview. Without that, a file whose columns leave no doubt is added at once."""
    file = request.files["file"]
    name = file.filename or "the file"
    try:
        sheet = read_sheet(cast("BinaryIO", file.stream), name)
        likely = likely_columns(sheet)
        columns = {field: places[0] if len(places) == 1 else None for field, places in likely.items() if places}
        if "preview" in request.form or None in columns.values():
            return _preview(sheet, columns)
        return _add(sheet, _decided(columns))
    except UserError as error:
        return team.shown(error=f"{name}: {error}"), 400


@pages.post("/confirm")
def confirm() -> ResponseReturnValue:
    """The sheet comes back with the form, so that the server keeps nothing between the two requests."""
    try:
        sheet = Sheet.model_validate_json(request.form["sheet"])
    except ValidationError:
        abort(400, "That preview is damaged. Upload the file again.")
    given = {field: request.form.get(field, "") for field in FIELDS}
    places = {str(place): place for place in range(len(sheet.headings))}
    columns = {field: places.get(place) for field, place in given.items() if place}
    try:
        if "add" in request.form and None not in columns.values():
            return _add(sheet, _decided(columns))
    except UserError:
        return _preview(sheet, columns), 400
    return _preview(sheet, columns)


@pages.post(_ONE_TASK)
def change(number: int) -> ResponseReturnValue:
    """Only the fields that are sent change."""
    assignments = backend().store.assignments
    try:
        row = assignments.get(number)
        given = {field: request.form[field].replace("\0", "") for field in FIELDS if field in request.form}
        # A website that only followed from the address follows the new one.
        follows = row.details["website"] == checked_task({"task": "-", "url": row.url}).details()["website"]
        stored = {**row.details, "task": row.task, "url": row.url, **({"website": ""} if follows else {})}
        assignments.change(number, checked_task(stored | given))
    except UserError as error:
        return listed(error=str(error), edited=number), 400
    return _back()


@pages.post(f"{_ONE_TASK}/remove")
def remove(number: int) -> ResponseReturnValue:
    backend().store.assignments.remove(number)
    return _back()


@pages.post(f"{_ONE_TASK}/offer")
def offer_again(number: int) -> ResponseReturnValue:
    backend().store.assignments.offer_again(number)
    return _back()


def _preview(sheet: Sheet, columns: dict[str, int | None]) -> str:
    """A field whose column is None is one that the user has yet to choose."""
    tasks, problem = [], ""
    if undecided := [field for field, place in columns.items() if place is None]:
        problem = f"More than one column could be the {undecided[0]}. Choose it."
    else:
        try:
            tasks = tasks_of(sheet, _decided(columns))
        except UserError as error:
            problem = f"It cannot be added like this: {error}."
    shown = {"tasks": tasks[:_PREVIEWED_TASKS], "total": len(tasks), "problem": problem}
    return render_template("task_preview.html", sheet=sheet, columns=columns, fields=FIELDS, **shown)


def _decided(columns: dict[str, int | None]) -> dict[str, int]:
    return {field: place for field, place in columns.items() if place is not None}


def _add(sheet: Sheet, columns: dict[str, int]) -> str:
    tasks = tasks_of(sheet, columns)
    added = backend().store.assignments.add(tasks, people=2 if request.form.get("twice") else 1)
    rest = " The rest were listed already." * (added < len(tasks))
    return listed(notice=f"Added {added:,} of the file's {len(tasks):,} tasks.{rest}")


def _back() -> ResponseReturnValue:
    return redirect(url_for(".listed", q=request.args.get("q"), page=request.args.get("page")), 303)

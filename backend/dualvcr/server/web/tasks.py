"""The team's task list, and looking after its tasks."""

from __future__ import annotations

from flask import Blueprint, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from dualvcr.server.web.context import backend, require_reviewer
from dualvcr.server.web.paging import Paging
from dualvcr_db.task_columns import FIELDS
from dualvcr_db.task_list import checked_task
from dualvcr_replay.errors import UserError

pages = Blueprint("tasks", __name__, url_prefix="/team/tasks")
pages.before_request(require_reviewer)

_ONE_TASK = "/<int(max=2147483647):number>"


@pages.get("")
def listed(**news: object) -> str:
    assignments, search = backend().store.assignments, request.args.get("q", "").replace("\0", "")[:200]
    paging = Paging.asked_for(assignments.count(search))
    standings = assignments.standings(search, paging.places)
    return render_template("tasks.html", standings=standings, paging=paging, search=search, **news)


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


def _back() -> ResponseReturnValue:
    return redirect(url_for(".listed", q=request.args.get("q"), page=request.args.get("page")), 303)

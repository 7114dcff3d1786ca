"""The team's task list, and looking after its tasks."""

from __future__ import annotations

import json
import zlib

from flask import Blueprint, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from dualvcr.server.web.context import backend, redirect_after_save, require_reviewer
from dualvcr.server.web.paging import Paging
from dualvcr_db.schema.tables import AssignmentRow
from dualvcr_replay.errors import UserError
from dualvcr_replay.formats.task_lists.columns import FIELDS
from dualvcr_replay.formats.task_lists.tasks import checked_task

pages = Blueprint("tasks", __name__, url_prefix="/team/tasks")
pages.before_request(require_reviewer)

_ONE_TASK = "/<int(max=2147483647):number>"
_CONFLICT = "Someone changed this task while you had it open, so your edit was not saved."
_REPLACED = "It had been handed out, so your edit is a new task at the end of the list. No recording counts for it yet."


@pages.get("")
def listed(**news: object) -> str:
    """Render one page of the task list, with any notice or error."""
    assignments, search = backend().store.assignments, request.args.get("q", "").replace("\0", "")[:200]
    paging = Paging.asked_for(assignments.count(search))
    standings = assignments.standings(search, paging.indices)
    if "replaced" in request.args:
        news["notice"] = _REPLACED
    return render_template("tasks.html", standings=standings, paging=paging, search=search, checksum=_checksum, **news)


@pages.post(_ONE_TASK)
def change(number: int) -> ResponseReturnValue:
    """Change the fields that are sent, unless someone else has changed the task since the page was drawn."""
    assignments = backend().store.assignments
    given = {field: request.form[field].replace("\0", "") for field in FIELDS if field in request.form}
    try:
        row = assignments.get(number)
    except UserError as error:
        return listed(error=f"{error} Your edit was not saved: {' · '.join(given.values())}"), 409
    if request.form.get("seen", _checksum(row)) != _checksum(row):
        return listed(error=_CONFLICT, edited=number), 409
    try:
        # A website that only followed from the address follows the new one.
        follows = row.details["website"] == checked_task({"task": "-", "url": row.url}).details()["website"]
        stored = {**row.details, "task": row.task, "url": row.url, **({"website": ""} if follows else {})}
        is_new = assignments.change(number, checked_task(stored | given)) != number
    except UserError as error:
        return listed(error=str(error), edited=number), 400
    return redirect_after_save(_list_url(replaced=is_new or None))


@pages.post(f"{_ONE_TASK}/remove")
def remove(number: int) -> ResponseReturnValue:
    """Take a task off the list."""
    backend().store.assignments.remove(number)
    return redirect(_list_url(), 303)


@pages.post(f"{_ONE_TASK}/offer")
def offer_again(number: int) -> ResponseReturnValue:
    """Take a task back from whoever holds it, so that anyone can get it."""
    backend().store.assignments.offer_again(number)
    return redirect(_list_url(), 303)


@pages.errorhandler(UserError)
def _refused(error: UserError) -> tuple[str, int]:
    return listed(error=str(error)), 400


def _checksum(row: AssignmentRow) -> str:
    return str(zlib.crc32(json.dumps([row.task, row.url, row.details, row.people], sort_keys=True).encode()))


def _list_url(replaced: bool | None = None) -> str:
    return url_for(".listed", q=request.args.get("q"), page=request.args.get("page"), replaced=replaced)

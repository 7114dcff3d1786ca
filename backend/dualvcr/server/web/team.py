"""The team's page: its members, its task list, and how it is getting on."""

from __future__ import annotations

from typing import BinaryIO, cast

from flask import Blueprint, abort, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from dualvcr.server.hosting import pairing_link
from dualvcr.server.web.context import backend, member, require_reviewer
from dualvcr_db.members import OWNER
from dualvcr_db.task_list import read_task_list
from dualvcr_replay.errors import UserError

pages = Blueprint("team", __name__, url_prefix="/team")
pages.before_request(require_reviewer)


@pages.get("")
def shown(**news: object) -> str:
    return render_template("team.html", progress=backend().store.progress(), is_owner=member() == OWNER, **news)


@pages.post("/tasks")
def add_tasks() -> str:
    upload = request.files["file"]
    tasks = read_task_list(cast("BinaryIO", upload.stream), upload.filename or "the file")
    added = backend().store.assignments.add(tasks, people=2 if request.form.get("twice") else 1)
    return shown(
        notice=f"Added {added:,} of the file's {len(tasks):,} tasks."
        + " The rest were listed already." * (added < len(tasks))
    )


@pages.post("/invite")
def invite() -> str:
    _require_owner()
    name = request.form["name"]
    token = backend().store.members.invite(name, "reviewer" if request.form.get("role") == "reviewer" else "annotator")
    return shown(invited=name, link=pairing_link(request.headers["Origin"], token))


@pages.post("/revoke")
def revoke() -> ResponseReturnValue:
    _require_owner()
    backend().store.members.revoke(request.form["name"])
    return redirect(url_for(".shown"), 303)


@pages.errorhandler(UserError)
def _refused(error: UserError) -> tuple[str, int]:
    return shown(error=str(error)), 400


def _require_owner() -> None:
    if member() != OWNER:
        abort(403, "Only the holder of the server's own token can invite and revoke.")

"""Starting reruns, and reading their reports."""

from __future__ import annotations

from flask import Blueprint, Response, abort, redirect, request, url_for
from flask.typing import ResponseReturnValue

from dualvcr.browser.rerun.addresses import origin_of
from dualvcr.server.web.context import backend, is_owner, member, require_reviewer
from dualvcr.server.web.reports import report_response
from dualvcr.server.web.sessions import chosen_sessions, filters
from dualvcr_replay.episode.episode import source_id
from dualvcr_replay.errors import UserError

pages = Blueprint("reruns", __name__, url_prefix="/reruns")

_MOST_SESSIONS = 500


@pages.before_request
def _guard() -> None:
    require_reviewer()
    if request.method == "POST" and not is_owner():
        abort(403, "Only the owner can start a rerun, since it acts from the server's machine.")


@pages.post("")
def start_listed() -> ResponseReturnValue:
    """Start rerunning the sessions that meet the list's filters. Generated ones would send their rows' writes again."""
    ids = [id_ for id_ in backend().store.census(chosen_sessions()).revisions if id_ == source_id(id_)]
    if not 0 < len(ids) <= _MOST_SESSIONS:
        raise UserError(f"{len(ids):,} finished sessions meet those filters. Choose 1 to {_MOST_SESSIONS}.")
    backend().reruns.start(ids, _address())
    return redirect(url_for("web.sessions.listed", **filters()), 303)


@pages.post("/<int(max=2147483647):number>")
def start(number: int) -> ResponseReturnValue:
    """Start rerunning one session."""
    session = backend().store.review.visit(member(), number, 1).session
    if session.id not in backend().reruns.pending():  # A double click is one rerun.
        backend().reruns.start([session.id], _address())
    return redirect(url_for("web.steps.shown", number=number, position=request.form.get("position", 1, int)), 303)


@pages.post("/stop")
def stop() -> ResponseReturnValue:
    """Stop the rerun that is under way."""
    backend().reruns.stop()
    return redirect(url_for("web.sessions.listed"), 303)


@pages.get("/<int(max=2147483647):number>")
def report(number: int) -> Response:
    """Serve the report of a session's latest rerun."""
    page = backend().store.reruns.report(number) or abort(404, "This session has no report. An edit removes it.")
    return report_response(page, url_for("web.steps.shown", number=number, position=1), "Back to the session")


def _address() -> str:
    address = request.form.get("url", "").strip()
    if address and not (address.isprintable() and origin_of(address).startswith("http")):
        raise UserError("The address to start at must begin with http:// or https://.")
    return address

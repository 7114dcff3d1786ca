"""The team's page: its members, and how it is getting on."""

from __future__ import annotations

from flask import Blueprint, abort, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from dualvcr.server.hosting import pairing_link
from dualvcr.server.web.context import backend, is_owner, require_reviewer
from dualvcr_replay.errors import UserError

pages = Blueprint("team", __name__, url_prefix="/team")
pages.before_request(require_reviewer)


@pages.get("")
def shown(**news: object) -> str:
    """Render the team's members and progress."""
    return render_template("team.html", progress=backend().store.progress(), **news)


@pages.post("/invite")
def invite() -> str:
    """Add a member, and show their pairing link this once."""
    _require_owner()
    members = backend().store.members
    token = members.invite(request.form["name"], "reviewer" if request.form.get("role") == "reviewer" else "annotator")
    invited = members.identify(token)  # One who returns keeps the spelling of their name.
    return shown(invited=invited and invited.name, link=pairing_link(request.headers["Origin"], token))


@pages.post("/revoke")
def revoke() -> ResponseReturnValue:
    """Revoke a member's token."""
    _require_owner()
    backend().store.members.revoke(request.form["name"])
    return redirect(url_for(".shown"), 303)


@pages.errorhandler(UserError)
def _refused(error: UserError) -> tuple[str, int]:
    return shown(error=str(error)), 400


def _require_owner() -> None:
    if not is_owner():
        abort(403, "Only the holder of the server's own token can invite and revoke.")

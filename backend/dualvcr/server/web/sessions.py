"""The list of sessions."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from flask import Blueprint, render_template, request

from dualvcr.server.web.context import backend, is_owner, member
from dualvcr.server.web.paging import Paging
from dualvcr_db.sessions.listing import Selection

pages = Blueprint("sessions", __name__)


@pages.get("/")
def listed() -> str:
    """Render one page of the sessions that meet the filters."""
    store, selection = backend().store, chosen_sessions()
    paging = Paging.asked_for(store.count(selection))
    reruns = backend().reruns
    return render_template(
        "sessions.html",
        sessions=store.sessions(selection, paging.indices),
        paging=paging,
        filters=filters(),
        rerunning=reruns.pending(),
        error=is_owner() and reruns.refusal(),
    )


def filters() -> dict[str, Any]:
    """Return the request's filters, to be carried to the next page."""
    names = "q", "state", "flagged", "blind", "annotator", "source", "rerun"
    return {name: value for name in names if (value := request.values.get(name))}


def chosen_sessions() -> Selection:
    """Return the selection that the request's filters ask for. An annotator gets only their own sessions."""

    def field(name: str) -> str:
        return request.values.get(name, "").replace("\0", "").strip()[:200]

    selection = Selection(
        state=field("state"),
        blind=bool(field("blind")),
        flagged=bool(field("flagged")),
        websites=list(filter(None, [field("website")])),
        annotators=list(filter(None, [field("annotator")])),
        search=field("q"),
        source=field("source"),
        rerun=field("rerun"),
    )
    return selection if member().is_reviewer else replace(selection, annotators=[member().name])

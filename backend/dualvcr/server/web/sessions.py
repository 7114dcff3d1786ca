"""The list of sessions."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Any

from flask import Blueprint, render_template, request

from dualvcr.server.web.context import backend, is_owner, member
from dualvcr_db.listing import Selection

pages = Blueprint("sessions", __name__)

_PAGE_SIZE = 50


@pages.get("/")
def listed() -> str:
    store, selection = backend().store, chosen_sessions()
    total = store.count(selection)
    last = max(math.ceil(total / _PAGE_SIZE), 1)
    page = min(max(request.args.get("page", 1, int), 1), last)
    sessions = store.sessions(selection, range((page - 1) * _PAGE_SIZE, page * _PAGE_SIZE))
    reruns = backend().reruns
    return render_template(
        "sessions.html",
        sessions=sessions,
        total=total,
        page=page,
        last=last,
        filters=filters(),
        rerunning=reruns.pending(),
        error=is_owner() and reruns.refusal(),
    )


def filters() -> dict[str, Any]:
    """Those of the request, to be carried to the next page."""
    names = "q", "state", "flagged", "blind", "annotator", "source", "rerun"
    return {name: value for name in names if (value := request.values.get(name))}


def chosen_sessions() -> Selection:
    """By the filters in the request. An annotator gets only their own."""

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

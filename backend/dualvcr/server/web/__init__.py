"""The web app: pages for review, teams, data sets and replays."""

from __future__ import annotations

from datetime import UTC, datetime

from flask import Blueprint, Flask, Response, render_template, request
from werkzeug.exceptions import HTTPException

from dualvcr.server.web import data, reruns, runs, sessions, sign_in, steps, task_upload, tasks, team, workflows
from dualvcr.server.web.context import PREFIX, Backend, is_owner
from dualvcr_db.review.reviewing import NotFoundError
from dualvcr_replay.errors import UserError
from dualvcr_replay.text.formatting import listed_counts

__all__ = ["PREFIX", "Backend", "add_web_app"]

_LARGEST_UPLOAD = 20_000_000
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",  # A cached picture would outlive its mask.
}


def add_web_app(app: Flask, backend: Backend) -> None:
    """Register the web app's pages, template filters, error pages and security headers on an application."""
    app.extensions["dualvcr"] = backend
    app.config["MAX_CONTENT_LENGTH"] = _LARGEST_UPLOAD
    app.config["MAX_FORM_MEMORY_SIZE"] = _LARGEST_UPLOAD  # A task list's preview comes back as a field.
    web = Blueprint("web", __name__, url_prefix=PREFIX, template_folder="templates", static_folder="static")
    for module in (sign_in, sessions, steps, team, tasks, task_upload, data, runs, reruns, workflows):
        web.register_blueprint(module.pages)
    web.before_request(sign_in.require_member)
    web.add_app_template_filter(_moment, "moment")
    web.add_app_template_filter(_percent, "percent")
    web.add_app_template_filter(listed_counts)
    web.add_app_template_global(is_owner)
    app.register_blueprint(web)
    app.add_url_rule("/", view_func=sign_in.landing)
    app.register_error_handler(UserError, _explain)
    app.register_error_handler(HTTPException, _explain)
    app.after_request(_guarded)


def _explain(error: UserError | HTTPException) -> tuple[str, int]:
    if isinstance(error, HTTPException):
        return render_template("layout.html", error=error.description), error.code or 500
    return render_template("layout.html", error=str(error)), 404 if isinstance(error, NotFoundError) else 400


def _guarded(response: Response) -> Response:
    if request.endpoint == "web.static":
        response.headers["Cache-Control"] = "max-age=300"  # Short, so that an upgrade soon shows.
    for name, value in _HEADERS.items():
        response.headers.setdefault(name, value)
    return response


def _moment(milliseconds: int, clock: str = "%H:%M") -> str:
    """Format a time in UTC. Browsers choose the times of recordings, so one past the calendar's end is capped."""
    return datetime.fromtimestamp(min(milliseconds / 1000, 2**37), UTC).strftime(f"%Y-%m-%d {clock} UTC")


def _percent(share: float | None) -> str:
    return "" if share is None else f"{share:.0%}"

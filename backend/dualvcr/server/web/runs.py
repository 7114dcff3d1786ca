"""Starting a replay, following it, and reading its report."""

from __future__ import annotations

from flask import Blueprint, Response, abort, redirect, render_template, request, send_file, url_for
from flask.typing import ResponseReturnValue

from dualvcr.server.web.context import backend, member, require_reviewer
from dualvcr.server.web.sessions import chosen_sessions
from dualvcr_replay.errors import UserError
from dualvcr_replay.sample.model import Actions
from dualvcr_replay.scoring.comparison import compare
from dualvcr_replay.scoring.intervals import metric_title
from dualvcr_replay.scoring.run_folder import RunFolder
from dualvcr_replay.scoring.summary import ASSISTED_WARNING

pages = Blueprint("runs", __name__, url_prefix="/runs")
pages.before_request(require_reviewer)

REPORT_POLICY = "sandbox; default-src 'none'; img-src data:; style-src 'unsafe-inline'"


@pages.get("")
def shown(error: str = "") -> str:
    sessions = [each for each in backend().store.sessions() if each.is_exported]
    replays = backend().replays.newest_first()
    return render_template("runs.html", replays=replays, models=_models(), sessions=sessions, error=error)


@pages.post("")
def start() -> ResponseReturnValue:
    if (model := request.form["model"]) not in _models():
        raise UserError("Choose one of the listed models.")
    actions: Actions = "all" if "all_actions" in request.form else "mind2web"
    settings = backend().inference.settings if model == backend().inference.status.name else {}
    backend().replays.start(
        model, settings, chosen_sessions(), member().name, actions, is_afresh="afresh" in request.form
    )
    return redirect(url_for(".shown"), 303)


@pages.post("/stop")
def stop() -> ResponseReturnValue:
    backend().replays.stop()
    return redirect(url_for(".shown"), 303)


@pages.post("/<name>/resume")
def resume(name: str) -> ResponseReturnValue:
    backend().replays.resume(name)
    return redirect(url_for(".shown"), 303)


@pages.post("/<name>/delete")
def delete(name: str) -> ResponseReturnValue:
    backend().replays.delete(name)
    return redirect(url_for(".shown"), 303)


@pages.get("/<name>/report")
def report(name: str) -> Response:
    response = send_file(_finished(name).report, "text/html", as_attachment="download" in request.args)
    response.headers["Content-Security-Policy"] = REPORT_POLICY
    return response


@pages.get("/comparison")
def comparison() -> str:
    if len(names := sorted(request.args.getlist("run"))) != 2:
        raise UserError("Tick two finished replays to compare.")
    a, b = map(_finished, names)
    models = [each.summary().provenance.model for each in (a, b)]
    return render_template(
        "comparison.html", result=compare(a, b), models=models, metric_title=metric_title, warning=ASSISTED_WARNING
    )


@pages.errorhandler(UserError)
def _refused(error: UserError) -> tuple[str, int]:
    return shown(str(error)), 400


def _models() -> list[str]:
    """A model's name can be a file of code, so a browser may only pick from these."""
    return list(dict.fromkeys((backend().inference.status.name, "lite", "lexical")))


def _finished(name: str) -> RunFolder:
    replay = backend().replays.named(name)
    if replay and replay.state == "withdrawn":
        abort(410, "This replay was withdrawn, because one of its sessions has since been masked or deleted.")
    return replay.folder if replay and replay.state == "finished" else abort(404)

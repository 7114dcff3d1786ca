"""Starting a replay, following it, and reading its report."""

from __future__ import annotations

from flask import Blueprint, Response, abort, redirect, render_template, request, send_file, url_for
from flask.typing import ResponseReturnValue

from dualvcr.server.web.context import backend, member, require_reviewer
from dualvcr.server.web.reports import report_response
from dualvcr.server.web.sessions import chosen_sessions
from dualvcr.server.web.steps import action_of
from dualvcr_replay.errors import UserError
from dualvcr_replay.evaluation.comparison import compare_evaluations
from dualvcr_replay.evaluation.results import EvaluationFolder
from dualvcr_replay.sample.model import Actions
from dualvcr_replay.scoring.comparison import DifferentDataError, compare
from dualvcr_replay.scoring.intervals import metric_title
from dualvcr_replay.scoring.run_folder import RunFolder
from dualvcr_replay.scoring.summary import ASSISTED_WARNING

pages = Blueprint("runs", __name__, url_prefix="/runs")
pages.before_request(require_reviewer)

_REMEMBERED_FIELDS = "model", "website", "annotator", "state", "blind", "all_actions", "scope"


@pages.get("")
def shown(error: str = "") -> str:
    """Render the list of replays, with the form that starts one."""
    sessions = [session for session in backend().store.sessions() if session.is_exported]
    replays = backend().replays.newest_first()
    last_form = next((replay.order.form for replay in replays if replay.order.author == member().name), {})
    form = request.form or last_form
    return render_template("runs.html", replays=replays, models=_models(), sessions=sessions, form=form, error=error)


@pages.post("")
def start() -> ResponseReturnValue:
    """Start a replay with the form's model and filters."""
    if (model := request.form["model"]) not in _models():
        raise UserError("Choose one of the listed models.")
    actions: Actions = "all" if "all_actions" in request.form else "mind2web"
    settings = backend().inference.settings if model == backend().inference.status.name else {}
    form = {name: request.form[name] for name in _REMEMBERED_FIELDS if name in request.form}
    backend().replays.start(
        model,
        settings,
        chosen_sessions(),
        member().name,
        actions,
        is_afresh="afresh" in request.form,
        is_evaluation=request.form.get("scope") == "tasks",
        form=form,
    )
    return redirect(url_for(".shown"), 303)


@pages.post("/stop")
def stop() -> ResponseReturnValue:
    """Stop the replay that is running."""
    backend().replays.stop()
    return redirect(url_for(".shown"), 303)


@pages.post("/<name>/resume")
def resume(name: str) -> ResponseReturnValue:
    """Go on with a stopped replay."""
    backend().replays.resume(name)
    return redirect(url_for(".shown"), 303)


@pages.post("/<name>/delete")
def delete(name: str) -> ResponseReturnValue:
    """Delete a replay and its results."""
    backend().replays.delete(name)
    return redirect(url_for(".shown"), 303)


@pages.get("/<name>/report")
def report(name: str) -> Response:
    """Serve a finished replay's report, as a page or as a download."""
    path = _finished(name).report
    if "download" in request.args:
        return send_file(path, "text/html", as_attachment=True)
    return report_response(path.read_text(encoding="utf-8"), url_for(".shown"), "Back to the replays")


@pages.get("/comparison")
def comparison() -> str:
    """Render the comparison of two finished replays."""
    if len(names := sorted(request.args.getlist("run"))) != 2:
        raise UserError("Tick two finished replays to compare.")
    a, b = map(_finished, names)
    if isinstance(a, EvaluationFolder) and isinstance(b, EvaluationFolder):
        models = [folder.summary().setup.agent for folder in (a, b)]
        return render_template(
            "task_comparison.html", result=compare_evaluations(a, b), models=models, metric_title=metric_title
        )
    if isinstance(a, EvaluationFolder) or isinstance(b, EvaluationFolder):
        raise UserError("One of these scored single steps, and the other whole tasks. Tick two of a kind.")
    try:
        result = compare(a, b)
    except DifferentDataError as error:
        raise UserError(
            f"These replays scored different steps: {error.sizes[0]:,} and {error.sizes[1]:,}, of which "
            f"{error.shared:,} are the same. Their filters differ, or sessions were edited or taken in between them. "
            "Replay both models with the same filters, one after the other."
        ) from error
    return render_template(
        "comparison.html",
        result=result,
        models=[folder.summary().provenance.model for folder in (a, b)],
        links=backend().store.review.links(step.annotation_id for step in (*result.fixed, *result.broken)),
        action_of=action_of,
        metric_title=metric_title,
        warning=ASSISTED_WARNING,
    )


@pages.errorhandler(UserError)
def _refused(error: UserError) -> tuple[str, int]:
    return shown(str(error)), 400


def _models() -> list[str]:
    """Return the models that a browser may pick. Any other name is refused, as a name can be a file of code."""
    return list(dict.fromkeys((backend().inference.status.name, "lite", "lexical")))


def _finished(name: str) -> RunFolder | EvaluationFolder:
    replay = backend().replays.named(name)
    if replay and replay.state == "withdrawn":
        abort(410, "This replay was withdrawn, because one of its sessions has since been masked or deleted.")
    return replay.folder if replay and replay.state == "finished" else abort(404)

"""One step of a session: looking at it, and editing it."""

from __future__ import annotations

from typing import Annotated

from flask import Blueprint, Response, abort, jsonify, render_template, request, url_for
from flask.typing import ResponseReturnValue
from pydantic import Field, TypeAdapter, ValidationError

from dualvcr.models.page.parsed_sample import ParsedSample
from dualvcr.server.suggestions import Question
from dualvcr.server.web.context import backend, member, redirect_after_save
from dualvcr.server.web.drawing import Shape, drawing_of
from dualvcr.server.web.outputs import naming_edit
from dualvcr_db.review.edits import Aim, Edit, MaskRegion, MaskValue
from dualvcr_db.review.reviewing import ConflictError, NotFoundError, Visit
from dualvcr_db.schema.tables import StepRow
from dualvcr_db.sessions import flags
from dualvcr_db.sessions.masking import Preview
from dualvcr_db.sessions.steps import description
from dualvcr_replay.episode.cases import Case
from dualvcr_replay.episode.history import PastAction
from dualvcr_replay.episode.operations import OPERATIONS
from dualvcr_replay.errors import UserError, first_problem

pages = Blueprint("steps", __name__, url_prefix="/sessions/<int(max=2147483647):number>/<int:position>")

_EDIT: TypeAdapter[Edit] = TypeAdapter(Annotated[Edit, Field(discriminator="kind")])
_NEIGHBOURS = 5


@pages.get("")
def shown(number: int, position: int, error: str = "", preview: Preview | None = None) -> str:
    """Render the review page of one step."""
    review, visit = backend().store.review, _visit(number, position)
    case = drawing = None
    if visit.step:
        case, screenshot = review.case(visit.session, visit.step), review.screenshot(visit.step)
        drawing = drawing_of(case, screenshot.extent() if screenshot else None)
    return render_template(
        "step.html",
        visit=visit,
        case=case,
        targets=case.step.targets() if case else (),
        destination=_destination_of(case) if case else None,
        drawing=drawing,
        model=backend().inference.status,
        action_of=action_of,
        flags_of=flags.of,
        flag_meanings=flags.MEANINGS,
        operations=OPERATIONS,
        rerun=backend().store.reruns.latest(visit.session.id),
        is_rerunning=visit.session.id in backend().reruns.pending(),
        rerun_refusal=backend().reruns.refusal(visit.session.id),
        preview=preview,
        error=error,
    )


@pages.post("")
def edited(number: int, position: int) -> ResponseReturnValue:
    """Apply the form's edit, or preview its mask. After a refusal the page comes back with what was typed."""
    review, visit = backend().store.review, _visit(number, position)
    try:
        if request.form.get("kind") == "preview mask":
            return shown(
                number, position, preview=review.preview_mask(member(), number, request.form["secret"].strip())
            )
        names_an_output = request.form.get("kind") == "name output"
        edit = (
            naming_edit(backend().store.episode(visit.session.id), request.form)
            if names_an_output
            else _submitted(visit)
        )
        review.edit(member(), number, request.form.get("version", -1, int), edit)
        if names_an_output:  # That page shows what is read there.
            return redirect_after_save(url_for("web.workflows.shown", number=number, _anchor="outputs"))
        if isinstance(edit, MaskValue | MaskRegion):
            backend().replays.withdraw_outdated()
    except UserError as error:
        return shown(number, position, str(error)), 409 if isinstance(error, ConflictError) else 400
    return redirect_after_save(url_for(".shown", number=number, position=position))


@pages.post("/region")
def region_preview(number: int, position: int) -> ResponseReturnValue:
    """Say what masking a region would hide, and change nothing."""
    try:
        edit = _submitted(_visit(number, position))
        if not isinstance(edit, MaskRegion):
            raise UserError("Drag over the picture to choose a region.")
        return jsonify(backend().store.review.preview_region(member(), number, edit)._asdict())
    except UserError as error:
        return jsonify(message=str(error)), 404 if isinstance(error, NotFoundError) else 400


@pages.get("/picture")
def picture(number: int, position: int) -> Response:
    """Serve the step's screenshot."""
    screenshot = backend().store.review.screenshot(_step(_visit(number, position))) or abort(404)
    return Response(screenshot.read(), mimetype="image/jpeg")


@pages.get("/neighbours")
def neighbours(number: int, position: int) -> Response:
    """Return as JSON the ids of an element's visual neighbours."""
    parsed = _parsed(_visit(number, position))
    element = parsed.by_id.get(request.args["element"]) or abort(404)
    return jsonify([neighbour.id for neighbour in parsed.neighbourhood.neighbours(element, _NEIGHBOURS)])


@pages.post("/candidates")
def candidates(number: int, position: int) -> Response:
    """Return as JSON what the server's model suggests for this step now."""
    visit = _visit(number, position)
    case = backend().store.review.case(visit.session, _step(visit), with_history=True)
    return jsonify(backend().inference.ask(Question(case.sample, case.step.capture), member()).model_dump())


def _submitted(visit: Visit) -> Edit:
    """Parse the form into an edit, or raise UserError. Line breaks, which a form sends as CR LF, become LF."""
    fields: dict[str, object] = {name: value.replace("\r\n", "\n") for name, value in request.form.items()}
    fields["distance"] = fields.get("distance") or None
    try:
        edit = _EDIT.validate_python(fields | {"region": request.form.get("region", "").split(",")})
    except ValidationError as error:
        raise UserError(
            f"Nothing was saved. {first_problem(error).partition('.')[2] or 'The form is incomplete'}."
        ) from error
    if isinstance(edit, Aim) and (edit.step != _step(visit).id or edit.element not in _parsed(visit).by_id):
        raise UserError("Choose an element of this step's page first.")
    return edit


def _visit(number: int, position: int) -> Visit:
    return backend().store.review.visit(member(), number, position)


def _step(visit: Visit) -> StepRow:
    if visit.step is None:
        raise NotFoundError("This session has no steps.")
    return visit.step


def _parsed(visit: Visit) -> ParsedSample:
    return ParsedSample(backend().store.review.case(visit.session, _step(visit)).sample)


def _destination_of(case: Case) -> Shape | None:
    """Return the shape on which a drag ends, which need not be a candidate, or None if there is none."""
    element, capture = case.step.action.destination, case.step.capture
    if element is None or not (markup := capture.markup(element)):
        return None
    return Shape(element, markup.tag, capture.naming(element).name, markup.box, is_sketched=False)


def action_of(row: StepRow) -> PastAction:
    """Return a step's action as lists show it. An imported line that cannot be parsed is shown whole, as the name."""
    return description(row).action or PastAction("", description(row), row.op)

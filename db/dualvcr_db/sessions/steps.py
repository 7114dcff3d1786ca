"""Stored rows as an episode's steps, with the labels that review has given them."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple, cast

from sqlalchemy import select
from sqlalchemy.orm import Session, load_only

from dualvcr_db.schema import blobs
from dualvcr_db.schema.tables import StepRow
from dualvcr_replay.dom.geometry import Box, Point
from dualvcr_replay.episode.assistance import Assistance, Feedback, Offered
from dualvcr_replay.episode.capture import Capture, MissingCapture
from dualvcr_replay.episode.cases import History
from dualvcr_replay.episode.episode import Step
from dualvcr_replay.episode.history import HistoryLine, PastAction, labelled_action, line_of_history
from dualvcr_replay.episode.operations import ANSWERS_TO_DIALOGS, CLICK, DRAG, SCROLL, is_in_mind2web, takes_element
from dualvcr_replay.episode.outcome import Outcome
from dualvcr_replay.formats.captures import CAPTURES
from dualvcr_replay.formats.mind2web.capture import Mind2WebCapture
from dualvcr_replay.sample.model import Action, Button
from dualvcr_replay.sample.screenshot import Screenshot

Reader = Callable[[], AbstractContextManager[Session]]

IN_ORDER = StepRow.at, StepRow.number


class StepCounts(NamedTuple):
    """Numbers of steps: all of them, those that have a page, and those that Mind2Web's format can hold."""

    total: int
    with_page: int
    in_mind2web: int


def counts(db: Session, session_ids: Collection[str]) -> StepCounts:
    """Count the steps of these sessions that are not deleted."""
    columns = StepRow.session_id, StepRow.op, StepRow.page_format, StepRow.point, StepRow.target, StepRow.pointed
    query = select(StepRow).options(load_only(*columns)).where(~StepRow.deleted)
    rows = [row for row in db.scalars(query) if row.session_id in session_ids]
    return StepCounts(len(rows), sum(map(has_page, rows)), sum(map(is_mind2web_step, rows)))


def step_rows(db: Session, session_id: str, *, deleted_too: bool = False) -> list[StepRow]:
    """Return a session's steps in order. Deleted ones are left out unless `deleted_too` is set."""
    query = select(StepRow).where(StepRow.session_id == session_id).order_by(*IN_ORDER)
    return list(db.scalars(query if deleted_too else query.where(~StepRow.deleted)))


def description(row: StepRow) -> HistoryLine:
    """Return the step's line of history: the imported file's own, or else one that is formatted from its label."""
    if row.descriptions:
        return HistoryLine.of(row.descriptions["own"], row.op, row.value)
    role, name = (row.role, row.name or row.caption) if takes_element(row.op) else ("", "")
    return line_of_history(role=role, name=name, op=row.op, value=row.value, message=_message(row))


def past_action(row: StepRow) -> PastAction:
    """Return what `Step.past_action` would, without reading the page."""
    return labelled_action(description(row), row.op, row.value)


def has_page(row: StepRow) -> bool:
    """Return whether the step's page was captured."""
    return row.page_format != MissingCapture.FORMAT


def is_on_background(row: StepRow) -> bool:
    """Return whether the step was a press on no element."""
    return row.point is not None and row.target is None and row.pointed is None


def is_mind2web_step(row: StepRow) -> bool:
    """Return what `Step.is_in_mind2web` would, without reading the page."""
    return is_in_mind2web(row.op) and has_page(row) and not is_on_background(row)


def history(rows: Iterable[StepRow]) -> History:
    """Return the history that a model is given after these steps."""
    lines = {row: description(row) for row in rows}
    return History(tuple(line for row, line in lines.items() if is_mind2web_step(row)), tuple(lines.values()))


def capture_of(db: Session, row: StepRow) -> Capture:
    """Load the page that was captured before the step."""
    return CAPTURES[row.page_format].from_json(blobs.get_document(db, row.page))


def captured_targets(row: StepRow, capture: Capture) -> list[str]:
    """Return the elements that the step named before any review. The one that was acted on comes first."""
    if isinstance(capture, Mind2WebCapture):
        return capture.positives
    return [] if row.target is None else [str(row.target)]


def screenshot_of(read: Reader, row: StepRow) -> Screenshot | None:
    """Return the step's screenshot, fresh or stale, or None if it has none. Its bytes are read on demand."""
    if not row.screenshot:
        return None
    return Screenshot(partial(_image, read, row.screenshot), Box.parse(row.screenshot_viewport or ""))


def outcome_of(row: StepRow) -> Outcome | None:
    """Return what followed the step, or None if its recorder did not watch."""
    return None if row.outcome is None else Outcome.model_validate(row.outcome)


def set_outcome(row: StepRow, outcome: Outcome | None) -> None:
    """Write an outcome into a step's row."""
    row.outcome = outcome.model_dump(mode="json") if outcome else None


def as_step(read: Reader, row: StepRow, capture: Capture) -> Step:
    """Build a `Step` from a row and its page.

    Review may have changed the operation. The row keeps the fields that the new operation ignores, so that the edit can
    be undone, and they are left out here.
    """
    op, imported = _operation(row, capture), row.descriptions or {}
    step = Step(
        id=row.id,
        capture=capture,
        action=Action(None, op, row.value),
        screenshot=screenshot_of(read, row) if row.screenshot_state == "fresh" else None,
        at=row.at if row.is_timed else None,
        distance=row.distance if op == SCROLL else None,
        message=_message(row),
        assistance=_assistance(row),
        warnings=tuple(row.warnings),
        wording=imported.get("own"),
        absent_before=tuple(imported.get("before", ())),
        absent_after=tuple(imported.get("after", ())),
        outcome=_outcome_after_review(row),
    )
    if not takes_element(op):
        return step
    targets = [row.pointed] if row.pointed else captured_targets(row, capture)
    action = replace(step.action, element=next(iter(targets), None), point=_point(row.point))
    if op in (CLICK, DRAG):
        action = replace(action, modifiers=tuple(row.modifiers))
    if op == CLICK:
        action = replace(action, button=cast("Button", row.button), click_count=row.click_count)
    if op == DRAG:
        action = replace(action, destination=row.destination, drop_point=_point(row.drop_point))
    # Rows that an earlier release imported have no role and name of their own.
    past = description(row).action if imported else None
    role, name = (past.role, past.name) if past else (row.role, row.name)
    return replace(
        step, action=action, role=role, name=name, caption=row.caption, also_accepted=(*targets[1:], *row.also)
    )


@dataclass(frozen=True)
class StoredSteps:
    """A session's steps, each read only when it is reached."""

    read: Reader
    session_id: str

    def __iter__(self) -> Iterator[Step]:
        with self.read() as db:
            for row in step_rows(db, self.session_id):
                step = as_step(self.read, row, capture_of(db, row))
                if step.screenshot and row.screenshot:  # Read later, it might have been masked or deleted.
                    picture = partial(bytes, blobs.get_image(db, row.screenshot))
                    step = replace(step, screenshot=replace(step.screenshot, read=picture))
                yield step


def _operation(row: StepRow, capture: Capture) -> str:
    """Return the step's operation. Earlier releases stored a file's `original_op` even if they did not know it."""
    if isinstance(capture, Mind2WebCapture) and row.op == capture.record["operation"].get("original_op"):
        return capture.op
    return row.op


def _outcome_after_review(row: StepRow) -> Outcome | None:
    """Return the step's outcome, without the recorded element's state if review has pointed it at another."""
    outcome = outcome_of(row)
    is_repointed = row.target is not None and row.pointed not in (None, str(row.target))
    return outcome.model_copy(update={"state": {}}) if outcome and is_repointed else outcome


def _message(row: StepRow) -> str:
    return row.message if row.op in ANSWERS_TO_DIALOGS else ""


def _point(stored: list[float] | None) -> Point | None:
    return (stored[0], stored[1]) if stored else None


def _assistance(row: StepRow) -> Assistance | None:
    suggestions = tuple(map(Offered.model_validate, row.suggestions))
    return Assistance(cast("Feedback", row.feedback), row.model, suggestions) if row.feedback else None


def _image(read: Reader, digest: str) -> bytes:
    with read() as db:
        return blobs.get_image(db, digest)

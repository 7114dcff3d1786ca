"""Stored rows as an episode's steps, with the labels that review has given them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import partial

from sqlalchemy import select
from sqlalchemy.orm import Session

from dualvcr_db import blobs
from dualvcr_db.tables import StepRow
from dualvcr_replay.episode.capture import BrowserCapture, Capture
from dualvcr_replay.episode.episode import Step
from dualvcr_replay.episode.history import PastAction
from dualvcr_replay.episode.operations import is_in_mind2web
from dualvcr_replay.formats.mind2web.capture import Mind2WebCapture
from dualvcr_replay.sample.geometry import Box
from dualvcr_replay.sample.model import Action
from dualvcr_replay.sample.screenshot import Screenshot

Reader = Callable[[], AbstractContextManager[Session]]

IN_ORDER = StepRow.at, StepRow.number

_CAPTURES: dict[str, type[Capture]] = {BrowserCapture.FORMAT: BrowserCapture, Mind2WebCapture.FORMAT: Mind2WebCapture}


def step_rows(db: Session, session_id: str, *, deleted_too: bool = False) -> list[StepRow]:
    query = select(StepRow).where(StepRow.session_id == session_id).order_by(*IN_ORDER)
    return list(db.scalars(query if deleted_too else query.where(~StepRow.deleted)))


def description(row: StepRow) -> str:
    """The step's line of history. A recorded step's follows from its label."""
    return row.descriptions["own"] if row.descriptions else str(PastAction(row.role, row.name, row.op, row.value))


def history(rows: Iterable[StepRow]) -> tuple[str, ...]:
    """The history that a model is given after these steps."""
    return tuple(description(row) for row in rows if is_in_mind2web(row.op))


def capture_of(db: Session, row: StepRow) -> Capture:
    return _CAPTURES[row.page_format].from_json(blobs.get_document(db, row.page))


def captured_targets(row: StepRow, capture: Capture) -> list[str]:
    """The elements that the step named before any review. The one that was acted on comes first."""
    if isinstance(capture, Mind2WebCapture):
        return capture.positives
    return [] if row.target is None else [str(row.target)]


def screenshot_of(read: Reader, row: StepRow) -> Screenshot | None:
    """The step's picture, fresh or stale."""
    if not row.screenshot:
        return None
    return Screenshot(partial(_image, read, row.screenshot), Box.parse(row.screenshot_viewport or ""))


def as_step(read: Reader, row: StepRow, capture: Capture) -> Step:
    targets = [row.pointed] if row.pointed else captured_targets(row, capture)
    imported = row.descriptions or {}
    # Rows that an earlier release imported have no role and name of their own.
    past = PastAction.parse(imported["own"]) if imported else None
    return Step(
        id=row.id,
        capture=capture,
        action=Action(next(iter(targets), None), _operation(row, capture), row.value),
        role=past.role if past else row.role,
        name=past.name if past else row.name,
        also_accepted=(*targets[1:], *row.also),
        screenshot=screenshot_of(read, row) if row.screenshot_state == "fresh" else None,
        assisted=None if imported else row.feedback != "not_shown",
        wording=imported.get("own"),
        absent_before=tuple(imported.get("before", ())),
        absent_after=tuple(imported.get("after", ())),
    )


@dataclass(frozen=True)
class StoredSteps:
    """A session's steps, each read only when it is reached."""

    read: Reader
    session_id: str

    def __iter__(self) -> Iterator[Step]:
        with self.read() as db:
            for row in step_rows(db, self.session_id):
                yield as_step(self.read, row, capture_of(db, row))


def _operation(row: StepRow, capture: Capture) -> str:
    """The step's operation. Earlier releases stored a file's `original_op` even if they did not know it."""
    if isinstance(capture, Mind2WebCapture) and row.op == capture.record["operation"].get("original_op"):
        return capture.op
    return row.op


def _image(read: Reader, digest: str) -> bytes:
    with read() as db:
        return blobs.get_image(db, digest)

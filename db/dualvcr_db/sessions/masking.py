"""A mask as a rule of its session: for the steps that it has, those yet to arrive, and whatever is saved later.

It cannot be undone, because nothing may keep the secret: neither the log nor the rule itself.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from sqlalchemy import select
from sqlalchemy.orm import Session

from dualvcr_db.schema import blobs
from dualvcr_db.schema.tables import EditRow, MaskRow, SessionRow, StepRow
from dualvcr_db.sessions import archives, flags, outcomes, steps
from dualvcr_db.sessions.step_masking import POINT_COLUMNS, WORD_COLUMNS, OpenStep, blur_point, map_column
from dualvcr_replay.dom.geometry import Box
from dualvcr_replay.episode.archive import Archive
from dualvcr_replay.episode.capture import BrowserCapture
from dualvcr_replay.episode.operations import SELECT, TYPE
from dualvcr_replay.errors import UserError
from dualvcr_replay.redaction.anchors import anchors_of, mask_at
from dualvcr_replay.redaction.archives import check_can_be_archived, mask_archive
from dualvcr_replay.redaction.outcomes import map_outcome
from dualvcr_replay.redaction.redactor import Redactor, map_strings
from dualvcr_replay.redaction.rules import ParameterMask, Rule, fields_under, is_maskable
from dualvcr_replay.redaction.task_secrets import TaskSecret
from dualvcr_replay.sample.masks import Mask, PlaceMask, RegionMask, TextMask, ValueMask, masked_text
from dualvcr_replay.sample.model import MASK

_LABEL_COLUMNS = ("role", "name", "caption", "value", "message", "descriptions", "target", "pointed", "also")
_NOWHERE = "That text stands nowhere in this session as whole words. If it is part of an image, mask the region."


def stored_rules(db: Session, session_id: str) -> list[dict[str, Any]]:
    """Return a session's masks as JSON, oldest first."""
    return list(db.scalars(select(MaskRow.rule).where(MaskRow.session_id == session_id).order_by(MaskRow.number)))


def redactor_of(db: Session, session_id: str, secrets: Sequence[TaskSecret] = ()) -> Redactor:
    """Build the redactor for a session's masks and these secrets of its task."""
    return Redactor(secrets, list(map(Rule.model_validate, stored_rules(db, session_id))))


def redact_columns(columns: dict[str, Any], redactor: Redactor) -> dict[str, Any]:
    """Redact what an edit is about to set."""
    redacted = {name: map_column(name, value, redactor.text) for name, value in columns.items()}
    return redacted | {"task": redactor.task(columns["task"])} if "task" in columns else redacted


def add_step(db: Session, session: SessionRow, step: OpenStep, redactor: Redactor) -> None:
    """Redact and store a step that has arrived. What a masked field holds by now is masked everywhere too."""
    entered = set[str]()
    if isinstance(capture := step.capture, BrowserCapture):
        for rule in (rule for rule in redactor.rules if rule.anchors and not rule.is_for_reruns_only):
            entered |= fields_under(mask_at(capture.snapshot, rule.anchors), capture.snapshot)[1]
    step.redact(redactor)
    store(db, step)
    _mask_entered(db, session, (), (value for value in entered if redactor.text(value) == value))


def add_archive(db: Session, session: SessionRow, archive: Archive) -> None:
    """Store an archive with the session's masks applied. Raise UserError if a region is masked."""
    redactor = redactor_of(db, session.id)
    check_can_be_archived(redactor.rules)
    archives.put(db, session.id, mask_archive(archive, redactor.text_masks))


def inherit(db: Session, session: SessionRow, rules: Iterable[Mapping[str, Any]]) -> None:
    """Give a generated session these masks of its source. A region is masked in every step that has its elements."""
    for rule in map(Rule.model_validate, rules):
        if mask := rule.text_mask():
            _mask_text(db, session, mask, rule)
        elif rule.anchors:
            archives.remove(db, session.id)
            entered = _MaskedFields()
            for step in (open_step(db, row) for row in steps.step_rows(db, session.id, deleted_too=True)):
                if isinstance(step.capture, BrowserCapture):
                    _mask_place(db, step, mask_at(step.capture.snapshot, rule.anchors), entered)
            _store_rule(db, session, rule)
            _mask_entered(db, session, entered.names, entered.values)


class Preview(NamedTuple):
    """What masking a text would hide: its occurrences, the steps that hold it, and the screenshots to be dropped."""

    places: Counter[str]
    """Each with the words around it."""
    steps: int
    stale_pictures: int


def preview(db: Session, session: SessionRow, value: str) -> Preview:
    """Return what `mask_value` would hide. Raise UserError if the text occurs nowhere."""
    mask, rows, reached = ValueMask(value), steps.step_rows(db, session.id, deleted_too=True), 0
    _masked_columns({"task": session.task, "details": session.details}, [mask])
    for row in rows:
        earlier = mask.found.total()
        steps.capture_of(db, row).masked(mask)
        _masked_columns({column: getattr(row, column, None) for column in WORD_COLUMNS}, [mask])
        if outcome := steps.outcome_of(row):
            map_outcome(outcome, mask.applied)
        reached += mask.found.total() > earlier
    for edit in _edits(db, session):
        _masked_columns(edit.before, [mask])
    if archive := archives.load(db, session.id):
        mask_archive(archive, [mask])
    if not mask.found:
        raise UserError(_NOWHERE)
    return Preview(mask.found, reached, sum(row.screenshot_state == "stale" for row in rows))


def mask_value(db: Session, session: SessionRow, value: str) -> None:
    """Mask a text in the whole session, and keep it as a rule. Raise UserError if it occurs nowhere."""
    mask = ValueMask(value)
    _mask_text(db, session, mask, Rule(phrase=mask.phrase))
    if not mask.found:
        raise UserError(_NOWHERE)


def mask_region(db: Session, session: SessionRow, drawn_on: StepRow, region: Box, *, in_every_step: bool) -> None:
    """Mask a region. A field in it is masked in every step, and what it held wherever the session repeats that."""
    if min(region.width, region.height) < 1:
        raise UserError("Drag over the picture to choose a region.")
    archives.remove(db, session.id)  # A script may have drawn the region from data that looks quite different.
    source, drawn = open_step(db, drawn_on), RegionMask(region)
    snapshot = source.capture.snapshot if isinstance(source.capture, BrowserCapture) else None
    anchors = anchors_of(snapshot, region, only_fields=not in_every_step) if snapshot else []
    entered = _MaskedFields()
    _mask_place(db, source, drawn, entered, is_drawn_on=True)
    for row in (stored for stored in steps.step_rows(db, session.id, deleted_too=True) if stored is not drawn_on):
        step = open_step(db, row)
        if anchors and isinstance(step.capture, BrowserCapture):
            _mask_place(db, step, mask_at(step.capture.snapshot, anchors), entered)
        elif in_every_step and not snapshot:  # An imported page has no tree to follow.
            _mask_place(db, step, RegionMask(region), entered)
        elif row.value.strip() in drawn.hidden - {"", MASK}:
            entered.values.add(row.value)
            step.mask(ValueMask(row.value))
            store(db, step)
    if anchors:
        _store_rule(db, session, Rule(anchors=anchors))
    if snapshot and not in_every_step:
        _store_rule(db, session, Rule(anchors=anchors_of(snapshot, region), is_for_reruns_only=True))
    _mask_entered(db, session, entered.names, entered.values)
    outcomes.apply_mask(db, session, entered.texts)


def open_step(db: Session, row: StepRow) -> OpenStep:
    """Load a step's page and screenshot, so that they can be masked."""
    return OpenStep(row, steps.capture_of(db, row), blobs.get_image(db, row.screenshot) if row.screenshot else None)


def store(db: Session, step: OpenStep) -> None:
    """Write a new or changed step with its page and screenshot, and release the blobs that it had before."""
    row, old = step.row, (step.row.page, step.row.screenshot)
    page = blobs.put_document(db, step.capture.to_json())
    row.page, row.screenshot = page, blobs.put_image(db, step.picture) if step.picture else None
    flags.examine(row, step.capture)
    db.add(row)
    flags.mark_duplicates_around(db, row)
    blobs.release(db, old)


@dataclass
class _MaskedFields:
    """The names of the fields that a region has reached, what they held, and all the texts that it hid."""

    names: set[str] = field(default_factory=set)
    values: set[str] = field(default_factory=set)
    texts: set[str] = field(default_factory=set)


def _store_rule(db: Session, session: SessionRow, rule: Rule) -> None:
    db.add(MaskRow(session_id=session.id, rule=rule.model_dump(mode="json")))


def _mask_text(db: Session, session: SessionRow, mask: TextMask, rule: Rule) -> None:
    session.task, session.details = mask.applied(session.task), map_strings(session.details, mask.applied)
    for row in steps.step_rows(db, session.id, deleted_too=True):
        step = open_step(db, row)
        step.mask(mask)
        store(db, step)
    for edit in _edits(db, session):
        edit.before, edit.after = (_masked_columns(side, [mask]) for side in (edit.before, edit.after))
    outcomes.apply_mask(db, session)
    archives.mask(db, session.id, mask)
    _store_rule(db, session, rule)


def _mask_entered(db: Session, session: SessionRow, names: Collection[str], values: Iterable[str]) -> None:
    """Mask what fields held wherever it went: into later pages, and by a GET form into their URLs."""
    for value in sorted(filter(is_maskable, values), key=len, reverse=True):
        mask = ValueMask(value)
        _mask_text(db, session, mask, Rule(phrase=mask.phrase))
    if names:
        _mask_text(db, session, ParameterMask(sorted(names)), Rule(parameters=sorted(names)))


def _mask_place(
    db: Session, step: OpenStep, mask: PlaceMask, entered: _MaskedFields, *, is_drawn_on: bool = False
) -> None:
    """Mask a part of one step, and add its fields to `entered`. The step's edits lose what its label has lost."""
    row = step.row
    if isinstance(step.capture, BrowserCapture):
        names, values = fields_under(mask, step.capture.snapshot)
        entered.names |= names
        entered.values |= values
    label = {column: getattr(row, column) for column in _LABEL_COLUMNS}
    step.mask(mask, spares_stale_picture=is_drawn_on)
    entered.texts |= mask.hidden
    store(db, step)
    changed = {column: getattr(row, column) for column, old in label.items() if getattr(row, column) != old}
    if "value" in changed and row.op in (TYPE, SELECT):
        entered.values.add(label["value"])
    for edit in db.scalars(select(EditRow).where(EditRow.session_id == row.session_id, EditRow.step == row.id)):
        edit.before, edit.after = (
            {
                column: blur_point(value, mask)
                if column in POINT_COLUMNS
                else changed.get(column, _unless_hidden(column, value, mask))
                for column, value in side.items()
            }
            for side in (edit.before, edit.after)
        )


def _unless_hidden(column: str, value: Any, mask: PlaceMask) -> Any:
    """Return a logged column with the texts that the region hid masked.

    An earlier label may have named another element of the region.
    """
    return map_column(column, value, lambda words: MASK if words and words in mask.hidden else words)


def _masked_columns(columns: dict[str, Any], masks: Iterable[Mask]) -> dict[str, Any]:
    return {
        column: map_column(column, value, lambda words: masked_text(words, masks)) for column, value in columns.items()
    }


def _edits(db: Session, session: SessionRow) -> list[EditRow]:
    return list(db.scalars(select(EditRow).where(EditRow.session_id == session.id)))

"""What masking a region would hide, found by masking a copy of the session."""

from __future__ import annotations

from collections import Counter
from typing import NamedTuple

from sqlalchemy import create_engine, insert, select
from sqlalchemy.orm import Session

from dualvcr_db.review.editing import Editor
from dualvcr_db.review.edits import MaskRegion
from dualvcr_db.schema.tables import ArchiveBodyRow, ArchiveRow, Base, BlobRow, SessionRow, StepRow
from dualvcr_db.sessions import archives, steps
from dualvcr_db.sessions.authors import Member
from dualvcr_replay.dom.index import PageIndex
from dualvcr_replay.episode.capture import BrowserCapture
from dualvcr_replay.sample.page import innermost


class RegionPreview(NamedTuple):
    """The texts that masking a region would hide, and the number of steps that it would change."""

    texts: list[str]
    """The texts that would be masked, in whole or in part."""
    steps: int
    deletes_archive: bool


def preview_region(db: Session, session: SessionRow, edit: MaskRegion, author: Member) -> RegionPreview:
    """Apply the mask to a copy in memory, so that no recorder has to wait for the store, and compare the two."""
    engine = create_engine("sqlite://")
    try:
        Base.metadata.create_all(engine)
        with Session(engine) as copy:
            _copy(db, session, copy)
            Editor(copy, copy.get_one(SessionRow, session.number), author).apply(edit)
            texts, changed = Counter[str](), 0
            for old in steps.step_rows(db, session.id, deleted_too=True):
                new = copy.get_one(StepRow, old.number)
                if (old.page, old.screenshot, old.value) != (new.page, new.screenshot, new.value):
                    texts += _texts(db, old) - _texts(copy, new)
                    changed += 1
            return RegionPreview(list(texts), changed, archives.has_archive(db, session.id))
    finally:
        engine.dispose()


def _copy(db: Session, session: SessionRow, copy: Session) -> None:
    own = StepRow.session_id == session.id
    conditions = {
        SessionRow.__tablename__: SessionRow.id == session.id,
        BlobRow.__tablename__: BlobRow.digest.in_(
            select(StepRow.page).where(own).union(select(StepRow.screenshot).where(own))
        ),
    }
    archived = ArchiveRow.__table__, ArchiveBodyRow.__table__
    for table in (table for table in Base.metadata.sorted_tables if table not in archived):
        condition = table.c.session_id == session.id if "session_id" in table.c else conditions.get(table.name)
        if condition is not None and (rows := db.execute(select(table).where(condition)).mappings().all()):
            copy.execute(insert(table), list(map(dict, rows)))


def _texts(db: Session, row: StepRow) -> Counter[str]:
    capture = steps.capture_of(db, row)
    if isinstance(capture, BrowserCapture):
        shown = list(PageIndex(capture.snapshot).texts.values())
    else:
        leaves = innermost(page := capture.page(None))
        shown = [page.words(candidate.id) for candidate in page.candidates if candidate.id in leaves]
    return Counter(filter(None, (*shown, row.name, row.value)))

"""Each session's archive. A body that several archives have, such as an app's script, is stored once."""

from __future__ import annotations

import json
import zlib
from collections.abc import Sequence
from functools import cache, partial

from sqlalchemy import delete, exists, select
from sqlalchemy.orm import Session

from dualvcr_db.schema import blobs
from dualvcr_db.schema.tables import ArchiveBodyRow, ArchiveRow
from dualvcr_replay.episode.archive import Archive
from dualvcr_replay.formats.har import archive_of, har_of
from dualvcr_replay.redaction.archives import mask_archive
from dualvcr_replay.sample.masks import TextMask


def has_archive(db: Session, session_id: str) -> bool:
    """Tell whether a session has an archive."""
    return bool(db.scalar(select(exists().where(ArchiveRow.session_id == session_id))))


def load(db: Session, session_id: str) -> Archive | None:
    """Read a session's archive. Return None if it has none."""
    packed = db.scalar(select(ArchiveRow.har).where(ArchiveRow.session_id == session_id))
    return archive_of(json.loads(zlib.decompress(packed)), cache(partial(blobs.get_document, db))) if packed else None


def put(db: Session, session_id: str, archive: Archive) -> None:
    """Store a session's archive in the place of its earlier one."""
    earlier = _detach(db, session_id)
    digests = {body: blobs.put_body(db, body) for body in {exchange.body for exchange in archive.exchanges}}
    har = json.dumps(har_of(archive, digests.__getitem__))
    db.add(ArchiveRow(session_id=session_id, har=zlib.compress(har.encode())))
    db.add_all(ArchiveBodyRow(session_id=session_id, digest=digest) for digest in digests.values())
    db.flush()
    blobs.release(db, earlier)


def mask(db: Session, session_id: str, text_mask: TextMask) -> None:
    """Mask a text in a session's archive, if it has one."""
    if (archive := load(db, session_id)) and (masked := mask_archive(archive, [text_mask])) != archive:
        put(db, session_id, masked)


def remove(db: Session, session_id: str) -> None:
    """Delete a session's archive, with the bodies that no other has."""
    blobs.release(db, _detach(db, session_id))


def _detach(db: Session, session_id: str) -> Sequence[str]:
    """Delete the archive's rows, and return the digests of its bodies."""
    db.execute(delete(ArchiveRow).where(ArchiveRow.session_id == session_id))
    own = ArchiveBodyRow.session_id == session_id
    return db.scalars(delete(ArchiveBodyRow).where(own).returning(ArchiveBodyRow.digest)).all()

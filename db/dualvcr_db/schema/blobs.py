"""Content that is stored once, however many steps use it."""

from __future__ import annotations

import hashlib
import zlib
from collections.abc import Iterable

from sqlalchemy import delete, exists, select
from sqlalchemy.orm import Session

from dualvcr_db.schema.tables import ArchiveBodyRow, BlobRow, StepRow


def put_image(db: Session, data: bytes) -> str:
    """Store an image as it is, and return its digest."""
    return _put(db, data, compress=False)


def put_document(db: Session, text: str) -> str:
    """Store a text compressed, and return its digest."""
    return _put(db, text.encode(), compress=True)


def put_body(db: Session, body: bytes) -> str:
    """Store a response's body as a document, and return its digest. An image may have the same bytes, uncompressed."""
    return _put(db, body, compress=True, prefix="body-")


def get_image(db: Session, digest: str) -> bytes:
    """Return the bytes that are stored under this digest."""
    return db.execute(select(BlobRow.data).where(BlobRow.digest == digest)).scalar_one()


def get_document(db: Session, digest: str) -> bytes:
    """Return the decompressed document that is stored under this digest."""
    return zlib.decompress(get_image(db, digest))


def release(db: Session, digests: Iterable[str | None]) -> None:
    """Delete those of these blobs that no step or archive uses any more."""
    for digest in set(digests) - {None}:
        used = exists().where((StepRow.page == digest) | (StepRow.screenshot == digest))
        is_archived = exists().where(ArchiveBodyRow.digest == digest)
        db.execute(delete(BlobRow).where(BlobRow.digest == digest, ~used, ~is_archived))


def _put(db: Session, content: bytes, *, compress: bool, prefix: str = "") -> str:
    digest = prefix + hashlib.sha256(content).hexdigest()
    if not db.scalar(select(exists().where(BlobRow.digest == digest))):
        db.add(BlobRow(digest=digest, data=zlib.compress(content, 3) if compress else content))
        db.flush()
    return digest

"""The schema. Every change to it needs a migration in migrations/versions."""

from __future__ import annotations

import time
from typing import Any, ClassVar

from sqlalchemy import JSON, BigInteger, Double, ForeignKey, Index, MetaData, Text, UniqueConstraint, false, true
from sqlalchemy.orm import DeclarativeBase, Mapped, column_property, mapped_column

IMPORTING = "importing"

# Pages and browsers hold these numbers. Otherwise SQLite gives that of a deleted last row to the next one.
_NEVER_REUSES_NUMBERS = {"sqlite_autoincrement": True}


def now() -> int:
    """Return the time in milliseconds since 1970, the unit of every time in the store."""
    return time.time_ns() // 1_000_000


class Base(DeclarativeBase):
    """The base class of all tables."""

    # SQLite can only alter constraints that have names.
    metadata = MetaData(
        naming_convention={
            "pk": "pk_%(table_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
            "uq": "uq_%(table_name)s_%(column_0_name)s",
            "ix": "ix_%(table_name)s_%(column_0_name)s",
        }
    )
    type_annotation_map: ClassVar = {str: Text, dict[str, Any]: JSON, list[Any]: JSON}


class BlobRow(Base):
    """Content stored once, under its SHA-256. Documents are compressed with zlib; images are not."""

    __tablename__ = "blobs"

    digest: Mapped[str] = mapped_column(primary_key=True)
    data: Mapped[bytes]


class SessionRow(Base):
    """One episode: a recording, an imported task or a model's run."""

    __tablename__ = "sessions"
    __table_args__ = _NEVER_REUSES_NUMBERS

    number: Mapped[int] = mapped_column(primary_key=True)
    id: Mapped[str] = mapped_column(unique=True)
    task: Mapped[str]
    details: Mapped[dict[str, Any]]
    source: Mapped[str]
    """`recorded`, `imported`, `generated` by a rerun, or `run` for what a model did by itself."""
    status: Mapped[str]
    """`recording`, `finished` or `rejected`; `importing` until all the episodes of its import are stored."""
    blind: Mapped[bool] = mapped_column(default=False)
    started_at: Mapped[int] = mapped_column(BigInteger)
    finished_at: Mapped[int | None] = mapped_column(BigInteger)
    annotator: Mapped[str] = mapped_column(server_default="owner")
    assignment: Mapped[int | None] = mapped_column(index=True)
    verdict: Mapped[str] = mapped_column(server_default="")
    """A reviewer's: `approved`, `rejected` or none. It overrules the status."""
    version: Mapped[int] = mapped_column(server_default="0")
    """Counts changes. An edit names the version that its author saw."""
    verdict_changes: Mapped[int] = mapped_column(server_default="0")
    revision: Mapped[int] = column_property(version - verdict_changes)
    """Counts changes to the steps and words, which are all that a replay or a rerun depends on."""


def _session_key() -> Mapped[str]:
    return mapped_column(ForeignKey(SessionRow.id, ondelete="CASCADE"), index=True)


class StepRow(Base):
    """One step of a session: what was captured, its label, and what the model suggested."""

    __tablename__ = "steps"
    __table_args__ = (UniqueConstraint("session_id", "id"), Index(None, "page"), Index(None, "screenshot"))

    number: Mapped[int] = mapped_column(primary_key=True)
    session_id: Mapped[str] = _session_key()
    id: Mapped[str]
    at: Mapped[int] = mapped_column(BigInteger)
    """Steps are ordered by this, then by number."""
    is_timed: Mapped[bool] = mapped_column(server_default=true())
    """Whether `at` is a real time. If the source gave none, `at` only keeps the order."""

    # The capture, which only masking changes.
    page: Mapped[str] = mapped_column(ForeignKey(BlobRow.digest))
    page_format: Mapped[str] = mapped_column(server_default="snapshot")
    """A key of `CAPTURES`. A `mind2web` page is a whole Mind2Web action, which also names its own targets."""
    screenshot: Mapped[str | None] = mapped_column(ForeignKey(BlobRow.digest))
    screenshot_state: Mapped[str]
    """`fresh`, `stale` or `missing`."""
    screenshot_viewport: Mapped[str | None]
    """The area that a captured picture shows. Imported pictures are page-aligned and have none."""
    warnings: Mapped[list[Any]] = mapped_column(default=list)

    target: Mapped[int | None]
    """The node of a snapshot that was acted on, if the action had one."""

    # The label, which review can change.
    deleted: Mapped[bool] = mapped_column(server_default=false())
    pointed: Mapped[str | None]
    """The element that takes the place of the captured target. In an accessibility tree, which has none, the target."""
    also: Mapped[list[Any]] = mapped_column(server_default="[]")
    """Further acceptable candidates."""
    role: Mapped[str] = mapped_column(default="")
    name: Mapped[str] = mapped_column(default="")
    caption: Mapped[str] = mapped_column(server_default="")
    op: Mapped[str]
    value: Mapped[str]
    point: Mapped[list[Any] | None]
    destination: Mapped[str | None]
    drop_point: Mapped[list[Any] | None]
    distance: Mapped[float | None] = mapped_column(Double)
    message: Mapped[str] = mapped_column(server_default="")
    modifiers: Mapped[list[Any]] = mapped_column(server_default="[]")
    button: Mapped[str] = mapped_column(server_default="left")
    click_count: Mapped[int] = mapped_column(server_default="1")

    outcome: Mapped[dict[str, Any] | None] = mapped_column(JSON(none_as_null=True))
    """An `Outcome`. None if the step's recorder did not watch for one."""

    flags: Mapped[str | None]
    """Why it is suspect, with commas between. None until it has been examined."""
    row_key: Mapped[dict[str, Any] | None] = mapped_column(JSON(none_as_null=True))
    """An `agreement.StepKey`. None until agreement asks for it."""

    # What an imported step's file said in `action_reprs`.
    descriptions: Mapped[dict[str, Any] | None]

    # What the model offered, and what the user did with it.
    model: Mapped[str | None]
    suggestions: Mapped[list[Any]] = mapped_column(default=list)
    feedback: Mapped[str] = mapped_column(default="not_shown")
    """`accepted`, `edited`, `ignored` or `not_shown`. Empty if the source does not say."""


class ReceiptRow(Base):
    """The id of a change that was applied, so that sending it again does nothing."""

    __tablename__ = "receipts"

    id: Mapped[str] = mapped_column(primary_key=True)
    session_id: Mapped[str] = _session_key()


class EditRow(Base):
    """A change made in review. `before` and `after` hold the columns that it set, and are empty for a mask."""

    __tablename__ = "edits"
    __table_args__ = _NEVER_REUSES_NUMBERS

    number: Mapped[int] = mapped_column(primary_key=True)
    session_id: Mapped[str] = _session_key()
    step: Mapped[str | None]
    author: Mapped[str]
    at: Mapped[int] = mapped_column(BigInteger, default=now)
    kind: Mapped[str]
    before: Mapped[dict[str, Any]] = mapped_column(default=dict)
    after: Mapped[dict[str, Any]] = mapped_column(default=dict)
    undone: Mapped[bool] = mapped_column(default=False)

    @property
    def is_mask(self) -> bool:
        """Return whether the edit masked something, which is final."""
        return self.kind.startswith("mask")

    @property
    def can_be_undone(self) -> bool:
        """Return whether the edit changed columns, is still in force, and is not itself an undo."""
        return bool(self.after) and not self.undone and self.kind != "undo"


class MaskRow(Base):
    """A mask of a session, as a `redaction.rules.Rule` in JSON."""

    __tablename__ = "masks"

    number: Mapped[int] = mapped_column(primary_key=True)
    session_id: Mapped[str] = _session_key()
    rule: Mapped[dict[str, Any]]


class RerunRow(Base):
    """A session's latest rerun. An edit of its steps or words removes it."""

    __tablename__ = "reruns"

    session_id: Mapped[str] = mapped_column(ForeignKey(SessionRow.id, ondelete="CASCADE"), primary_key=True)
    at: Mapped[int] = mapped_column(BigInteger)
    state: Mapped[str]
    """`passed`, `failed` or `not started`."""
    healed_steps: Mapped[int]
    reason: Mapped[str]
    address: Mapped[str]
    report: Mapped[bytes | None] = mapped_column(deferred=True)
    """A page of HTML, compressed with zlib."""
    has_report: Mapped[bool] = column_property(report.is_not(None))


class ArchiveRow(Base):
    """The site's responses during a session, or during its latest rerun that kept them."""

    __tablename__ = "archives"

    session_id: Mapped[str] = mapped_column(ForeignKey(SessionRow.id, ondelete="CASCADE"), primary_key=True)
    har: Mapped[bytes]
    """HAR, compressed with zlib, with the digest of a blob in the place of each body."""


class ArchiveBodyRow(Base):
    """An archive's use of a blob."""

    __tablename__ = "archive_bodies"

    session_id: Mapped[str] = mapped_column(ForeignKey(SessionRow.id, ondelete="CASCADE"), primary_key=True)
    digest: Mapped[str] = mapped_column(ForeignKey(BlobRow.digest), primary_key=True, index=True)


class MemberRow(Base):
    """A member of the team, with the hash of their token."""

    __tablename__ = "members"

    name: Mapped[str] = mapped_column(primary_key=True)
    role: Mapped[str]
    """`annotator` or `reviewer`."""
    token_digest: Mapped[str | None] = mapped_column(unique=True)
    """The SHA-256 of the member's token, or None once it is revoked."""


class AssignmentRow(Base):
    """A line of the team's task list."""

    __tablename__ = "assignments"
    __table_args__ = _NEVER_REUSES_NUMBERS

    number: Mapped[int] = mapped_column(primary_key=True)
    task: Mapped[str]
    url: Mapped[str]
    details: Mapped[dict[str, Any]]
    people: Mapped[int]
    encrypted: Mapped[str | None]
    """The task and the address with the secrets that are masked above. It is empty if they have none, and None in a
    row of an earlier release that has yet to be masked."""


class ClaimRow(Base):
    """An assignment that was handed to someone."""

    __tablename__ = "claims"

    assignment: Mapped[int] = mapped_column(ForeignKey(AssignmentRow.number, ondelete="CASCADE"), primary_key=True)
    annotator: Mapped[str] = mapped_column(primary_key=True)
    skipped_because: Mapped[str | None]
    is_released: Mapped[bool] = mapped_column(server_default=false())
    """Whether it was taken back. The row stays, so that a recording which still arrives counts for the task."""

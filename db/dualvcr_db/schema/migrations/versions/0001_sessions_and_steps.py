"""Sessions, steps, events, blobs and receipts."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def _session_key() -> sa.Column[str]:
    return sa.Column(
        "session_id", sa.Text, sa.ForeignKey("sessions.id", ondelete="CASCADE"), nullable=False, index=True
    )


def upgrade() -> None:
    op.create_table(
        "blobs",
        sa.Column("digest", sa.Text, primary_key=True),
        sa.Column("data", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "sessions",
        sa.Column("number", sa.Integer, primary_key=True),
        sa.Column("id", sa.Text, nullable=False, unique=True),
        sa.Column("task", sa.Text, nullable=False),
        sa.Column("details", sa.JSON, nullable=False),
        sa.Column("source", sa.Text, nullable=False),
        sa.Column("status", sa.Text, nullable=False),
        sa.Column("blind", sa.Boolean, nullable=False),
        sa.Column("started_at", sa.BigInteger, nullable=False),
        sa.Column("finished_at", sa.BigInteger),
    )
    op.create_table(
        "steps",
        sa.Column("number", sa.Integer, primary_key=True),
        _session_key(),
        sa.Column("id", sa.Text, nullable=False),
        sa.Column("at", sa.BigInteger, nullable=False),
        sa.Column("page", sa.Text, sa.ForeignKey("blobs.digest"), nullable=False, index=True),
        sa.Column("screenshot", sa.Text, sa.ForeignKey("blobs.digest"), index=True),
        sa.Column("screenshot_state", sa.Text, nullable=False),
        sa.Column("screenshot_viewport", sa.Text),
        sa.Column("warnings", sa.JSON, nullable=False),
        sa.Column("target", sa.Integer),
        sa.Column("role", sa.Text, nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("op", sa.Text, nullable=False),
        sa.Column("value", sa.Text, nullable=False),
        sa.Column("descriptions", sa.JSON),
        sa.Column("model", sa.Text),
        sa.Column("suggestions", sa.JSON, nullable=False),
        sa.Column("feedback", sa.Text, nullable=False),
        sa.UniqueConstraint("session_id", "id"),
    )
    op.create_table(
        "events",
        sa.Column("number", sa.Integer, primary_key=True),
        _session_key(),
        sa.Column("at", sa.BigInteger, nullable=False),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("detail", sa.Text, nullable=False),
    )
    op.create_table("receipts", sa.Column("id", sa.Text, primary_key=True), _session_key())

"""The responses of a session's site, with each body stored once."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.create_table(
        "archives",
        sa.Column("session_id", sa.Text, sa.ForeignKey("sessions.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("har", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "archive_bodies",
        sa.Column("session_id", sa.Text, sa.ForeignKey("sessions.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("digest", sa.Text, sa.ForeignKey("blobs.digest"), primary_key=True, index=True),
    )

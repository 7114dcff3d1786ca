"""Editable labels with their log, members, and the task list."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    # Columns are only added. To alter a table SQLite drops it, which would cascade to the steps.
    op.add_column("sessions", sa.Column("annotator", sa.Text, nullable=False, server_default="owner"))
    op.add_column("sessions", sa.Column("assignment", sa.Integer, index=True))
    op.add_column("sessions", sa.Column("verdict", sa.Text, nullable=False, server_default=""))
    op.add_column("sessions", sa.Column("version", sa.Integer, nullable=False, server_default="0"))
    op.add_column("steps", sa.Column("deleted", sa.Boolean, nullable=False, server_default=sa.false()))
    op.add_column("steps", sa.Column("pointed", sa.Text))
    op.add_column("steps", sa.Column("also", sa.JSON, nullable=False, server_default="[]"))
    op.add_column("steps", sa.Column("flags", sa.Text))
    op.create_table(
        "edits",
        sa.Column("number", sa.Integer, primary_key=True),
        sa.Column("session_id", sa.Text, sa.ForeignKey("sessions.id", ondelete="CASCADE"), nullable=False, index=True),
        sa.Column("step", sa.Text),
        sa.Column("author", sa.Text, nullable=False),
        sa.Column("at", sa.BigInteger, nullable=False),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("before", sa.JSON, nullable=False),
        sa.Column("after", sa.JSON, nullable=False),
        sa.Column("undone", sa.Boolean, nullable=False),
    )
    op.create_table(
        "members",
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("role", sa.Text, nullable=False),
        sa.Column("token_digest", sa.Text, unique=True),
    )
    op.create_table(
        "assignments",
        sa.Column("number", sa.Integer, primary_key=True),
        sa.Column("task", sa.Text, nullable=False),
        sa.Column("url", sa.Text, nullable=False),
        sa.Column("details", sa.JSON, nullable=False),
        sa.Column("people", sa.Integer, nullable=False),
    )
    op.create_table(
        "claims",
        sa.Column("assignment", sa.Integer, sa.ForeignKey("assignments.number", ondelete="CASCADE"), primary_key=True),
        sa.Column("annotator", sa.Text, primary_key=True),
        sa.Column("skipped_because", sa.Text),
    )

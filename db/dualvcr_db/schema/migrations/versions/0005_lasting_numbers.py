"""Numbers that are never reused, claims that outlast their release, and verdicts counted apart from other edits."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.add_column("sessions", sa.Column("verdict_changes", sa.Integer, nullable=False, server_default="0"))
    op.add_column("claims", sa.Column("is_released", sa.Boolean, nullable=False, server_default=sa.false()))
    op.execute("UPDATE steps SET row_key = NULL WHERE row_key IS NOT NULL")  # Agreement computes them anew.
    if op.get_bind().dialect.name == "sqlite":  # PostgreSQL's sequences never go back.
        for table in ("sessions", "edits", "assignments"):
            with op.batch_alter_table(table, recreate="always", table_kwargs={"sqlite_autoincrement": True}):
                pass

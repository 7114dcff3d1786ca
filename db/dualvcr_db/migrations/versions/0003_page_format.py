"""Each step says what format its page has, so that a step can be without a target."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.add_column("steps", sa.Column("page_format", sa.Text, nullable=False, server_default="snapshot"))
    op.execute("UPDATE steps SET page_format = 'mind2web' WHERE target IS NULL")

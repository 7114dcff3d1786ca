"""A listed task's secrets, encrypted."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.add_column("assignments", sa.Column("encrypted", sa.Text))

"""How a step was pressed, and what followed it."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.add_column("steps", sa.Column("modifiers", sa.JSON, nullable=False, server_default="[]"))
    op.add_column("steps", sa.Column("button", sa.Text, nullable=False, server_default="left"))
    op.add_column("steps", sa.Column("click_count", sa.Integer, nullable=False, server_default="1"))
    op.add_column("steps", sa.Column("outcome", sa.JSON(none_as_null=True)))

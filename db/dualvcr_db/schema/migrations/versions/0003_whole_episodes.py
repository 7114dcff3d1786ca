"""Every action is a step: steps gain a page format and the parts of the new operations, and events become steps."""

import hashlib
import json
import zlib

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

_OPERATIONS_BY_EVENT = {
    "scroll": "SCROLL",
    "back_forward": "BACK",
    "address": "GOTO",
    "reload": "RELOAD",
    "drag": "DRAG",
    "file": "UPLOAD",
    "background_click": "CLICK",
}
_ADD_BLOB = sa.text("INSERT INTO blobs (digest, data) VALUES (:digest, :data) ON CONFLICT DO NOTHING")
_ADD_STEP = sa.text(
    "INSERT INTO steps (session_id, id, at, page, page_format, screenshot_state, warnings, role, name, op, value, "
    "flags, suggestions, feedback) "
    "VALUES (:session, :id, :at, :page, 'missing', 'missing', '[]', '', '', :op, :value, '', '[]', 'not_shown')"
)


def upgrade() -> None:
    for column in (
        sa.Column("page_format", sa.Text, nullable=False, server_default="snapshot"),
        sa.Column("is_timed", sa.Boolean, nullable=False, server_default=sa.true()),
        sa.Column("caption", sa.Text, nullable=False, server_default=""),
        sa.Column("point", sa.JSON),
        sa.Column("destination", sa.Text),
        sa.Column("drop_point", sa.JSON),
        sa.Column("distance", sa.Double),
        sa.Column("message", sa.Text, nullable=False, server_default=""),
    ):
        op.add_column("steps", column)
    op.execute("UPDATE steps SET page_format = 'mind2web', is_timed = false, feedback = '' WHERE target IS NULL")

    db = op.get_bind()
    events = db.execute(sa.text("SELECT number, session_id, at, kind, detail FROM events ORDER BY number")).all()
    for number, session, at, kind, detail in events:
        page = json.dumps({"url": "", "note": detail}, ensure_ascii=False).encode()
        digest = hashlib.sha256(page).hexdigest()
        db.execute(_ADD_BLOB, {"digest": digest, "data": zlib.compress(page)})
        action = {"op": _OPERATIONS_BY_EVENT[kind], "value": detail if kind == "address" else ""}
        db.execute(_ADD_STEP, {"session": session, "id": f"event-{number}", "at": at, "page": digest, **action})
    op.drop_table("events")

"""A number that a page may still hold is never given to another row, also in a store that was migrated."""

import pytest
from alembic import command
from alembic.autogenerate import compare_metadata
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from sqlalchemy import create_engine, text

from dualvcr import UserError
from dualvcr_db.review.edits import Judge
from dualvcr_db.review.reviewing import NotFoundError
from dualvcr_db.schema.tables import Base
from dualvcr_db.sessions.authors import OWNER
from dualvcr_db.store import Store
from tests.support import data
from tests.support.team import listed

ROWS_OF_SCHEMA_0004 = (
    """INSERT INTO assignments (task, url, details, people) VALUES ('Old', '', '{"website": ""}', 1)""",
    "INSERT INTO claims (assignment, annotator) VALUES (1, 'one')",
    "INSERT INTO sessions (id, task, details, source, status, blind, started_at, version) "
    "VALUES ('old', 'Old', '{}', 'imported', 'finished', false, 0, 1)",
    "INSERT INTO edits (session_id, author, at, kind, before, after, undone) "
    "VALUES ('old', 'owner', 0, 'approve', '{}', '{}', false)",
)


@pytest.fixture(params=["sqlite", "postgresql"])
def migrated(request, tmp_path):
    url = f"sqlite:///{tmp_path}/old.db"
    if request.param == "postgresql":
        url = request.getfixturevalue("new_postgresql_database")().replace("postgresql:", "postgresql+psycopg:")
    engine, config = create_engine(url), Config()
    config.set_main_option("script_location", "dualvcr_db.schema:migrations")
    with engine.begin() as config.attributes["connection"]:
        command.upgrade(config, "0004")
        for statement in ROWS_OF_SCHEMA_0004:
            config.attributes["connection"].execute(text(statement))
    with Store(url) as store:
        with engine.connect() as connection:
            assert compare_metadata(MigrationContext.configure(connection), Base.metadata) == []
        yield store
    engine.dispose()


def test_approving_a_deleted_session_approves_no_other(migrated):
    assert [edit.kind for edit in migrated.review.visit(OWNER, 1, 1).edits] == ["approve"]
    migrated.delete(["old"])
    for change in data.start("old"), data.click("old"):
        migrated.apply(change)
    with pytest.raises(NotFoundError):
        migrated.review.edit(OWNER, 1, 1, Judge(kind="approve"))
    migrated.review.edit(OWNER, 2, 1, Judge(kind="reject"))
    assert [(edit.number, edit.kind) for edit in migrated.review.visit(OWNER, 2, 1).edits] == [(2, "reject")]


def test_removing_a_removed_task_removes_no_other(migrated):
    assert migrated.assignments.standings("", range(9))[0].holders == ["one"]
    migrated.assignments.remove(1)
    listed(migrated, "New")
    with pytest.raises(UserError, match="no longer on the list"):
        migrated.assignments.remove(1)
    assert migrated.assignments.next_for("two").number == 2

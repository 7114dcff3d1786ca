"""What is deleted leaves PostgreSQL's files too."""

from pathlib import Path

import psycopg
import pytest

from dualvcr_db.sessions.changes import Start
from dualvcr_db.store import Store


@pytest.fixture
def url(new_postgresql_database):
    return new_postgresql_database()


def start(store, session):
    store.apply(Start(id=f"start-{session}", session=session, at=1, task=f"Buy the {session} hat"))


def table_files(url):
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute("CHECKPOINT")
        query = "SELECT current_setting('data_directory') || '/' || pg_relation_filepath('sessions')"
        folder = Path(connection.execute(query).fetchone()[0]).parent
    return b"".join(path.read_bytes() for path in folder.iterdir())


def test_a_deleted_session_leaves_the_files(url):
    with Store(url) as store:
        start(store, "kept")
        start(store, "canary")
        assert b"the canary hat" in table_files(url)
        store.delete(["canary"])
        files = table_files(url)
    assert (b"the kept hat" in files, b"the canary hat" in files) == (True, False)


def test_a_long_reader_only_delays_the_erasure(url, caplog):
    with Store(url) as store:
        start(store, "kept")
        start(store, "canary")
        with psycopg.connect(url) as reader:
            reader.execute("SELECT * FROM sessions")
            store.delete(["canary"])
            assert b"the canary hat" in table_files(url)
        assert "still in PostgreSQL's files" in caplog.text
    assert b"the canary hat" not in table_files(url)

import json
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext

from dualvcr_db.schema.tables import Base
from dualvcr_db.sessions.changes import RetractStep, ReviseStep
from dualvcr_db.store import Store
from dualvcr_replay.errors import UserError
from dualvcr_replay.formats.files import read_episodes, write_episodes
from tests.support import data
from tests.support.paths import FIXTURES

on_sqlite = pytest.mark.parametrize("any_store", ["sqlite"], indirect=True)


@pytest.fixture
def store(any_store):
    return any_store


def query(store, sql):
    with store._database.engine.connect() as connection:
        return list(map(tuple, connection.exec_driver_sql(sql)))


def apply(store, *changes):
    for change in changes:
        store.apply(change)


def test_migrations_build_the_tables(store):
    with store._database.engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), Base.metadata) == []
    assert "private-password" not in store.name


@on_sqlite
def test_sqlite_is_in_wal_mode(store):
    assert query(store, "PRAGMA journal_mode") == [("wal",)]


def test_a_store_of_the_first_schema_opens_whole(tmp_path):
    with closing(sqlite3.connect(tmp_path / "old.db")) as connection:
        connection.executescript((FIXTURES / "store-0001.sql").read_text(encoding="utf-8"))
    with Store(tmp_path / "old.db", create=False) as store:
        write_episodes(store.episodes(), tmp_path / "out.json")
        assert [
            (session.id, session.annotator, session.status, session.flagged_steps) for session in store.sessions()
        ] == [
            ("s", "owner", "finished", 1),
            ("t1", "owner", "finished", 0),
        ]
        assert [step.action.op for step in store.episode("s").steps if not step.has_page] == ["SCROLL"]
    expected = json.loads((FIXTURES / "store-0001.json").read_bytes())
    assert json.loads((tmp_path / "out.json").read_bytes()) == expected
    assert len(list((tmp_path / "out.screenshots").iterdir())) == 1


def test_every_change_can_be_sent_again(store):
    typed, undone = data.click(op="TYPE", target=3, value="O", role="textbox", name="City"), data.click()
    changes = [
        data.start(),
        typed,
        ReviseStep(**data.stamp(), step=typed.id, value="Os"),
        ReviseStep(**data.stamp(), step=typed.id, value="Oslo"),
        undone,
        RetractStep(**data.stamp(), step=undone.id),
        data.pageless("SCROLL"),
    ]
    apply(store, *changes, *reversed(changes))
    typing = "[textbox]  City -> TYPE: Oslo"
    assert store.context("s") == ("Buy it", ((typing,), (typing, "SCROLL")))


def test_steps_are_in_the_order_they_were_made_in(store):
    first, second = data.click(words="First"), data.click(words="Second")
    apply(store, data.start(), second, first)
    assert store.context("s")[1].in_mind2web == ("[button]  First -> CLICK", "[button]  Second -> CLICK")


def test_many_writers_lose_nothing(store):
    store.apply(data.start())
    steps = [data.click(words=f"Step {number % 5}") for number in range(40)]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(store.apply, steps * 2))
    assert store.sessions()[0].steps == 40


def test_content_is_stored_once_and_freed_with_its_last_step(store):
    steps = [data.click(picture=data.picture()) for _ in range(2)]
    apply(store, data.start(), *steps)
    counts = []
    for step in steps:
        counts += query(store, "SELECT count(*) FROM blobs")
        store.apply(RetractStep(**data.stamp(), step=step.id))
    assert counts + query(store, "SELECT count(*) FROM blobs") == [(2,), (2,), (0,)]


@on_sqlite
def test_deleting_a_session_leaves_nothing_of_it_in_the_file(store):
    secret = data.click("private-id", "private-name", picture=data.picture("blue"), op="TYPE", value="private-draft")
    apply(store, data.start("private-id", "private-task"), data.start("kept"), data.click("kept"), secret)
    store.apply(data.finish("kept"))
    apply(
        store,
        ReviseStep(**data.stamp("private-id"), step=secret.id, value="private-value, which is longer"),
        data.pageless("GOTO", "private-id", value="private-url"),
    )
    blobs = query(
        store, "SELECT data FROM blobs, steps WHERE digest IN (page, screenshot) AND session_id = 'private-id'"
    )
    traces = [b"private-", *(blob[len(blob) // 2 :][:64] for (blob,) in blobs)]

    def traces_left():
        content = b"".join(path.read_bytes() for path in Path(store.name).parent.iterdir())
        return [trace in content for trace in traces]

    assert traces_left() == [True] * 4
    store.delete(["private-id"])
    assert traces_left() == [False] * 4
    assert [step.description for task in store.episodes() for step in task.steps] == ["[button]  Buy -> CLICK"]


def test_import_then_export_changes_nothing(store, tmp_path):
    odd = {**data.task("../odd", steps=1), "note": {"by": ["someone"], "score": 0.5}}
    odd["actions"][0] |= {"pos_candidates": [], "extra": None}
    tasks = [data.task("z"), odd, data.task("empty", steps=0)]
    assert store.import_episodes(read_episodes([data.write(tmp_path / "in.json", tasks)])) == (3, 0)
    assert store.import_episodes(read_episodes([tmp_path / "in.json"])) == (0, 3)
    write_episodes(store.episodes(), tmp_path / "out.json")
    assert json.loads((tmp_path / "out.json").read_bytes()) == tasks
    assert "Café 東京" in (tmp_path / "out.json").read_text(encoding="utf-8")


def test_real_steps_survive_import_and_export(store, tmp_path, real_steps):
    store.import_episodes(read_episodes([real_steps]))
    write_episodes(store.episodes(), tmp_path / "out.json")
    assert json.loads((tmp_path / "out.json").read_bytes()) == json.loads(real_steps.read_bytes())


@pytest.mark.parametrize("name", ["out.json", "out.parquet"])
def test_only_fresh_pictures_travel_and_they_travel_unchanged(store, tmp_path, name):
    fresh = data.picture(viewport=(0, 500, 800, 600))
    apply(store, data.start(), data.click(picture=fresh), data.click(picture=data.picture(fresh=False)), data.finish())
    assert write_episodes(store.episodes(), tmp_path / name).without_picture == 1
    with Store(tmp_path / "other.db") as other:
        other.import_episodes(read_episodes([tmp_path / name]))
        write_episodes(other.episodes(), tmp_path / f"again-{name}")
    (first, stale), (again, _) = (
        next(read_episodes([tmp_path / session_id])).steps for session_id in (name, f"again-{name}")
    )
    assert first.screenshot.read() == again.screenshot.read()
    assert (again.screenshot.open()[1], stale.screenshot) == ((0, 500, 800, 600), None)


@pytest.mark.parametrize(
    ("second", "cause"),
    [({"name": "foreign"}, "no known format"), (data.task(instruction="Other"), "different task")],
)
def test_a_failed_import_stores_nothing(store, tmp_path, second, cause):
    with pytest.raises(UserError, match=cause):
        store.import_episodes(read_episodes([data.write(tmp_path / "in.json", [data.task(), second])]))
    assert (store.sessions(), query(store, "SELECT * FROM blobs")) == ([], [])


@pytest.mark.parametrize(
    ("prepare", "cause"),
    [
        ("CREATE TABLE recipes (name)", "another program"),
        ("CREATE TABLE alembic_version AS SELECT '9999' version_num", "newer"),
    ],
)
def test_a_database_that_is_not_ours_is_left_alone(tmp_path, prepare, cause):
    path = tmp_path / "other.db"
    with closing(sqlite3.connect(path, isolation_level=None)) as connection:
        connection.execute(prepare)
    before = path.read_bytes()
    with pytest.raises(UserError, match=cause):
        Store(path)
    assert path.read_bytes() == before


def test_a_path_and_a_url_name_the_same_database(tmp_path):
    with Store(tmp_path / "new folder" / "100% mine.db") as store:
        store.apply(data.start())
    (tmp_path / "new folder" / "100% mine.db").rename(tmp_path / "moved.db")
    with Store(f"sqlite:///{tmp_path}/moved.db", create=False) as store:
        assert len(store.sessions()) == 1

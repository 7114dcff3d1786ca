"""Work that is killed, or that meets other work."""

import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from dualvcr import UserError
from dualvcr_db.sessions.changes import Finish
from dualvcr_db.store import Store
from dualvcr_replay.atomic import scratch_folder
from dualvcr_replay.formats.files import read_episodes, write_episodes
from dualvcr_replay.scoring.run_folder import RunFolder
from tests.support import data

KILLED_EXPORT = """
import os, signal, sys
from pathlib import Path
from dualvcr_db.store import Store
from dualvcr_replay.formats.files import write_episodes

def dying():
    yield next(Store(sys.argv[1]).episodes())
    os.kill(os.getpid(), signal.SIGKILL)

write_episodes(dying(), Path(sys.argv[2]))
"""


def record(store, *sessions):
    for session in sessions:
        for change in (data.start(session), data.click(session, picture=data.picture()), Finish(**data.stamp(session))):
            store.apply(change)


def test_a_killed_export_leaves_the_old_one_whole_and_the_next_clears_up(store, tmp_path):
    record(store, "a", "b", "c")
    (folder := tmp_path / "exports").mkdir()
    write_episodes(store.episodes(), out := folder / "out.json")
    killed = subprocess.run([sys.executable, "-c", KILLED_EXPORT, store.name, out], check=False)
    assert (killed.returncode, len(list(folder.glob(".*")))) == (-signal.SIGKILL, 1)
    assert [bool(step.screenshot) for episode in read_episodes([out]) for step in episode.steps] == [True] * 3

    store.delete(["b"])
    write_episodes(store.episodes(), out)
    assert (list(folder.glob(".*")), len(list(folder.rglob("*.jpg")))) == ([], 2)


def test_a_scratch_folder_that_is_in_use_is_left_alone(tmp_path):
    with scratch_folder(tmp_path) as first, scratch_folder(tmp_path):
        assert first.is_dir()


@pytest.fixture
def _impatient(monkeypatch):
    """A deletion waits for readers before it empties SQLite's log, and here the reader is its own thread."""
    monkeypatch.setattr("dualvcr_db.schema.database.SECONDS_FOR_A_LOCK", 0.2)


@pytest.mark.usefixtures("_impatient")
@pytest.mark.parametrize("name", ["out.json", "out.jsonl"])
@pytest.mark.parametrize("deleted", ["a", "b"], ids=["the one being written", "a later one"])
def test_an_export_finishes_although_a_session_is_deleted(any_store, tmp_path, name, deleted):
    record(any_store, "a", "b", "c")

    def deleting(steps):
        for step in steps:
            any_store.delete([deleted])
            yield step

    episodes = (
        replace(episode, steps=deleting(episode.steps)) if episode.id == "a" else episode
        for episode in any_store.episodes()
    )
    write_episodes(episodes, tmp_path / name)
    assert [episode.id for episode in read_episodes([tmp_path / name])][-1] == "c"


def test_others_write_while_a_long_import_runs_and_see_none_of_it_early(any_store):
    is_halfway, may_go_on = threading.Event(), threading.Event()

    def slowly():
        yield data.episode(data.task("first"))
        is_halfway.set()
        may_go_on.wait(60)
        yield data.episode(data.task("last"))

    with ThreadPoolExecutor(1) as pool, Store(any_store.url.render_as_string(hide_password=False)) as other:
        long_import = pool.submit(any_store.import_episodes, slowly())
        is_halfway.wait(60)
        assert other.import_episodes([data.episode(data.task("quick"))]) == (1, 0)
        assert [session.id for session in other.sessions()] == ["quick"]
        may_go_on.set()
        assert long_import.result() == (2, 0)
    assert {session.id for session in any_store.sessions()} == {"first", "quick", "last"}


def test_a_second_replay_is_told_that_the_folder_is_in_use(tmp_path):
    with RunFolder(tmp_path).claimed(), pytest.raises(UserError, match="in use"), RunFolder(tmp_path).claimed():
        pass

from pathlib import Path

import pytest
from sqlalchemy import update

from dualvcr import UserError
from dualvcr_db.schema.tables import AssignmentRow
from dualvcr_replay.formats.task_lists.tasks import ListedTask

TASK = "Sign in as ann with password Canary-pw-1 and buy a hat"
URL = "https://shop.example/login?token=canarytoken123456"
MASKED = ("Sign in as ann with password [masked] and buy a hat", "https://shop.example/login?token=[masked]")


def files_of(store):
    return b"".join(path.read_bytes() for path in Path(store.name).parent.glob("store.db*")).lower()


def shown(store):
    return [(standing.task.task, standing.task.url) for standing in store.assignments.standings("", range(9))]


def test_a_listed_password_reaches_the_annotator_and_nothing_else(store):
    assert store.assignments.add([ListedTask(task=TASK, url=URL)] * 2, people=1) == 1
    assert (shown(store), store.assignments.count("Canary")) == ([MASKED], 0)
    assert store.assignments.next_for("one") == (1, TASK, URL)
    assert b"buy a hat" in files_of(store)
    assert b"canary" not in files_of(store)


def test_tasks_that_differ_only_in_a_secret_are_both_listed(any_store):
    tasks = [TASK, TASK.replace("pw-1", "pw-2")]
    assert [any_store.assignments.add([ListedTask(task=task) for task in tasks], 1) for _ in range(2)] == [2, 0]
    assert [any_store.assignments.next_for(name).task for name in ("one", "two")] == tasks


def test_an_edit_keeps_the_secrets_whose_masks_it_leaves_standing(store):
    store.assignments.add([ListedTask(task=TASK, url=URL)], people=1)
    store.assignments.change(1, ListedTask(task=MASKED[0].replace("hat", "cap"), url=MASKED[1]))
    assert store.assignments.next_for("one") == (1, TASK.replace("hat", "cap"), URL)
    with pytest.raises(UserError, match="unclear which secret"):
        store.assignments.change(1, ListedTask(task=f"{MASKED[0]} with PIN [masked]"))
    store.assignments.change(1, ListedTask(task=TASK.replace("hat", "cap").replace("pw-1", "pw-3"), url=MASKED[1]))
    assert "Canary-pw-3" in store.assignments.next_for("one").task


def test_without_its_key_a_task_is_refused_until_the_list_is_uploaded_again(store, tmp_path, monkeypatch):
    store.assignments.add([ListedTask(task=TASK, url=URL)], people=1)
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "another account"))
    with pytest.raises(UserError, match=r"upload the list again, or copy task-list\.key"):
        store.assignments.next_for("one")
    assert store.assignments.add([ListedTask(task=TASK, url=URL)], people=1) == 0
    assert store.assignments.next_for("two") == (1, TASK, URL)


def test_passwords_that_an_earlier_release_listed_are_encrypted(store):
    store.assignments.add([ListedTask(task="Buy a hat")], people=1)
    with store.assignments.database.transaction(writes=True) as db:
        db.execute(update(AssignmentRow).values(task=TASK, url=URL, encrypted=None))
    assert b"canary" in files_of(store)
    store.assignments.encrypt_old_secrets()
    assert (shown(store), store.assignments.next_for("one")) == ([MASKED], (1, TASK, URL))
    assert b"canary" not in files_of(store)

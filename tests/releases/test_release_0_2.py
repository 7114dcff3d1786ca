"""A store, an episode file and a run folder that commit 6b829a9 wrote open whole."""

import json
import sqlite3
from contextlib import closing

import pytest

from dualvcr_db.review.edits import Undo
from dualvcr_db.sessions.authors import OWNER
from dualvcr_db.sessions.changes import AddStep
from dualvcr_db.store import Store
from dualvcr_replay.formats.files import read_episodes, write_episodes
from dualvcr_replay.scoring.run_folder import RunFolder
from tests.support import command, data
from tests.support.paths import FIXTURES

RELEASE = FIXTURES / "release-0.2.0"
EPISODES = RELEASE / "episodes.jsonl"
EXPECTED = json.loads((RELEASE / "store.json").read_bytes())


@pytest.fixture
def released(tmp_path):
    with closing(sqlite3.connect(tmp_path / "old.db")) as connection:
        connection.executescript((RELEASE / "store.sql").read_text(encoding="utf-8"))
    with Store(tmp_path / "old.db") as store:
        yield store


def records(path):
    return list(map(json.loads, path.read_bytes().splitlines()))


def as_version_2(lines):
    return [line | {"format_version": 2} for line in lines]


def keeps(new, old):
    """Tell whether a JSON value has all that an older one had. It may have more keys."""
    if isinstance(old, dict):
        return all(key in new and keeps(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(keeps, new, old))
    return new == old


def test_the_store_keeps_its_sessions_pages_and_pictures(released, tmp_path):
    assert [
        [session.number, session.id, session.status, session.annotator, session.source, session.steps, session.rerun]
        for session in released.sessions()
    ] == EXPECTED["sessions"]
    exported = records(EPISODES)
    write_episodes((released.episode(task["id"]) for task in exported), tmp_path / "out.jsonl")
    assert keeps(records(tmp_path / "out.jsonl"), as_version_2(exported))


def test_the_store_keeps_its_team_and_task_list(released):
    members = [released.members.identify(token) for token in EXPECTED["tokens"].values()]
    assert [member and member.name for member in members] == ["ann", "Ann", "bob", "rita", None]
    assert [
        [standing.task.number, standing.task.task, standing.done, standing.holders, standing.skippers]
        for standing in released.assignments.standings("", range(9))
    ] == EXPECTED["tasks"]
    progress = released.progress()
    assert [progress.done, progress.wanted, progress.agreement] == EXPECTED["progress"]


def test_the_store_keeps_its_edits_and_they_can_be_undone(released):
    visits = {summary.id: released.review.visit(OWNER, summary.number, 1) for summary in released.sessions()}
    logs = {id_: [[edit.number, edit.kind, edit.author] for edit in visit.edits] for id_, visit in visits.items()}
    assert {id_: log for id_, log in logs.items() if log} == EXPECTED["edits"]
    second = visits["second"].session
    released.review.edit(OWNER, second.number, second.version, Undo(edit=2))
    assert released.context("second")[1].full[-1] == "[button]  Cancel -> CLICK"


def test_the_stored_masks_apply_to_a_step_that_arrives_now(released):
    late = {"target": 3, "role": "textbox", "name": "City", "op": "TYPE", "value": "Bergen"}
    released.apply(AddStep(id="late", session="masked", at=1000, snapshot=data.shop("Call Joan Smith"), **late))
    step = list(released.episode("masked").steps)[-1]
    assert (step.action.value, "Joan" in step.capture.to_json()) == ("[masked]", False)


def test_the_store_keeps_its_reruns_with_their_reports(released):
    assert released.reruns.latest("first").healed_steps == 2
    assert "is not on the page" in released.reruns.latest("by-gone").reason
    assert "data:image/jpeg" in released.reruns.report(1)


def test_the_episode_file_is_imported_and_exported_whole(store, tmp_path):
    assert store.import_episodes(read_episodes([EPISODES])) == (7, 0)
    write_episodes(store.episodes(), tmp_path / "out.jsonl")
    assert keeps(records(tmp_path / "out.jsonl"), as_version_2(records(EPISODES)))


def test_the_run_folder_compares_with_a_new_run_on_the_episode_file(tmp_path):
    predictions = RELEASE / "run" / "predictions.jsonl"
    report = command.json_of("replay", EPISODES, "--actions=all", "--predictions", predictions, "--out", tmp_path / "b")
    assert report["micro"] == RunFolder(RELEASE / "run").summary().metrics["micro"]
    comparison = command.json_of("compare", RELEASE / "run", tmp_path / "b")
    assert [comparison[key] for key in ("steps", "fixed", "broken")] == [21, [], []]

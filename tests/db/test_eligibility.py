"""One definition of which sessions count, for everything that uses them."""

import json
import re

import pytest
from typer.testing import CliRunner

from dualvcr import create_app
from dualvcr.cli import app
from dualvcr.models.memory.sources import StoredDemonstrations
from dualvcr_db.review.edits import Judge
from dualvcr_db.sessions.authors import OWNER
from dualvcr_db.sessions.listing import Selection
from dualvcr_db.store import Store
from dualvcr_replay.formats.files import read_episodes, write_episodes
from tests.support import data, full_episodes
from tests.support.web import OWN, signed_in

COUNTED = ["finished", "abandoned-but-approved"]
LEFT_OUT = {"unfinished recording": 1, "rejected session": 1, "empty session": 1, "unapproved run": 1}


def fill(store):
    full_episodes.record(store, "finished")
    for session in ("abandoned-but-approved", "unfinished", "rejected"):
        store.apply(data.start(session, session))
        store.apply(data.click(session))
    store.review.edit(OWNER, 2, 1, Judge(kind="approve"))
    for change in data.finish("rejected", rejected=True), data.start("empty"), full_episodes.step("DONE", "empty"):
        store.apply(change)
    store.apply(data.finish("empty"))
    store.add_run(data.episode(data.task("run")))
    return store


def output_of(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def test_the_store_and_memory_take_the_same_sessions(any_store):
    census = fill(any_store).census()
    remembered = [demonstration.outline.id for demonstration in StoredDemonstrations(any_store).demonstrations()]
    assert list(census.revisions) == [episode.id for episode in any_store.episodes()] == remembered == COUNTED
    assert census.left_out == LEFT_OUT


def test_export_replay_and_dataset_take_the_same_sessions_and_count_the_rest(store, tmp_path):
    db = "--db", fill(store).name
    for output in (
        output_of("export", tmp_path / "out.jsonl", *db),
        output_of("replay", "--model=lexical", "--out", tmp_path / "run", *db),
        output_of("dataset", tmp_path / "set", "--test-share=0", *db),
    ):
        assert {kind for kind in LEFT_OUT if f"Left out 1 {kind}" in output} == set(LEFT_OUT)
    for written in "out.jsonl", "set":
        assert [episode.id for episode in read_episodes([tmp_path / written])] == COUNTED
    run, card = (json.loads((tmp_path / name).read_bytes()) for name in ("run/run.json", "set/card.json"))
    assert (run["metrics"]["tasks"], run["left_out"], card["left_out_sessions"]) == (2, LEFT_OUT, LEFT_OUT)
    assert (card["splits"]["train"]["steps"], card["left_out_steps"]) == (4, 8)
    assert "1 unfinished recording" in (tmp_path / "run" / "report.html").read_text(encoding="utf-8")


def test_a_task_with_no_step_for_the_format_is_counted(store, tmp_path):
    for change in (
        data.start("asked", "Is it open?"),
        full_episodes.step("DONE", "asked", value="Yes"),
        data.finish("asked"),
    ):
        store.apply(change)
    db = "--db", full_episodes.record(store).name
    assert "Left out 1 task with no step" in output_of("export", tmp_path / "out.json", *db)
    assert "Left out 1 unscorable task" in output_of("replay", "--model=lexical", *db)
    assert "none of their steps: 1." in output_of("dataset", tmp_path / "set", *db)


@pytest.mark.parametrize("name", ["out.jsonl", "out.json"])
def test_an_unfinished_recording_that_was_asked_for_stays_unfinished_through_a_file(store, tmp_path, name):
    write_episodes(fill(store).episodes(Selection(unfinished=True)), tmp_path / name)
    assert store.import_episodes(read_episodes([tmp_path / name])) == (0, 3)
    with Store(tmp_path / "other.db") as other:
        other.import_episodes(read_episodes([tmp_path / name]))
        assert (list(other.census().revisions), other.census().left_out) == (COUNTED, {"unfinished recording": 1})


def test_the_data_set_page_says_what_each_number_of_steps_counts(store):
    fill(store).apply(full_episodes.step("DONE", "finished"))
    store.apply(full_episodes.step("BACK", "finished", snapshot=None))
    client = signed_in(create_app(db=store.name, model="lexical", token="token"), "token")
    page = client.post("/review/data/check", headers=OWN).text
    assert re.findall(r"<b>(\d+)</b></td>", page) == ["14", "13", "12", "4"]
    assert "Left out: 1 unfinished recording, 1 rejected session, 1 empty session, 1 unapproved run." in page

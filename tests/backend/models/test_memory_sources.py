"""Where memory's demonstrations come from, who may see them, and what a replay says about them."""

import json
from dataclasses import replace

import pytest

from dualvcr import UserError, load_model, replay
from dualvcr.models.memory.library import Library
from dualvcr.models.memory.model import ModelWithMemory
from dualvcr.models.memory.sources import StoredDemonstrations
from dualvcr.server.inference import Inference
from dualvcr.server.suggestions import live_question
from dualvcr_db.review.edits import Aim, Judge, MaskValue, Rewrite
from dualvcr_db.sessions.authors import OWNER, Member
from dualvcr_db.sessions.changes import Finish
from dualvcr_replay.episode.cases import History
from dualvcr_replay.formats.files import write_episodes
from tests.support import command, data
from tests.support.admin_pages import adding, asking, home, node_of, remembering

BOB = "Add user bob with mail bob@example.org"


def edit(store, change):
    (session,) = store.sessions()
    store.review.edit(OWNER, session.number, store.review.visit(OWNER, session.number, 1).session.version, change)


def test_every_change_to_the_store_counts_at_the_next_suggestion(any_store):
    def followed():
        action = model.predict(asking(BOB, home())).action
        return action.origin and (action.origin.task, action.element)

    model, ann = ModelWithMemory(load_model("lexical"), Library([StoredDemonstrations(any_store)])), adding("ann")
    people, teams = node_of(home(), "People"), node_of(home(), "Teams")
    assert followed() is None
    any_store.import_episodes([ann])
    assert followed() == (ann.task, people)
    edit(any_store, Aim(kind="point", step=ann.steps[0].id, element=teams))
    assert followed() == (ann.task, teams)
    edit(any_store, MaskValue(secret="ann@example.org"))
    assert followed() == ("Add user ann with mail [masked]", teams)
    edit(any_store, Judge(kind="reject"))
    assert followed() is None
    edit(any_store, Judge(kind="approve"))
    edit(any_store, Rewrite(task="Add user cy with mail cy@example.org"))
    assert followed() == ("Add user cy with mail cy@example.org", teams)
    any_store.delete([ann.id])
    assert followed() is None


def record(store, author=OWNER, *, rejected=False):
    store.apply(data.start(task="Get the usual"), author)
    store.apply(data.click(), author)
    return Finish(**data.stamp(), rejected=rejected)


@pytest.mark.parametrize("rejected", [False, True])
def test_a_recording_counts_once_it_is_finished_and_not_rejected(store, rejected):
    source, finish = StoredDemonstrations(store), record(store, rejected=rejected)
    assert list(source.demonstrations()) == []
    store.apply(finish)
    assert len(source.demonstrations()) == (not rejected)


def test_nobody_is_shown_what_they_may_not_open(store):
    author, colleague, reviewer = Member("a", False), Member("b", False), Member("c", True)
    store.apply(record(store, author), author)
    inference = Inference("lexical", lambda: load_model("lexical"), store)
    question = live_question("Get the usual, please", History(), data.shop(), None)
    answers = [inference.ask(question, person).model_dump_json() for person in (author, colleague, reviewer)]
    assert ["Get the usual" in answer for answer in answers] == [True, False, True]


@pytest.mark.parametrize("name", ["shown.db", "shown.json", "shown.jsonl", "shown.parquet"])
def test_replay_draws_on_a_store_or_a_file_and_says_so(tmp_path, name):
    source, scored = tmp_path / name, tmp_path / "scored.jsonl"
    write_episodes([adding("bob")], scored)
    write_episodes([adding("ann")], tmp_path / "ann.jsonl" if name.endswith(".db") else source)
    if name.endswith(".db"):
        command.output_of("import", tmp_path / "ann.jsonl", "--db", source)
    said = command.output_of("replay", scored, "--model=lexical", "--memory", source, "--out", tmp_path / "run")
    assert f"Memory was used: 1 episode of {source}. 6 predictions followed" in said
    assert "Memory was used." in (tmp_path / "run" / "report.html").read_text()
    run = json.loads((tmp_path / "run" / "run.json").read_text())
    assert (run["metrics"]["task_success"], run["provenance"]["memory"]) == (1, {str(source): 1})


def test_replaying_the_file_that_memory_holds_leaves_each_episode_out(tmp_path):
    def scores(*episodes):
        write_episodes(episodes, tmp_path / "all.json")
        report = command.json_of("replay", tmp_path / "all.json", "--model=lexical", "--memory", tmp_path / "all.json")
        return report["task_success"], report["memory"]["steps"]

    assert scores(adding("ann")) == (0, 0)
    assert scores(adding("ann"), replace(adding("bob"), id="add-ann_2")) == (1, 12)


@pytest.mark.parametrize(("name", "cause"), [("gone.db", "no such database.*--memory"), ("gone.json", "gone.json")])
def test_a_missing_source_is_named_and_not_made(tmp_path, name, cause):
    with pytest.raises(UserError, match=cause):
        load_model("lexical", memory=[tmp_path / name])
    assert list(tmp_path.iterdir()) == []


def test_replay_leaves_out_another_recording_of_the_very_same_task_and_counts_it():
    first = adding("ann")
    second = replace(first, id="again", task=f"{first.task.upper()}.")
    model = remembering(first, second)
    report = replay(model, [first, second])
    assert (report["task_success"], report["memory"]["steps"], report["memory"]["same_task"]) == (0, 0, 2)
    assert model.predict(asking(first.task, home())).action.origin, "a live suggestion does draw on it"

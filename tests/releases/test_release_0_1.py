"""The two promises: what a release offered keeps working, and what users stored with it opens whole."""

import json
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
import typer
from simple_websocket import Client

import dualvcr
from dualvcr.cli import app
from dualvcr.models.presets import PAPER, VARIANTS
from dualvcr.models.setting_changes import changed, value_of
from dualvcr.server.hosting import hosted
from dualvcr_db.review.edits import Undo
from dualvcr_db.sessions.authors import OWNER
from dualvcr_db.store import Store
from tests.support import command
from tests.support.golden import assert_predicts_as_stored
from tests.support.paths import FIXTURES

RELEASE = FIXTURES / "release-0.1.0"
TASKS = RELEASE / "export.json"


def stored(name):
    return json.loads((RELEASE / name).read_bytes())


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture
def old_db(tmp_path):
    with closing(sqlite3.connect(tmp_path / "old.db")) as connection:
        connection.executescript((RELEASE / "store.sql").read_text(encoding="utf-8"))
    return tmp_path / "old.db"


def test_the_store_exports_what_it_did(old_db, tmp_path):
    command.output_of("export", tmp_path / "out.json", "--db", old_db, "--unfinished")
    marked = [
        task | {"unfinished": True} if task["annotation_id"] == "unfinished" else task for task in stored("export.json")
    ]
    assert json.loads((tmp_path / "out.json").read_bytes()) == marked
    assert contents(tmp_path / "out.screenshots").keys() == contents(RELEASE / "export.screenshots").keys()
    assert "Skipped 4 stored already" in command.output_of("import", TASKS, "--db", old_db)


def test_the_store_keeps_its_sessions_team_and_edits(old_db):
    expected = stored("store.json")
    for listing in ("sessions", "team"):
        assert command.output_of(listing, "--db", old_db).splitlines() == expected[listing]
    with Store(old_db) as store:
        signed_in = {name: store.members.identify(token) for name, token in expected["tokens"].items()}
        assert [member and member.name for member in signed_in.values()] == [*list(signed_in)[:3], None]
        visits = {summary.id: store.review.visit(OWNER, summary.number, 1) for summary in store.sessions()}
        for session, visit in visits.items():
            assert [[edit.kind, edit.author, edit.undone] for edit in visit.edits] == expected["edits"][session]

        second = visits["second"]
        deletion = next(edit for edit in second.edits if edit.kind == "delete")
        store.review.edit(OWNER, second.session.number, second.session.version, Undo(edit=deletion.number))
        assert store.context("second")[1].in_mind2web == (
            "[textbox]  City -> TYPE: Oslo",
            "[combobox]  Seat -> SELECT: Window",
            "[link]  Help -> HOVER",
            "[button]  Find trains -> CLICK",
        )


def test_the_checkpoint_predicts_what_it_did():
    model = dualvcr.load_model(str(RELEASE / "checkpoint"), device="cpu")
    assert_predicts_as_stored(model, TASKS, RELEASE / "checkpoint-predictions.json")


def test_a_checkpoint_of_format_2_predicts_what_it_did():
    folder = RELEASE.with_name("release-0.2.0")
    model = dualvcr.load_model(str(folder / "checkpoint"), device="cpu", settings={"precision": "float32"})
    assert_predicts_as_stored(model, folder / "tasks.json", folder / "checkpoint-predictions.json")


def test_training_from_the_checkpoint_is_refused_with_the_remedy(tmp_path):
    result = command.run("train", TASKS, "--preset", RELEASE / "checkpoint", "--out", tmp_path / "next")
    assert result.returncode == 2
    assert "cannot be trained further; train from --preset lite" in result.stderr
    assert not (tmp_path / "next").exists()


def test_training_goes_on_from_a_checkpoint_of_format_2_and_keeps_the_stages_that_it_skips(tmp_path):
    folder = RELEASE.with_name("release-0.2.0")
    only_the_reader = "--set=shortlist.training.epochs=0", "--set=ranker.training.epochs=0"
    start = "--preset", folder / "checkpoint", "--set=predictor.training.epochs=1"
    command.output_of("train", TASKS, *start, "--out", tmp_path / "next", *only_the_reader)
    model = dualvcr.load_model(str(tmp_path / "next"), device="cpu", settings={"precision": "float32"})
    assert_predicts_as_stored(model, folder / "tasks.json", folder / "checkpoint-predictions.json", with_values=False)


def test_the_run_folder_compares_with_a_new_run_on_the_same_store(old_db, tmp_path):
    predictions = RELEASE / "run" / "predictions.jsonl"
    report = command.json_of(
        "replay", "--db", old_db, "--unfinished", "--predictions", predictions, "--out", tmp_path / "run"
    )
    assert report["micro"] == stored("run/run.json")["metrics"]["micro"]
    comparison = command.json_of("compare", RELEASE / "run", tmp_path / "run")
    assert [comparison[key] for key in ("steps", "assisted_steps", "fixed", "broken")] == [12, 2, [], []]


def test_the_unfinished_run_resumes(tmp_path):
    (journal,) = (RELEASE / "unfinished-run" / "in-progress").iterdir()
    _plan, *scored = map(json.loads, journal.read_text().splitlines())
    shutil.copytree(RELEASE / "unfinished-run", tmp_path / "run")
    assert command.json_of("replay", TASKS, "--model=lexical", "--out", tmp_path / "run")["steps"] == 12
    lines = (tmp_path / "run" / "predictions.jsonl").read_text().splitlines()
    assert [json.loads(line)["latency_ms"] for line in lines[:3]] == [record["latency_ms"] for record in scored]


def holds(message, expected):
    """Whether a message says all that it used to. It may say more."""
    if isinstance(expected, dict):
        return all(key in message and holds(message[key], value) for key, value in expected.items())
    if isinstance(expected, list):
        return len(message) == len(expected) and all(map(holds, message, expected))
    return message == pytest.approx(expected, abs=1e-3) if isinstance(expected, float) else message == expected


def test_the_extension_is_answered_as_it_was(old_db):
    # The release called a list by its options, where it has a name of its own.
    said = (RELEASE / "conversation.jsonl").read_text().replace('"text": "Seat Aisle Window"', '"text": "Seat"')
    conversation = list(map(json.loads, said.splitlines()))
    (event,) = (turn for turn in conversation if turn["message"]["type"] == "event")
    conversation[conversation.index(event) + 1]["message"] |= {"type": "error", "code": "invalid"}  # Removed in 0.3.
    for sender, message in (
        ("extension", {"type": "ping"}),
        ("server", {"type": "pong"}),
        ("extension", {"type": "next_task", "id": "a"}),
        ("server", {"type": "assigned", "id": "a", "assignment": {"number": 2, "task": "Open the timetables"}}),
        ("extension", {"type": "skip", "id": "b", "assignment": 2, "reason": "No time"}),
        ("server", {"type": "ack", "id": "b"}),
    ):
        conversation.append({"from": sender, "message": message})

    with hosted(dualvcr.create_app(db=old_db, model="lexical", token="token", memory=False)) as address:
        socket = Client.connect(address.replace("http", "ws") + "/ws")
        for turn in conversation:
            if turn["from"] == "extension":
                socket.send(json.dumps(turn["message"]))
            elif turn["message"]["type"] != "model":  # It comes whenever the model has loaded.
                while (answer := json.loads(socket.receive(timeout=120)))["type"] == "model":
                    pass
                assert holds(answer, turn["message"]), (answer, turn["message"])
        socket.close()
    with Store(old_db) as store:
        assert store.context(store.sessions()[-1].id)[1].in_mind2web == (
            "[textbox]  City -> TYPE: Oslo",
            "[combobox]  Seat -> SELECT: Window",
            "[button]  Find trains -> CLICK",
        )


def test_a_program_that_uses_every_public_name_runs(tmp_path):
    result = subprocess.run([sys.executable, RELEASE / "program.py", TASKS, tmp_path], capture_output=True, text=True)
    assert result.stdout == "done\n", result.stderr


def test_every_command_keeps_its_flags():
    for words, flags in stored("commands.json").items():
        found = typer.main.get_command(app)
        for word in words.split():
            found = found.commands[word]
        assert set(flags) <= {flag for parameter in found.params for flag in parameter.opts}, words


def test_every_route_is_still_there(tmp_path):
    rules = dualvcr.create_app(db=tmp_path / "store.db", model="lexical").url_map.iter_rules()
    assert set(stored("routes.json")) <= {f"{method} {rule.rule}" for rule in rules for method in rule.methods}


def test_every_setting_keeps_its_spelling():
    released = stored("settings.json")
    kinds = {
        "shortlist": {"shortlist.kind": "learned"},
        "ranker.scores": {"ranker.kind": "published"},
    }
    for path, value in released["keys"].items():
        first = {} if path.endswith(".kind") else kinds.get(path) or kinds.get(path.partition(".")[0], {})
        assert value_of(changed(PAPER, first | {path: value}), path) == value
    assert set(released["variants"]) <= set(VARIANTS)

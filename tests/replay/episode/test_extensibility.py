"""A new operation is one row, and a new format is one file and its row."""

import json
import sys

import pytest
from pydantic import ValidationError

from dualvcr import Action, Prediction, UserError, create_app, load_model, replay
from dualvcr.server.suggestions import live_question
from dualvcr_db.sessions.changes import AddStep
from dualvcr_db.store import Store
from dualvcr_replay.episode.cases import History, cases
from dualvcr_replay.episode.history import PastAction
from dualvcr_replay.episode.operations import OPERATIONS, Operation
from dualvcr_replay.formats.files import read_episodes, write_episodes
from dualvcr_replay.formats.table import FORMATS, FileFormat
from tests.support import data

OWN = {"Origin": "http://localhost"}

HISTORY_FORMAT = """
from dualvcr_replay.formats.table import Written

def write(episodes, path):
    lines = [step.description for episode in episodes for step in episode.steps]
    path.write_text("\\n".join(lines))
    return Written(steps=len(lines))
"""


@pytest.fixture
def recorded(store, monkeypatch):
    """A session with two made-up operations between two clicks."""
    for row in (
        Operation("ZOOM", "Zoom the page", value="the scale"),
        Operation("LONG_PRESS", "Hold an element", "needed", in_mind2web="CLICK"),
    ):
        monkeypatch.setitem(OPERATIONS, row.name, row)
    store.apply(data.start())
    store.apply(data.click(words="First"))
    store.apply(AddStep(**data.stamp(), snapshot=data.shop(), op="ZOOM", value="200%"))
    store.apply(data.click(words="Second", op="LONG_PRESS"))
    store.apply(data.click(words="Third"))
    store.apply(data.finish())
    return store


def signed_in(store):
    client = create_app(db=store.name, model="lexical", token="token").test_client()
    client.post("/review/sign-in", data={"token": "token"}, headers=OWN)
    return client


def test_the_store_keeps_a_step_with_no_element(recorded, tmp_path):
    steps = list(recorded.episode("s").steps)
    assert (steps[1].action, steps[1].targets()) == (Action(None, "ZOOM", "200%"), set())
    assert PastAction.parse(steps[1].description) == PastAction("", "", "ZOOM", "200%")
    assert recorded.sessions()[0].flagged_steps == 0
    with Store(tmp_path / "other.db") as other:
        other.import_episodes(recorded.episodes())
        assert [step.action for step in other.episode("s").steps] == [step.action for step in steps]


def test_mind2web_sees_a_new_operation_as_its_row_says(recorded, tmp_path):
    history = ("[button]  First -> CLICK", "[button]  Second -> LONG_PRESS", "[button]  Third -> CLICK")
    assert recorded.context("s")[1].in_mind2web == history
    assert [case.sample.history for case in cases(recorded.episode("s"))] == [history[:0], history[:1], history[:2]]
    assert replay(load_model("lexical"), recorded.episodes())["steps"] == 3

    assert write_episodes(recorded.episodes(), tmp_path / "out.json").left_out == {"ZOOM": 1}
    (task,) = json.loads((tmp_path / "out.json").read_text())
    assert task["actions"][1]["operation"] == {"op": "CLICK", "original_op": "LONG_PRESS", "value": ""}
    (episode,) = read_episodes([tmp_path / "out.json"])
    assert [step.action.op for step in episode.steps] == ["CLICK", "LONG_PRESS", "CLICK"]


def test_review_shows_and_edits_a_new_operation(recorded):
    client, step = signed_in(recorded), list(recorded.episode("s").steps)[1]
    assert "<option selected>ZOOM</option>" in client.get("/review/sessions/1/2").text
    form = {"kind": "operation", "version": 4, "step": step.id, "op": "CLICK", "value": "200%"}
    assert client.post("/review/sessions/1/2", data=form, headers=OWN).status_code == 303
    assert list(recorded.episode("s").steps)[1].action == Action(None, "CLICK")
    assert "The step names no element" in client.get("/review/sessions/1/2").text


def test_a_model_can_suggest_an_operation_with_no_element(recorded):
    actions = Action(None, "ZOOM", "50%"), Action(None, "CLICK")
    (suggestion,) = live_question("Look closer", History(), data.shop(), None).suggestions(
        Prediction(None, actions[0], actions)
    )
    assert (suggestion.backend_node_id, suggestion.op, suggestion.value) == (None, "ZOOM", "50%")


@pytest.mark.parametrize(
    ("fields", "cause"), [({"op": "ZOOM"}, "must be one of"), ({"target": None}, "needs a target")]
)
def test_a_step_that_the_table_does_not_allow_is_refused(fields, cause):
    with pytest.raises(ValidationError, match=cause):
        data.click(**fields)


@pytest.mark.parametrize("operation", [{"op": "CLICK", "original_op": "SWIPE"}, {"op": "TYPE", "original_op": "HOVER"}])
def test_an_original_operation_that_does_not_fit_the_table_survives_and_is_scored_as_its_op(store, tmp_path, operation):
    record = data.task(steps=1)
    record["actions"][0]["operation"] = operation | {"value": ""}
    store.import_episodes([data.episode(record)])
    write_episodes(store.episodes(), tmp_path / "out.json")
    assert json.loads((tmp_path / "out.json").read_bytes()) == [record]
    assert [case.label.op for case in cases(store.episode("t1"))] == [operation["op"]]


def test_a_new_format_is_written(recorded, tmp_path, monkeypatch):
    with pytest.raises(UserError, match=r"must end in \.json"):
        write_episodes(recorded.episodes(), tmp_path / "out.txt")
    (tmp_path / "history_format.py").write_text(HISTORY_FORMAT)
    monkeypatch.setattr(sys, "path", [str(tmp_path), *sys.path])
    monkeypatch.setitem(FORMATS, "txt", FileFormat("txt", "Lines of history", "history_format", ".txt"))
    assert write_episodes(recorded.episodes(), tmp_path / "out.txt").steps == 4
    assert "\nZOOM: 200%" in (tmp_path / "out.txt").read_text()

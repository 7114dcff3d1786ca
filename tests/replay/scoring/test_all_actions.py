"""Scoring every operation, points in the place of elements, and predictions that name nothing real."""

import json

import pytest

from dualvcr import Action, Prediction, load_model, read_tasks, replay
from dualvcr.server.suggestions import live_question
from dualvcr_replay.episode.cases import History, cases
from dualvcr_replay.formats.files import write_episodes
from dualvcr_replay.scoring.metrics import score_step
from tests.support import command, data, full_episodes


@pytest.fixture
def asked(store):
    return {case.label.op: case for case in cases(full_episodes.record(store).episode("s"), "all")}


@pytest.fixture
def episodes(store, tmp_path):
    write_episodes(full_episodes.record(store).episodes(), tmp_path / "episodes.jsonl")
    return tmp_path / "episodes.jsonl"


def true_lines(episodes):
    return [
        {
            "annotation_id": "s",
            "action_uid": step["id"],
            "op": step["op"],
            "value": step["value"],
            **({"element": step["element"]["id"]} if step["element"] else {}),
            **({"destination": step["destination"]["id"]} if step["destination"] else {}),
        }
        for step in json.loads(episodes.read_bytes())["steps"]
    ]


def test_history_stays_mind2webs_and_the_full_one_is_beside_it(asked):
    sample = asked["DONE"].sample
    assert list(sample.full_history) == full_episodes.HISTORY[:-1]
    assert sample.history == tuple(full_episodes.HISTORY[index] for index in (0, 1, 8))


@pytest.mark.parametrize(
    ("op", "action", "is_right"),
    [
        ("ENTER", Action("3", "ENTER"), True),
        ("ENTER", Action("3", "CLICK"), False),
        ("CLICK", Action(None, "CLICK", point=(89, 39)), True),
        ("CLICK", Action(None, "CLICK", point=(91, 39)), False),
        ("CLICK", Action("3", "CLICK", point=(30, 20)), False),
        ("CLICK", Action(None, "CLICK"), False),
        ("SCROLL", Action(None, "SCROLL", "down"), True),
        ("SCROLL", Action(None, "SCROLL", "down", point=(400, 300)), True),
        ("SCROLL", Action(None, "SCROLL", "up"), False),
        ("SCROLL", Action("1", "SCROLL", "down"), False),
        ("DRAG", Action("1", "DRAG", destination="3"), True),
        ("DRAG", Action(None, "DRAG", point=(20, 20), drop_point=(200, 80)), True),
        ("DRAG", Action("1", "DRAG", destination="1"), False),
        ("BACK", Action(None, "BACK"), True),
        ("BACK", Action(None, "FORWARD"), False),
        ("ACCEPT", Action(None, "DISMISS"), False),
        ("DONE", Action(None, "DONE", "42 €"), True),
        ("DONE", Action(None, "DONE", "41 €"), False),
        ("DONE", Action(None, "DONE"), False),
    ],
)
def test_what_counts_as_the_same_action(asked, op, action, is_right):
    assert score_step(Prediction(None, action), asked[op].label, 50, 0).success is is_right


def test_the_true_actions_score_in_full_and_a_run_can_be_scored_again(episodes, tmp_path):
    answers = data.write(tmp_path / "answers.json", true_lines(episodes))
    everything = command.scores_of(episodes, "--predictions", answers, "--actions", "all", "--out", tmp_path / "run")
    assert (everything["steps"], everything["task_success"]) == (11, 1)
    assert "with every operation" in (tmp_path / "run" / "report.html").read_text()
    assert (
        command.scores_of(episodes, "--predictions", tmp_path / "run" / "predictions.jsonl", "--actions=all")
        == everything
    )
    in_mind2web = command.scores_of(episodes, "--predictions", answers)
    assert (in_mind2web["steps"], in_mind2web["task_success"], in_mind2web.keys()) == (3, 1, everything.keys())


def test_a_model_of_three_operations_is_scored_on_all_and_recall_counts_steps_with_an_element(episodes, tmp_path):
    report = replay(load_model("lexical"), read_tasks([episodes]), actions="all")
    assert (report["steps"], report["recall"]["5"], report["task_success"]) == (11, 1, 0)
    command.output_of("replay", episodes, "--model=lexical", "--actions=all", "--out", tmp_path / "run")
    assert json.loads((tmp_path / "run" / "run.json").read_bytes())["estimates"]["recall.5"]["value"] == 1


def test_a_point_stands_in_for_the_element_in_a_file(episodes, tmp_path):
    typing, *_ = true_lines(episodes)
    del typing["element"]
    answers = data.write(tmp_path / "answers.json", [typing | {"point": [205, 85]}])
    assert command.scores_of(episodes, "--predictions", answers)["micro"]["step_success"] == pytest.approx(1 / 3)


def test_unknown_elements_and_operations_are_counted_and_reported(episodes, tmp_path):
    typing, enter, *_ = true_lines(episodes)
    answers = data.write(tmp_path / "answers.json", [typing | {"element": "777"}, enter | {"op": "tap"}])
    result = command.run("replay", episodes, "--predictions", answers, "--json", "--out", tmp_path / "run")
    assert json.loads(result.stdout)["invalid"] == {"unknown_element": 1, "unknown_operation": 1}
    assert "unknown element: 1, which count as wrong. The first is 777" in result.stderr
    assert "unknown operation: 1, which count as wrong. The first is TAP" in result.stderr
    assert "Predictions with an unknown operation: 1" in (tmp_path / "run" / "report.html").read_text()


def test_a_client_gets_only_what_it_can_perform_and_a_point_becomes_its_element():
    actions = Action("3", "ENTER"), Action(None, "SCROLL", "down"), Action(None, "CLICK", point=(20, 20))
    question, prediction = live_question("Buy", History(), data.shop(), None), Prediction(None, actions[0], actions)
    for operations, expected in (
        (["CLICK", "ENTER", "SCROLL"], [("ENTER", "City"), ("SCROLL", ""), ("CLICK", "Buy")]),
        (["CLICK", "TYPE", "SELECT"], [("CLICK", "City"), ("CLICK", "Buy")]),
    ):
        assert [
            (suggestion.op, suggestion.text) for suggestion in question.suggestions(prediction, operations)
        ] == expected


def menu_and_search(typed=None):
    links = (
        data.element("a", (10, 10 + 40 * row, 90, 30), name, href="#") for row, name in enumerate(("Products", "Help"))
    )
    return data.snapshot(*links, data.element("input", (10, 100, 200, 30), placeholder="Search", value=typed))


def test_a_fine_tuned_model_hovers_and_presses_enter_and_replay_says_that_it_knows_the_tasks(store, tmp_path):
    field = {"target": 5, "role": "textbox", "name": "Search"}
    for session, thing in enumerate(["kettles", "lamps", "rugs"]):
        for change in (
            data.start(str(session), f"Look under Products, search for {thing}, then open Help"),
            full_episodes.step(
                "HOVER", str(session), snapshot=menu_and_search(), target=1, role="link", name="Products"
            ),
            full_episodes.step("TYPE", str(session), snapshot=menu_and_search(), **field, value=thing),
            full_episodes.step("ENTER", str(session), snapshot=menu_and_search(thing), **field),
            full_episodes.step(
                "CLICK", str(session), snapshot=menu_and_search(thing), target=3, role="link", name="Help"
            ),
            data.finish(str(session)),
        ):
            store.apply(change)
    command.output_of("train", "--db", store.name, "--out", tmp_path / "model", "--set=ranker.training.epochs=0")
    store.apply(data.start("new"))
    store.apply(data.click("new"))
    store.apply(data.finish("new"))
    for change in data.start("again", "look under products: search for rugs, then open help"), data.click("again"):
        store.apply(change)
    store.apply(data.finish("again"))

    arguments = "--db", store.name, "--model", tmp_path / "model", "--actions=all", "--out", tmp_path / "run"
    assert "was trained on 4 of these tasks" in command.run("replay", *arguments).stderr
    lines = list(map(json.loads, (tmp_path / "run" / "predictions.jsonl").read_text().splitlines()))
    assert [(line["op"], line["error"]) for line in lines[:4]] == [
        (op, None) for op in ("HOVER", "TYPE", "ENTER", "CLICK")
    ]
    assert "was trained on 4 of these tasks" in (tmp_path / "run" / "report.html").read_text()

import json
import re
import subprocess
import sys

import numpy as np
import pytest

from dualvcr import UserError
from dualvcr_replay.episode.cases import examples
from dualvcr_replay.scoring.intervals import Series
from dualvcr_replay.scoring.prediction_file import PredictionFile
from tests.support import command, data
from tests.support.paths import DOCS

COUNTING_MODEL = """
import os, signal
from dualvcr import Action, Prediction

class Model:
    def predict(self, sample):
        print("a model may print")
        with open(os.environ["CALLS"], "a") as calls:
            calls.write(sample.key + "\\n")
        if sample.key == os.environ.get("DIE_AT"):
            os.kill(os.getpid(), signal.SIGKILL)
        return Prediction(("0", "1"), Action(str(int(sample.key[-1]) % 2), "CLICK"))
"""


def lines(run):
    return [json.loads(line) for line in (run / "predictions.jsonl").read_text().splitlines()]


def untimed(run):
    return [{**line, "latency_ms": 0} for line in lines(run)]


def predictions(path, *answers):
    rows = [{"annotation_id": "t1", "action_uid": f"t1-{step}", **answer} for step, answer in enumerate(answers)]
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


@pytest.fixture
def tasks(tmp_path):
    return data.write(tmp_path / "tasks.json", [data.task(f"t{number}", 3) for number in range(5)])


def test_intervals_resample_whole_tasks_and_cover_the_truth():
    together, apart = Series.of([[1] * 10, [0] * 10] * 10).estimate(), Series.of([[1, 0] * 5] * 20).estimate()
    assert (together.interval, apart.interval) == (pytest.approx((0.3, 0.7), abs=0.051), (0.5, 0.5))
    rng = np.random.default_rng(0)
    intervals = [Series.of((rng.random((60, 4)) < 0.3).tolist()).estimate().interval for _ in range(40)]
    assert sum(low < 0.3 < high for low, high in intervals) >= 35
    assert Series.of([[1, 0]]).estimate().interval is None


def test_every_error_gets_its_class_and_the_report_keeps_text_as_text(tmp_path):
    task = data.task(steps=6, instruction="<script>alert(1)</script>") | {"website": "<i>shop"}
    task["actions"][0]["pos_candidates"] = []
    task["actions"][4]["operation"] = {"op": "TYPE", "value": "Oslo"}
    answers = predictions(
        tmp_path / "answers.jsonl",
        {"element": "0"},
        {"element": "0", "ranking": ["0"]},
        {"element": 0, "ranking": [0, 1]},
        {"element": "1", "op": "TYPE", "value": "x"},
        {"element": "1", "op": "type", "value": "<b>Bergen"},
        {"element": "1"},
    )
    report = command.json_of(
        "replay", data.write(tmp_path / "in.json", [task]), "--predictions", answers, "--out", tmp_path / "run"
    )
    errors = [line["error"] for line in lines(tmp_path / "run")]
    assert errors == ["capture", "ranker", "element choice", "operation", "value", None]
    assert (report["micro"]["element_accuracy"], report["micro"]["step_success"]) == (0.5, 1 / 6)
    page = (tmp_path / "run" / "report.html").read_text()
    assert not re.search("<script|<i>|<b>Bergen|https?:", page)
    assert (page.count("<figure>"), page.count('<rect class="target"'), page.count('<rect class="chosen"')) == (5, 4, 5)


@pytest.mark.parametrize("element", [1.0, " 1", "1.0", 1])
def test_an_element_scores_the_same_however_a_table_wrote_it(tmp_path, element):
    ((sample, _),) = examples(data.episode(data.task(steps=1)))
    assert PredictionFile(predictions(tmp_path / "p.jsonl", {"element": element})).predict(sample).action.element == "1"


@pytest.mark.parametrize("key", ["operation", "Action_Type", "what"])
def test_an_operation_under_another_key_is_not_taken_for_a_click(tmp_path, key):
    with pytest.raises(UserError, match=f"{key}: call this key op"):
        PredictionFile(predictions(tmp_path / "p.jsonl", {"element": "1", key: "TYPE"}))


def test_a_run_says_where_it_came_from_and_its_predictions_score_the_same_again(tasks, tmp_path):
    report = command.scores_of(tasks, "--model=lexical", "--out", tmp_path / "run")
    provenance = json.loads((tmp_path / "run" / "run.json").read_text())["provenance"]
    assert (provenance["model"], provenance["model_details"]["settings"]["ranker"]["kind"]) == ("lexical", "lexical")
    assert command.scores_of(tasks, "--predictions", tmp_path / "run" / "predictions.jsonl") == report
    assert "holds a finished run" in command.run("replay", tasks, "--model=lexical", "--out", tmp_path / "run").stderr


def test_compare_pairs_the_steps_and_refuses_other_data(tmp_path):
    right, wrong, task = {"element": "1"}, {"element": "0"}, data.task(steps=4)
    for name, answers, record in (
        ("a", (right, wrong, wrong, right), task),
        ("b", (right, right, right, wrong), task),
        ("other", (right,) * 4, task | {"confirmed_task": "Something else"}),
    ):
        files = (
            data.write(tmp_path / f"{name}.json", [record]),
            "--predictions",
            predictions(tmp_path / "p.jsonl", *answers),
        )
        command.output_of("replay", *files, "--out", tmp_path / name)
    result = command.json_of("compare", tmp_path / "a", tmp_path / "b")
    assert result["metrics"]["micro.step_success"]["difference"]["value"] == 0.25
    assert [[step["action_uid"] for step in result[kind]] for kind in ("fixed", "broken")] == [
        ["t1-1", "t1-2"],
        ["t1-3"],
    ]
    assert "+25.0" in command.output_of("compare", tmp_path / "a", tmp_path / "b")
    for name, cause in (("other", "different data"), ("missing", "no readable")):
        refusal = command.run("compare", tmp_path / "a", tmp_path / name)
        assert (refusal.returncode, cause in refusal.stderr, refusal.stderr.count("\n")) == (2, True, 1)


def test_assisted_steps_are_named_wherever_they_are_mixed_in(store, tmp_path):
    for change in (data.start(), data.click(feedback="accepted"), data.start("b", blind=True), data.click("b")):
        store.apply(change)
    for session in "sb":
        store.apply(data.finish(session))
    arguments = "replay", "--db", store.name, "--model=lexical"
    assert "Assisted: 1 step of 2" in command.run(*arguments, "--out", tmp_path / "run").stderr
    assert "1 of these steps are assisted" in (tmp_path / "run" / "report.html").read_text()
    assert command.run(*arguments, "--blind").stderr == ""


def test_a_killed_replay_resumes_and_scores_no_step_twice(tasks, tmp_path, monkeypatch):
    (tmp_path / "model.py").write_text(COUNTING_MODEL)
    arguments = "replay", tasks, "--model", f"{tmp_path}/model.py:Model", "--out"
    monkeypatch.setenv("CALLS", str(tmp_path / "calls"))
    monkeypatch.setenv("DIE_AT", "t2_t2-1")
    assert command.run(*arguments, tmp_path / "killed").returncode == -9
    monkeypatch.delenv("DIE_AT")
    assert "another model or settings" in command.run(*arguments, tmp_path / "killed", "--top-k=1").stderr
    assert command.json_of(*arguments, tmp_path / "killed")["steps"] == 15
    assert len((tmp_path / "calls").read_text().split()) == 15 + 1
    command.output_of(*arguments, tmp_path / "whole")
    assert untimed(tmp_path / "killed") == untimed(tmp_path / "whole")


def test_two_processes_give_the_result_of_one(tmp_path):
    labels = ["Home", "Flights", "Hotels", "Sign in", "Help"]
    records = [
        data.task(f"t{n}", 1, f"Go to {labels[n]}") | {"actions": [data.action(f"a{n}", labels, min(n, 3))]}
        for n in range(5)
    ]
    arguments = ["replay", data.write(tmp_path / "tasks.json", records), "--device=cpu", "--json", "--out"]
    launcher = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", "--master-addr=127.0.0.1"]
    launched = [*launcher, f"--master-port={command.free_port()}", "-m", "dualvcr", *arguments, tmp_path / "two"]
    two = subprocess.run(launched, capture_output=True, text=True, timeout=300)
    assert two.returncode == 0, two.stderr
    assert json.loads(two.stdout)["micro"] == json.loads(command.output_of(*arguments, tmp_path / "one"))["micro"]
    assert untimed(tmp_path / "two") == untimed(tmp_path / "one")


def test_the_manuals_own_model_runs(tasks, tmp_path):
    manual = (DOCS / "evidence.md").read_text()
    (tmp_path / "my_model.py").write_text(re.search(r"```python\n(.*?)```", manual, re.DOTALL)[1])
    assert command.json_of("replay", tasks, "--model", f"{tmp_path}/my_model.py:Overlap")["task_success"] == 1
    refusal = command.run("replay", tasks, "--model", f"{tmp_path}/my_model.py:Missing")
    assert (refusal.returncode, "has no model Missing" in refusal.stderr) == (2, True)

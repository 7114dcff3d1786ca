import json
import subprocess
import sys

import pytest

from tests.support import command, data


@pytest.fixture
def tasks_file(tmp_path):
    return data.write(tmp_path / "tasks.json", [data.task("t1"), data.task("t2", instruction="[red]Go\x1b[2J home")])


def test_replay_prints_one_json_value_with_the_agreed_keys(tasks_file):
    report = command.json_of("replay", tasks_file, "--model", "lexical")
    assert list(report) == ["tasks", "steps", "recall", "micro", "macro", "task_success", "latency_ms"]
    assert (report["tasks"], report["steps"], report["task_success"]) == (2, 4, 0.5)
    assert (list(report["recall"]), list(report["latency_ms"])) == (["1", "5", "10", "50"], ["p50", "p95"])


def test_the_default_model_replays_real_steps(real_steps):
    report = command.json_of("replay", real_steps)
    assert report["steps"] == 5
    assert report["recall"]["50"] > 0


def test_import_list_delete_export(tasks_file, tmp_path):
    db = "--db", tmp_path / "store.db"
    assert "Imported 2 tasks" in command.output_of("import", tasks_file, *db)
    assert "[red]Go [2J home" in command.output_of("sessions", *db)
    assert command.scores_of(*db, "--model", "lexical") == command.scores_of(tasks_file, "--model", "lexical")
    command.output_of("delete", "t2", *db)
    command.output_of("export", tmp_path / "out.json", *db)
    assert json.loads((tmp_path / "out.json").read_bytes()) == [data.task("t1")]


def test_export_says_what_it_left_out(store, tmp_path):
    others = [data.pageless(op) for op in ("SCROLL", "SCROLL", "GOTO")]
    for change in data.start(), data.click(), *others, data.finish(), data.start("empty"), data.finish("empty"):
        store.apply(change)
    output = command.output_of("export", tmp_path / "out.json", "--db", store.name)
    for words in "2 SCROLL steps, 1 GOTO step", "1 empty session", "No fresh screenshot for 1 step":
        assert words in output


def test_inspect_counts_steps_through_the_file(tasks_file):
    assert command.json_of("inspect", tasks_file, "--step", 2) == {
        "query": "[red]Go\x1b[2J home",
        "candidates": {"0": "link Home | Café 東京", "1": "link Café 東京 | Home"},
    }


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("replay {}/missing.json", "missing.json: no such file"),
        ("replay {}/*.parquet", "no such file"),
        ("replay {}/none.json", "none.json: there are no steps"),
        ("replay --db {}/missing.db", "no such database"),
        ("replay {}/tasks.json --model huge", "no model 'huge'"),
        ("replay {}/tasks.json --top-k 0", "--top-k"),
        ("replay {}/tasks.json --device abacus", "cannot use the device abacus"),
        ("import {}/tasks.json --db {}/none.json", "not a database"),
        ("import {}/tasks.json --db nonsense://x", "cannot open the database"),
        ("export {}/nowhere/out.json --db {}/store.db", "cannot be written"),
        ("export {}/store.db --db {}/store.db", "must end in .json"),
        ("export {}/tasks.json --db {}/store.db", "left as it is"),
        ("suggest http://[ --task Go", "cannot open"),
        ("delete nobody --db {}/store.db", "no session nobody"),
        ("inspect {}/tasks.json --step 4", "no step 4"),
        ("suggest {}/missing.html --task Go", "no such file"),
        ("suggest {}/tasks.json --task=", "--task is empty"),
        ("replay {}/tasks.json --model paper", "dualvcr train --preset paper"),
        ("replay {}/tasks.json --model {}", "not a finished checkpoint"),
        ("replay {}/tasks.json --set ranker.colour=red", "no setting ranker.colour"),
        ("replay {}/tasks.json --set ranker.neighbours=many", "ranker.neighbours"),
        ("replay {}/tasks.json --set ranker.neighbours=8", "trained with ranker.neighbours=5"),
        ("replay {}/tasks.json --set predictor.backbone=t5", "does not apply with predictor.kind=reader"),
        ("dataset {}/set {}/tasks.json --format xml", "choose from json, parquet, episodes"),
        ("train {}/tasks.json --out {}", "is not empty"),
        ("reproduce {}/tasks.json --test {}/tasks.json --out {}/grid", "test_task=FILE"),
        ("dance", "No such command"),
    ],
)
def test_a_mistake_is_one_line_and_status_2(tasks_file, store, tmp_path, arguments, cause):
    (tmp_path / "none.json").write_text("[]" + " " * 200)
    result = command.run(*(word.format(tmp_path) for word in arguments.split()))
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (2, "", 1), result.stderr
    assert cause in result.stderr


def test_importing_torch_adds_no_line_to_a_mistake(tasks_file):
    result = command.run_afresh("replay", tasks_file, "--device=abacus")
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (2, "", 1), result.stderr
    assert "cannot use the device abacus" in result.stderr


def test_a_port_in_use_is_a_mistake_too(tmp_path):
    arguments = "serve", "--model", "lexical", "--db", tmp_path / "store.db", "--port", command.free_port()
    with command.running(*arguments, until="#token="):
        result = command.run(*arguments)
    assert result.returncode == 2
    assert "choose another --host or --port" in result.stderr


def test_serving_and_exporting_do_not_import_torch():
    modules = "dualvcr.cli, dualvcr.server.app, dualvcr.browser.paired, dualvcr_replay.formats.files"
    subprocess.run([sys.executable, "-c", f"import sys, {modules}; assert 'torch' not in sys.modules"], check=True)

import json
import subprocess
import sys
from dataclasses import replace
from random import Random

import pytest
import torch
from rich.progress import Progress
from safetensors.torch import load_file
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from dualvcr import UserError, load_model, replay
from dualvcr.models.assembly import StageBuilder
from dualvcr.models.backbones.screenshot_encoder import ScreenshotEncoder
from dualvcr.models.loading import find_checkpoint
from dualvcr.models.presets import VARIANTS
from dualvcr.models.settings import ChatSettings, ChunksSettings
from dualvcr.training.examples import ExampleFolder
from dualvcr.training.fingerprints import case_fingerprint
from dualvcr.training.instruction_tuning import InstructionTuning
from dualvcr.training.objectives import Draw, MultipleChoiceAnswering
from dualvcr.training.paper_tables import TABLES
from dualvcr.training.reproduction import Reproduction
from dualvcr.training.run import TrainingPlan, train
from dualvcr.training.split import split_episodes
from dualvcr_replay.episode.cases import cases, examples
from dualvcr_replay.formats.files import read_episodes, write_episodes
from tests.support import command, data
from tests.support.backbones import as_flags, tiny_paper
from tests.support.duplicate_buttons import duplicate_button_tasks

SMALL_RANKER = {
    "vision.backbone": "facebook/dinov2-small",
    "vision.max_patches": 48,
    "predictor.kind": "rules",
    "ranker.training.epochs": 2,
    "ranker.training.batch_size": 12,
    "ranker.training.learning_rate": 1e-4,
    "ranker.training.new_parts_factor": 10,
}


def first_layers(count, folder):
    """Of a pretrained encoder, as each layer makes the test slower."""
    name = "cross-encoder/ms-marco-MiniLM-L6-v2"
    AutoModelForSequenceClassification.from_pretrained(name, num_hidden_layers=count).save_pretrained(folder)
    AutoTokenizer.from_pretrained(name).save_pretrained(folder)
    return {"ranker.backbone": str(folder)}


def trained(changes, tasks, out, **options):
    train(
        TrainingPlan(find_checkpoint("paper").changed(changes), lambda: tasks, out, "cpu", **options),
        Progress(disable=True),
        print,
    )
    return load_model(str(out), device="cpu")


@pytest.mark.parametrize(
    ("difference", "layers", "shared", "second_view"),
    [
        ("position", 6, {}, {"ranker.neighbours": 1}),
        ("pixels", 2, {"ranker.text": "plain", "ranker.training.epochs": 3}, VARIANTS["vis"]),
    ],
    ids=["position", "pixels"],
)
def test_the_dual_view_tells_duplicates_apart_on_unseen_pages_and_text_alone_cannot(
    tmp_path, difference, layers, shared, second_view
):
    seen, unseen = duplicate_button_tasks(difference, range(40)), duplicate_button_tasks(difference, range(100, 140))
    text_alone = SMALL_RANKER | first_layers(layers, tmp_path / "start") | VARIANTS["mindact-rank"] | shared
    accuracy = {
        name: replay(trained(changes, seen, tmp_path / name), unseen)["recall"]["1"]
        for name, changes in (("dual", text_alone | second_view), ("text", text_alone))
    }
    assert accuracy["dual"] >= 0.85
    assert accuracy["text"] <= 0.45  # Chance is 0.25.


def test_the_predictor_learns_to_choose_and_to_write_the_action(tmp_path):
    record = data.task(steps=1, instruction="Go to Oslo")
    record["actions"][0]["operation"] = {"op": "TYPE", "original_op": "TYPE", "value": "Oslo"}
    changes = {"ranker.kind": "lexical", "predictor.backbone": "google/flan-t5-small", "predictor.neighbours": 1}
    changes |= {"predictor.training.batch_size": 2, "predictor.training.learning_rate": 5e-4}
    assert (
        replay(trained(changes, [data.episode(record)], tmp_path / "out"), [data.episode(record)])["task_success"] == 1
    )


def test_each_picture_is_encoded_once_and_validation_is_by_task(tiny, tmp_path, monkeypatch):
    calls, feature_map = [], ScreenshotEncoder.feature_map
    monkeypatch.setattr(ScreenshotEncoder, "feature_map", lambda *arguments: calls.append(1) or feature_map(*arguments))
    changes = {
        "ranker.training.epochs": 3,
        "ranker.training.hard_negatives": 0.5,
        "predictor.training.hard_negatives": 0.5,
    }
    trained(tiny_paper(tiny) | changes, duplicate_button_tasks("pixels", range(8)), tmp_path / "out", validation=0.25)
    record = json.loads((tmp_path / "out" / "training.json").read_text())
    assert (record["steps"], len(record["held_out"]), record["validation"]["tasks"]) == (6, 2, 2)
    assert len(calls) == 6 + 2
    assert json.loads((tmp_path / "out" / "config.json").read_text())["format_version"] == 2
    assert {path.suffix for path in (tmp_path / "out").rglob("*.*")} == {".json", ".safetensors"}


def test_an_epoch_draws_no_more_inputs_than_its_size_and_others_each_time(tiny, tmp_path, monkeypatch):
    drawn, input_for = [], MultipleChoiceAnswering.input_for

    def noted(objective, draw):
        drawn.append((draw.example.number, draw.number))
        return input_for(objective, draw)

    monkeypatch.setattr(MultipleChoiceAnswering, "input_for", noted)
    schedule = {"epochs": 2, "epoch_size": 5, "batch_size": 2}
    changes = {"ranker.kind": "lexical", **{f"predictor.training.{name}": value for name, value in schedule.items()}}
    trained(
        {"predictor.backbone": tiny_paper(tiny)["predictor.backbone"]} | changes,
        duplicate_button_tasks("pixels", range(4)),
        tmp_path / "out",
    )
    assert len(drawn) == 10
    assert set(drawn[:5]) != set(drawn[5:])


def test_a_split_is_seeded_and_skips_steps_with_no_target():
    records = [data.task(f"t{number}") for number in range(20)]
    for record in records:
        record["actions"][0]["pos_candidates"] = []
    tasks = list(map(data.episode, records))
    first, again, other = (split_episodes(tasks, 0.2, seed) for seed in (0, 0, 1))
    assert first == again
    assert first.held_out != other.held_out
    assert (len(first.held_out), first.steps, first.skipped) == (4, 16, 16)
    held_out = {case_fingerprint(case).hex() for task in first.held_out_episodes(tasks) for case in cases(task)}
    assert len(held_out) == 8
    assert held_out.isdisjoint(first.keys)


@pytest.fixture
def tasks_file(tmp_path):
    write_episodes(duplicate_button_tasks("position", range(6)), tmp_path / "tasks.json")
    return tmp_path / "tasks.json"


def weights(folder):
    return {
        f"{path.parent.name} {name}": tensor
        for path in folder.glob("*/*.safetensors")
        for name, tensor in load_file(path).items()
    }


def test_a_killed_run_resumes_to_the_same_weights(tiny, tasks_file, tmp_path):
    changes = {"ranker.training.epochs": 6, "ranker.training.batch_size": 4, "ranker.training.save_every": 5}
    changes |= {
        "ranker.training.workers": 1,
        "ranker.training.hard_negatives": 0.5,
        "ranker.training.mining_interval": 2,
    }
    arguments = "train", tasks_file, "--preset", "paper", "--device", "cpu", *as_flags(tiny_paper(tiny) | changes)
    trained(tiny_paper(tiny) | changes, list(read_episodes([tasks_file])), tmp_path / "whole")
    with command.running(*arguments, "--out", tmp_path / "killed", until="epoch 1 of"):
        pass
    with pytest.raises(UserError, match="not a finished checkpoint"):
        load_model(str(tmp_path / "killed"))
    with pytest.raises(UserError, match="unfinished run with other data or settings"):
        trained(tiny_paper(tiny), duplicate_button_tasks("pixels", [0]), tmp_path / "killed")
    assert "resuming after update" in command.output_of(*arguments, "--out", tmp_path / "killed")
    torch.testing.assert_close(weights(tmp_path / "killed"), weights(tmp_path / "whole"), atol=0, rtol=0)


def test_two_processes_learn_what_one_does(tiny, tasks_file, tmp_path):
    # Dropout is drawn anew in each process, so the two runs are alike but not equal.
    changes = {"ranker.training.epochs": 4, "ranker.training.batch_size": 5, "ranker.training.learning_rate": 0.01}
    changes = tiny_paper(tiny) | changes | {"predictor.whole_image": True}
    launcher = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", "--master-addr=127.0.0.1"]
    arguments = [
        "train",
        tasks_file,
        "--preset",
        "paper",
        "--device",
        "cpu",
        "--out",
        tmp_path / "two",
        *as_flags(changes),
    ]
    result = subprocess.run(
        [*launcher, f"--master-port={command.free_port()}", "-m", "dualvcr", *arguments],
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert result.returncode == 0, result.stderr
    assert result.stdout.count("ranker: epoch 4 of 4") == 1
    trained(changes, duplicate_button_tasks("position", range(6)), tmp_path / "one")
    one, two = (json.loads((tmp_path / name / "training.json").read_text())["losses"] for name in ("one", "two"))
    assert two["ranker"][-1] < two["ranker"][0]
    assert two["predictor"] == pytest.approx(one["predictor"], rel=0.05)
    assert load_model(str(tmp_path / "two"), device="cpu").predictor.screenshot_encoder is not None


def test_a_checkpoint_of_a_later_format_is_refused(tmp_path):
    (tmp_path / "config.json").write_text('{"format_version": 3}')
    with pytest.raises(UserError, match="upgrade dualvcr"):
        load_model(str(tmp_path))


def test_the_grid_prints_the_papers_tables_and_trains_each_variant_once(tiny, tmp_path):
    write_episodes(duplicate_button_tasks("pixels", range(2)), tmp_path / "tasks.parquet")
    arguments = [
        tmp_path / "tasks.parquet",
        "--test",
        f"test_task={tmp_path}/tasks.parquet",
        "--out",
        tmp_path / "grid",
    ]
    output = command.output_of("reproduce", *arguments, *as_flags(tiny_paper(tiny)), "--table", 2, "--table", 12)
    assert output.count("Training ranker_mindact-rank") == 1
    rows = [line.split() for line in output.splitlines() if line.rstrip().endswith(")")]
    assert len(rows) == 4 + 9
    assert "Training" not in command.output_of("reproduce", *arguments, *as_flags(tiny_paper(tiny)), "--table", 2)
    assert rows[3][:3] + rows[3][-2:] == ["vnei-txt+vis", "test_task", "50", "100.0", "(90.1)"]


def test_kept_results_are_used_again_only_for_the_same_data_settings_and_seed(tiny, tmp_path):
    def work_done(training, test, seed=0, **changes):
        said, line = [], TABLES[2].lines[2]
        changes = tiny_paper(tiny) | {f"ranker.{name}": value for name, value in changes.items()}
        reproduction = Reproduction(
            lambda: training, {line.split: lambda: test}, changes, tmp_path, "cpu", seed, said.append
        )
        reproduction.figures(line, ["recall@1"], Progress(disable=True))
        return [word for word in ("Training", "Scoring") if any(line.startswith(word) for line in said)]

    first, other = duplicate_button_tasks("pixels", [0]), duplicate_button_tasks("pixels", [1])
    (step,) = first[0].steps
    repainted = [replace(first[0], steps=[replace(step, screenshot=other[0].steps[0].screenshot)])]
    assert work_done(first, first) == ["Training", "Scoring"]
    assert work_done(first, first) == []
    assert work_done(first, other) == ["Scoring"]
    assert work_done(repainted, first) == ["Training", "Scoring"]
    assert work_done(first, first, seed=1) == ["Training", "Scoring"]
    assert work_done(first, first, history=1) == ["Training", "Scoring"]


def learned_text(objective, value, tmp_path):
    """What a language model is taught to write for a TYPE step with this value."""
    record = data.task(steps=1)
    record["actions"] = [data.action("a", ["City"], 0) | {"operation": {"op": "TYPE", "value": value}}]
    folder = ExampleFolder(tmp_path / value, ["key"], tmp_path / "mined", isolated=False)
    folder.put("key", *next(examples(data.episode(record))), [])
    return objective.input_for(Draw(folder.example(0), 0, Random(0), [], 0))[1]


def test_a_masked_value_teaches_the_predictor_neither_a_value_nor_to_stop(tiny, tmp_path):
    predictor = StageBuilder(
        find_checkpoint("paper").changed(tiny_paper(tiny)), "cpu", 0, for_training=True
    ).predictor()
    answers = [
        learned_text(MultipleChoiceAnswering(predictor.inputs), value, tmp_path) for value in ("Oslo", "[masked]")
    ]
    labels = [predictor.network.tokenizer.decode(predictor.network.labels([answer])[0]).strip() for answer in answers]
    assert labels == ["B. Action: TYPE Value: Oslo</s>", "B. Action: TYPE"]


def test_a_masked_value_teaches_a_chat_model_neither_a_value_nor_to_stop(tmp_path):
    objective = InstructionTuning(ChatSettings(), ChunksSettings())
    assert learned_text(objective, "Oslo", tmp_path) == ('[TYPE, 0, "Oslo"]', True)
    assert learned_text(objective, "[masked]", tmp_path) == ("[TYPE, 0", False)

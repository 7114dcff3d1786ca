"""The formats that other tools read, with those tools."""

import json
import os
import subprocess
import sys
from pathlib import Path

import datasets
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from dualvcr import Action, UserError
from dualvcr_replay.datasets.card import Recipe
from dualvcr_replay.datasets.folder import write_dataset
from dualvcr_replay.episode.operations import OPERATIONS
from dualvcr_replay.episode.prompting import format_action, parse_action
from dualvcr_replay.formats.files import read_episodes, write_episodes
from dualvcr_replay.formats.table import written_formats
from tests.support import command, data, full_episodes
from tests.support.paths import DOCS

HARBOR = "harbor==0.26.0"
MANUAL = DOCS / "formats.md"


def exported(store, path, *options):
    write_episodes(store.episodes(), path, *options)
    return [json.loads(line) for line in path.read_bytes().splitlines()]


@given(st.sampled_from(["TYPE", "DONE", "GOTO"]), st.text(), st.text(alphabet="ab \n`"))
def test_a_written_action_is_read_back_whatever_stands_around_it(op, value, chatter):
    action = Action("12" if op == "TYPE" else None, op, value)
    assert parse_action(f"{chatter}{format_action(action)}{chatter}") == action or "</think>" in value


@pytest.mark.parametrize(
    ("observation", "field"), [("html", '<input backend_node_id="3"'), ("axtree", "[3] textbox 'City'")]
)
def test_a_conversation_shows_the_page_and_the_past_and_ends_in_the_action(store, tmp_path, observation, field):
    lines = exported(full_episodes.record(store), tmp_path / "out.jsonl", "chat", observation)
    system, user, assistant = zip(*([turn["content"] for turn in line["messages"]] for line in lines), strict=True)
    assert {line["messages"][-1]["role"] for line in lines} == {"assistant"}
    assert all(op in system[0] for op in OPERATIONS)
    assert all(field in page for page in user)
    assert "\n".join(full_episodes.HISTORY[:-1]).replace("  ", " ") in user[-1]
    assert ["42 €" in page for page in user] == [False] * 11
    assert ["A dialog is open" in page for page in user].index(True) == 9
    assert [json.loads(assistant[index]) for index in (0, 2, 4, 9, 10)] == [
        {"op": "TYPE", "element": "3", "value": "Oslo"},
        {"op": "SCROLL", "value": "down"},
        {"op": "DRAG", "element": "1", "destination": "3"},
        {"op": "ACCEPT"},
        {"op": "DONE", "value": "42 €"},
    ]


def test_with_a_screenshot_the_action_is_a_point_of_that_picture(store, tmp_path):
    scrolled = data.picture(viewport=(0, 50, 400, 300))  # At twice the density, and with the button out of sight.
    field = {"target": 3, "role": "textbox", "op": "TYPE", "value": "Oslo", "picture": scrolled}
    for change in (
        data.start(),
        data.click(**field, point=(20, 70)),
        data.click(**field),
        data.click(picture=scrolled),
        data.click(),
        data.finish(),
    ):
        store.apply(change)
    output = command.output_of(
        "export", tmp_path / "o.jsonl", "--db", store.name, "--format=chat", "--observation=screenshot"
    )
    assert "does not show their element: 2 CLICK steps" in output
    lines = list(map(json.loads, (tmp_path / "o.jsonl").read_bytes().splitlines()))
    assert [json.loads(line["messages"][-1]["content"][0]["text"])["point"] for line in lines] == [[20, 20], [110, 25]]
    assert {tmp_path / line["images"][0] for line in lines} == set((tmp_path / "o.pictures").iterdir())
    assert Image.open(tmp_path / lines[0]["images"][0]).size == (400, 300)


def documented_trainer(file, *, is_trained):
    """Run the manual's recipe on this file, from the folder above it, up to where it trains.

    A model that is to be trained keeps only its first layers, as each makes the test slower.
    """
    recipe = MANUAL.read_text(encoding="utf-8").split("### Fine-tuning with TRL")[1].split("```")[1]
    steps = "max_steps=3, per_device_train_batch_size=1, logging_steps=1, learning_rate=2e-4"
    quick = f"SFTConfig(use_cpu=True, bf16=False, save_strategy='no', report_to=[], {steps}, "
    quick += "model_init_kwargs={'num_hidden_layers': 2}, " * is_trained
    program = recipe.removeprefix("python").replace("steps.jsonl", file).replace("SFTConfig(", quick)
    exec(program.replace("trainer.train()", ""), variables := {})
    return variables["trainer"]


@pytest.mark.parametrize("observation", ["axtree", "screenshot"])
def test_the_manuals_recipe_for_trl_takes_the_loss_on_the_action_alone(store, tmp_path, monkeypatch, observation):
    (tmp_path / "exports").mkdir()
    first, *_ = exported(full_episodes.record(store), tmp_path / "exports" / "chat.jsonl", "chat", observation)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "cache")
    trainer = documented_trainer("exports/chat.jsonl", is_trained=observation == "axtree")
    batch = trainer.data_collator([trainer.train_dataset[0]])
    counted = trainer.processing_class.decode(batch["labels"][batch["labels"] != -100], skip_special_tokens=True)
    action = first["messages"][-1]["content"]
    assert counted.strip() == (action if observation == "axtree" else action[0]["text"])
    if observation == "screenshot":
        assert batch["pixel_values"].any()
    else:
        trainer.train()
        first_loss, *_, last_loss = (entry["loss"] for entry in trainer.state.log_history if "loss" in entry)
        assert last_loss < first_loss


def test_a_trajectory_answers_each_call_with_the_page_that_followed(store, tmp_path):
    for change in data.start(), data.click(words="First", picture=data.picture()), data.click(words="Second"):
        store.apply(change)
    store.apply(data.finish())
    (trajectory,) = exported(store, tmp_path / "out.jsonl", "atif")
    user, first, second = trajectory["steps"]
    assert [part.get("text", "").endswith("'City'") for part in user["message"]] == [False, True, False]
    assert "button 'First'" in user["message"][1]["text"]
    assert (tmp_path / user["message"][2]["source"]["path"]).exists()
    assert [(call["function_name"], call["arguments"]) for call in first["tool_calls"]] == [("click", {"element": "1"})]
    assert "button 'Second'" in first["observation"]["results"][0]["content"][0]["text"]
    assert "observation" not in second


@pytest.fixture(scope="session")
def harbor(tmp_path_factory):
    """Harbor needs Python 3.12 and much else, but its validator needs only pydantic."""
    folder = tmp_path_factory.mktemp("harbor")
    install = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--ignore-requires-python"]
    subprocess.run([*install, "--target", folder, HARBOR], check=True)

    def validate(file):
        validator = [sys.executable, "-m", "harbor.utils.trajectory_validator", file]
        return subprocess.run(validator, env=os.environ | {"PYTHONPATH": str(folder)}, capture_output=True, text=True)

    return validate


def test_harbors_validator_accepts_every_trajectory(store, harbor, tmp_path):
    runs = data.write(tmp_path / "runs.json", [full_episodes.run("click('11')", "stop('Done')")])
    full_episodes.record(store).import_episodes(
        [data.episode(data.task()), data.episode(data.task("empty", 0)), *read_episodes([runs])]
    )
    trajectories = exported(store, tmp_path / "out.jsonl", "atif")
    assert [trajectory["extra"]["labelled_by"] for trajectory in trajectories] == [
        "person",
        "person",
        "person",
        "model",
    ]
    for trajectory in trajectories:
        result = harbor(data.write(tmp_path / "one.json", trajectory))
        assert result.returncode == 0, result.stdout + result.stderr
    next((tmp_path / "out.pictures").iterdir()).unlink()
    assert harbor(data.write(tmp_path / "one.json", trajectories[0])).returncode == 1


@pytest.mark.parametrize(
    ("name", "observation", "rows_per_task", "first_picture"),
    [
        ("json", None, 1, lambda row: row["screenshots"][0]),
        ("parquet", None, 3, lambda row: row["screenshot"]),
        ("episodes", None, 1, lambda row: row["screenshots"][0]),
        ("atif", None, 1, lambda row: row["screenshots"][0]),
        ("chat", "screenshot", 11, lambda row: row["images"][0]),
        ("chat", "html", 11, None),
    ],
)
def test_the_datasets_library_loads_our_splits_and_rows(
    store, tmp_path, name, observation, rows_per_task, first_picture
):
    for number in range(4):
        full_episodes.record(store, str(number), f"Buy trip {number}")
    card = write_dataset(store.episodes, Recipe("tests", name, 0.25, 0, observation), tmp_path / "set")
    folder = (tmp_path / "set").rename(tmp_path / "moved")
    loaded = datasets.load_dataset(str(folder), cache_dir=tmp_path / "cache")
    assert {split: len(rows) for split, rows in loaded.items()} == {
        "train": 3 * rows_per_task,
        "test_task": rows_per_task,
    }
    assert card.splits["train"].labelled_by == {"person": 3}
    row = loaded["train"][0]
    if first_picture:
        assert first_picture(row).size == (800, 600)
    else:
        assert row["messages"][-1] == {
            "role": "assistant",
            "content": '{"op": "TYPE", "element": "3", "value": "Oslo"}',
        }
    if written_formats()[name].is_read:
        assert len(list(read_episodes([folder]))) == 4


@pytest.mark.parametrize("name", ["chat", "atif"])
def test_a_format_that_cannot_be_read_back_says_so(store, tmp_path, name):
    write_episodes(full_episodes.record(store).episodes(), tmp_path / "out.jsonl", name)
    with pytest.raises(UserError, match=f"has the format {name}.*export episodes"):
        list(read_episodes([tmp_path / "out.jsonl"]))


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [("o.json", ["chat"], "must end in .jsonl"), ("o.jsonl", [None, "html"], "is for the formats chat and atif")],
)
def test_a_name_or_an_observation_that_does_not_fit_the_format_is_refused(name, options, cause):
    with pytest.raises(UserError, match=cause):
        write_episodes([], Path(name), *options)


def test_a_card_counts_only_what_its_format_holds(store, tmp_path):
    full_episodes.record(store).apply(data.click())  # This step has no screenshot.
    for change in (
        data.start("asked", "Is it open?"),
        full_episodes.step("DONE", "asked", value="Yes"),
        data.finish("asked"),
    ):
        store.apply(change)
    in_mind2web = write_dataset(store.episodes, Recipe("tests", "json", 0.3, 0), tmp_path / "json").splits
    assert {name: (contents.tasks, contents.steps) for name, contents in in_mind2web.items()} == {"train": (1, 4)}
    (chat,) = write_dataset(
        store.episodes, Recipe("tests", "chat", 0, 0, "screenshot"), tmp_path / "chat"
    ).splits.values()
    assert (
        chat.steps
        == chat.operations.total()
        == len((tmp_path / "chat" / "train.jsonl").read_bytes().splitlines())
        == 12
    )

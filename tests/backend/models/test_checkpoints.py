"""What a checkpoint records, and what happens when it does not fit."""

import json
import os
import re
import shutil
import stat
from dataclasses import replace

import pytest
from huggingface_hub import constants
from rich.progress import Progress

from dualvcr import UserError, load_model
from dualvcr.models.assembly import assemble
from dualvcr.models.backbones.hub import Pretrained
from dualvcr.models.checkpoint import Checkpoint, read_checkpoint, write_checkpoint
from dualvcr.models.lite.features.elements import ElementColumns
from dualvcr.models.loading import find_checkpoint
from dualvcr.models.presets import LITE
from dualvcr.training.run import TrainingPlan, train
from tests.support import data
from tests.support.backbones import tiny_paper
from tests.support.data import element, sample

PAGE = sample(
    "Fly to Oslo", element("input", (0, 0, 90, 20), placeholder="To"), element("button", (0, 40, 90, 20), "Go")
)
BRIEFLY = {f"{stage}.training.epochs": 1 for stage in ("shortlist", "ranker", "predictor")}


def trained(start, out, episodes=1, **options):
    said, tasks = [], [data.episode(data.task(f"t{number}")) for number in range(episodes)]
    train(TrainingPlan(start, lambda: tasks, out, "cpu", **options), Progress(disable=True), said.append)
    return "\n".join(said)


def with_features(checkpoint, **changes):
    return replace(checkpoint, features=checkpoint.features.model_copy(update=changes))


def test_features_are_found_by_name_so_the_code_may_reorder_and_add_them(lite, monkeypatch):
    before, columns = lite.predict(PAGE), ElementColumns.columns
    monkeypatch.setattr(
        ElementColumns, "columns", lambda self: {"new": [1, 1], **dict(reversed(columns(self).items()))}
    )
    assert assemble(lite.checkpoint, "cpu", 50, 0).predict(PAGE) == before
    reordered = with_features(lite.checkpoint, elements=lite.checkpoint.features.elements[::-1])
    assert assemble(reordered, "cpu", 50, 0).predict(PAGE) != before


@pytest.mark.parametrize(
    ("changes", "cause"), [({"words": ("is_french",)}, "the feature is_french"), ({"version": 3}, "version 3")]
)
def test_features_that_this_release_lacks_are_refused(lite, changes, cause):
    with pytest.raises(UserError, match=f"{cause}.*upgrade dualvcr"):
        assemble(with_features(lite.checkpoint, **changes), "cpu", 50, 0)


@pytest.mark.parametrize(
    ("path", "value", "was"),
    [("ranker.neighbours", 8, 5), ("ranker.adapter_rank", 4, 0)],
)
def test_a_setting_that_the_weights_do_not_fit_is_named(path, value, was):
    with pytest.raises(UserError, match=f"trained with {path}={was}, and do not fit {path}={value};"):
        load_model("lite", settings={path: value})


def test_another_backbone_is_named_if_it_does_not_fit_and_taken_if_it_does(lite, dual_vcr, tiny):
    with pytest.raises(UserError, match=re.escape(f"trained with vision.backbone={tiny['vit']}")):
        assemble(dual_vcr.checkpoint.changed({"vision.backbone": LITE.vision.backbone}), "cpu", 50, 0)
    copy = Pretrained(LITE.embedder, lite.checkpoint.revisions[LITE.embedder])._file("config.json").parent
    local = load_model("lite", device="cpu", settings={"embedder": str(copy), "precision": "float32"})
    assert local.predict(PAGE).ranking == lite.predict(PAGE).ranking


def test_damaged_weights_are_called_damaged(lite, tmp_path):
    write_checkpoint(lite.checkpoint, tmp_path)
    (tmp_path / "shortlist" / "dual_vcr.safetensors").write_bytes(b"half")
    with pytest.raises(UserError, match="the folder is damaged"):
        load_model(str(tmp_path))


@pytest.mark.parametrize("config", [{"format_version": 1}, {"format_version": 1, "settings": [], "trained": []}, []])
def test_a_foreign_config_is_refused(tmp_path, config):
    with pytest.raises(UserError, match="not a dualvcr checkpoint"):
        read_checkpoint(data.write(tmp_path / "config.json", config).parent)


def test_a_little_training_says_that_the_model_is_no_longer_calibrated(tmp_path, caplog):
    assert "not calibrated" in trained(find_checkpoint("lite").changed(BRIEFLY), tmp_path)
    load_model("lite")
    assert caplog.messages == []
    load_model(str(tmp_path))
    assert "was not calibrated after its training" in caplog.text


def test_enough_held_out_steps_calibrate_it_again(tmp_path):
    start = find_checkpoint("lite").changed(BRIEFLY | {"ranker.kind": "lexical"})
    assert "not calibrated" not in trained(start, tmp_path, episodes=60, validation=0.9)
    checkpoint = read_checkpoint(tmp_path)
    assert checkpoint.is_calibrated
    assert checkpoint.settings.confidence != start.settings.confidence


@pytest.mark.parametrize(("umask", "mode"), [(0o022, 0o644), (0o077, 0o600)])
def test_every_file_gets_the_users_usual_permissions(tiny, tmp_path, umask, mode):
    previous = os.umask(umask)
    try:
        trained(find_checkpoint("paper").changed(tiny_paper(tiny)), tmp_path / "out")
        write_checkpoint(read_checkpoint(tmp_path / "out"), tmp_path / "copy")
    finally:
        os.umask(previous)
    assert {stat.S_IMODE(path.stat().st_mode) for path in tmp_path.rglob("*") if path.is_file()} == {mode}
    with pytest.raises(UserError, match=r"trained with ranker\.backbone="):
        load_model(str(tmp_path / "out"), settings={"ranker.backbone": tiny["roberta"]})


def test_a_checkpoint_keeps_its_backbone_when_the_hub_moves_on(tiny, tmp_path, monkeypatch):
    def publish(commit, source):
        repository = tmp_path / "hub" / "models--someone--encoder"
        (repository / "refs").mkdir(parents=True, exist_ok=True)
        (repository / "refs" / "main").write_text(commit)
        shutil.copytree(source, repository / "snapshots" / commit)

    # A cache that is read offline stands in for the Hub.
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    changes = {
        "ranker.backbone": "someone/encoder",
        "ranker.listwise": False,
        "ranker.adapter_rank": 8,
        "predictor.kind": "rules",
    }
    publish("1" * 40, tiny["deberta"])
    trained(Checkpoint(LITE).changed(changes | {"shortlist.kind": "lexical"}), tmp_path / "out")
    before = load_model(str(tmp_path / "out"), device="cpu").predict(PAGE)

    publish("2" * 40, tiny["roberta"])
    assert json.loads((tmp_path / "out" / "config.json").read_text())["revisions"] == {"someone/encoder": "1" * 40}
    assert load_model(str(tmp_path / "out"), device="cpu").predict(PAGE) == before
    with pytest.raises(UserError):
        assemble(replace(read_checkpoint(tmp_path / "out"), revisions={}), "cpu", 50, 0)

"""What a GPU, or another system than Linux, asks of the code. None of it needs either."""

import json
import os
import subprocess
import sys

import pytest
import torch
import transformers
from rich.progress import Progress

from benchmarks.gpu.networks import PAPER_SETTINGS
from dualvcr import UserError, load_model
from dualvcr.models.assembly import StageBuilder
from dualvcr.models.backbones.devices import choose_device, inference_precision
from dualvcr.models.backbones.hub import Pretrained
from dualvcr.models.dual_vcr.ranker import CrossEncoder
from dualvcr.models.loading import find_checkpoint
from dualvcr.models.page.parsed_sample import ParsedSample
from dualvcr.models.presets import PAPER
from dualvcr.training.run import TrainingPlan, train
from dualvcr_replay.episode.cases import examples
from dualvcr_replay.formats.files import write_episodes
from tests.support import command, data
from tests.support.backbones import SMALL, as_flags, tiny_paper
from tests.support.duplicate_buttons import duplicate_button_tasks
from tests.support.paths import ROOT

SPAWNING = "import multiprocessing, dualvcr.cli; multiprocessing.set_start_method('spawn'); dualvcr.cli.main()"
BARE = """
import runpy, sys
sys.modules.update(dict.fromkeys(("pydantic", "flask", "sqlalchemy", "playwright", "PIL", "scipy", "sklearn")))
sys.modules.update(dict.fromkeys(("number_parser", "Stemmer")))
sys.path = [each for each in sys.path if not each.endswith(("backend", "db", "replay"))]
runpy.run_module("benchmarks.gpu", run_name="__main__")
"""
OFFLINE = {"HF_HUB_OFFLINE": "1"}


def losses_in(folder):
    return json.loads((folder / "training.json").read_text())["losses"]


def trained(checkpoint, tasks, out, say=print):
    train(TrainingPlan(checkpoint, lambda: tasks, out, "cpu"), Progress(disable=True), say)
    return losses_in(out)


def with_room_for(count, monkeypatch):
    forward = CrossEncoder.forward

    def limited(network, sequences):
        if len(sequences) > count:
            raise torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 20.00 GiB")
        return forward(network, sequences)

    monkeypatch.setattr(CrossEncoder, "forward", limited)


@pytest.mark.parametrize("preset", ["paper", "lite"])
def test_spawned_workers_teach_what_none_do_with_the_hub_offline(tiny, tmp_path, preset):
    tasks, stages = (
        duplicate_button_tasks("position", range(3)),
        ["ranker", "predictor"] + ["shortlist"] * (preset == "lite"),
    )
    changes = tiny_paper(tiny) if preset == "paper" else {"precision": "float32"}
    changes |= {f"{stage}.training.{name}": 1 for stage in stages for name in ("epochs", "hard_negatives")}
    alone = trained(find_checkpoint(preset).changed(changes), tasks, tmp_path / "alone")

    write_episodes(tasks, tmp_path / "tasks.jsonl")
    flags = as_flags(changes | {f"{stage}.training.workers": 1 for stage in stages})
    arguments = "train", tmp_path / "tasks.jsonl", f"--preset={preset}", "--device=cpu", "--out", tmp_path / "spawned"
    subprocess.run([sys.executable, "-c", SPAWNING, *arguments, *flags], env=os.environ | OFFLINE, check=True)
    assert losses_in(tmp_path / "spawned") == {
        stage: pytest.approx(stage_losses, rel=1e-3) for stage, stage_losses in alone.items()
    }


def test_every_input_is_put_on_the_networks_device(tiny):
    ((sample, _),) = examples(duplicate_button_tasks("pixels", [0])[0])
    stages, parsed = (
        StageBuilder(find_checkpoint("paper").changed(tiny_paper(tiny)), "cpu", 0, for_training=True),
        ParsedSample(sample),
    )
    ranker = stages.ranker()
    sequences = ranker.inputs.sequences(parsed, ranker.image_features(parsed), parsed.elements)
    assert {tensor.device.type for tensor in ranker.network.to("meta").backbone_inputs(sequences).values()} == {"meta"}


def test_no_code_is_fetched_from_the_hub_for_a_layer(tiny):
    assert not Pretrained(tiny["t5"]).model(transformers.AutoModelForSeq2SeqLM).use_kernels


def test_a_batch_that_does_not_fit_is_halved_in_training_and_in_ranking(tiny, tmp_path, monkeypatch):
    changes = tiny_paper(tiny) | {"predictor.kind": "rules", "ranker.training.dropout": False}
    start, tasks, said = find_checkpoint("paper").changed(changes), duplicate_button_tasks("position", range(3)), []
    roomy, ((sample, _),) = trained(start, tasks, tmp_path / "roomy"), examples(tasks[0])
    model = load_model(str(tmp_path / "roomy"), device="cpu")
    parsed = ParsedSample(sample)
    scores = model.ranker.score(parsed, parsed.elements)

    with_room_for(2, monkeypatch)
    assert trained(start, tasks, tmp_path / "tight", said.append)["ranker"] == pytest.approx(roomy["ranker"], rel=1e-4)
    assert any("micro-batches of 2" in line for line in said)
    assert model.ranker.score(parsed, parsed.elements) == pytest.approx(scores, abs=1e-5)

    with_room_for(0, monkeypatch)
    for work in (lambda: model.predict(sample), lambda: trained(start, tasks, tmp_path / "none")):
        with pytest.raises(UserError, match=r"out of memory; lower ranker\.max_tokens"):
            work()


@pytest.mark.parametrize(("capability", "precision"), [((7, 5), torch.float32), ((9, 0), torch.bfloat16)])
def test_bfloat16_is_chosen_only_for_a_card_that_has_it(monkeypatch, capability, precision):
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda _: capability)
    assert inference_precision(torch.device("cuda"), "auto") == precision


def test_apple_silicon_is_chosen_and_cudnns_attention_is_not(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    monkeypatch.setattr(torch, "ones", lambda _, device: type("OnDevice", (), {"device": torch.device(device)}))
    assert (choose_device(None).type, torch.backends.cuda.cudnn_sdp_enabled()) == ("mps", False)


def test_the_first_deberta_stays_in_float32(tiny, tmp_path):
    config = transformers.DebertaConfig(**SMALL, pooler_hidden_size=32, num_labels=1, vocab_size=31_000)
    transformers.DebertaForSequenceClassification(config).save_pretrained(tmp_path)
    Pretrained(tiny["deberta"]).tokenizer().save_pretrained(tmp_path)
    changes = {"ranker.backbone": str(tmp_path), "ranker.vision": "none", "precision": "bfloat16"}
    ranker = StageBuilder(find_checkpoint("paper").changed(changes), "cpu", 0).ranker()
    parsed = ParsedSample(data.sample("Buy", data.element("a", (0, 0, 9, 9), "Buy")))
    plain = ranker.score(parsed, parsed.elements)
    with torch.autocast("cpu", torch.bfloat16):
        assert (ranker.network.backbone.dtype, ranker.score(parsed, parsed.elements)) == (torch.float32, plain)


def test_output_survives_a_windows_code_page(store, monkeypatch):
    store.apply(data.start(task="東京へ"))
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    result = command.run_afresh("sessions", "--db", store.name)
    assert (result.returncode, "東京へ" in result.stdout) == (0, True)


def test_the_gpu_benchmark_runs_on_a_bare_machine():
    root, environment = ROOT, os.environ | OFFLINE
    result = subprocess.run(
        [sys.executable, "-c", BARE, "--device=cpu"], cwd=root, env=environment, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr
    assert (result.stdout.count("in float32: agrees"), result.stdout.count("Speed-up")) == (3, 3)
    for section, settings in PAPER_SETTINGS.items():
        assert settings.items() <= PAPER.model_dump()[section].items()


def test_the_doctor_passes_a_machine_that_works(tmp_path):
    report = command.json_of("doctor", "--device=cpu", "--db", tmp_path / "new" / "store.db")
    assert [(check["name"], check["status"]) for check in report["checks"]] == [
        (name, "ok") for name in ("browser", "store", "device", "suggestion", "training")
    ]
    assert list(tmp_path.iterdir()) == []


def test_the_doctor_names_a_remedy_for_each_failure(tmp_path, monkeypatch):
    monkeypatch.setenv("DUALVCR_CHROMIUM", str(tmp_path / "missing"))
    (tmp_path / "store.db").write_text("These are notes, and no database.")
    result = command.run("doctor", "--device=cuda:99", "--db", tmp_path / "store.db", "--json")
    checks = json.loads(result.stdout)["checks"]
    assert (result.returncode, [check["status"] for check in checks]) == (1, ["failed"] * 3 + ["skipped"] * 2)
    assert all(check["remedy"] for check in checks[:3])
    assert checks[2]["remedy"] == "try --device cpu"

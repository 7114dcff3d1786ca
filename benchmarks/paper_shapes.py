"""A checkpoint with the shapes of the paper's models and random weights, which serves for timing."""

from __future__ import annotations

from pathlib import Path

import torch

from benchmarks.gpu import shapes
from dualvcr.models.assembly import StageBuilder
from dualvcr.models.backbones.hub import Pretrained
from dualvcr.models.checkpoint import CONFIG_FILE, Checkpoint, write_checkpoint
from dualvcr.models.dual_vcr.ranker import DualVcrRanker
from dualvcr.models.presets import PAPER
from dualvcr.training.fingerprints import key_of

TOKENIZERS = {"ranker": "cross-encoder/ms-marco-MiniLM-L6-v2", "predictor": "google/flan-t5-small"}


def paper_shapes(work: Path) -> Path:
    """The checkpoint's folder. It is built once for each state of the shapes and of the preset."""
    folder = work / f"paper-{key_of(Path(shapes.__file__).read_text(encoding='utf-8'), PAPER.model_dump())}"
    if (folder / CONFIG_FILE).exists():
        return folder
    torch.manual_seed(0)
    changes = {}
    for name, model in shapes.random_backbones(shapes.BASE).items():
        backbone = changes[f"{name}.backbone"] = str((folder / "backbones" / name).resolve())
        model.save_pretrained(backbone)
        if tokenizer := TOKENIZERS.get(name):
            Pretrained(tokenizer).tokenizer().save_pretrained(backbone)
    start = Checkpoint(PAPER).changed(changes)
    ranker = StageBuilder(start, "cpu", 0, for_training=True).ranker()
    assert isinstance(ranker, DualVcrRanker)
    for weights in ranker.network.new_parts.parameters():  # At zero, the vision model would be skipped.
        torch.nn.init.normal_(weights, std=0.02)
    ranker.network.save(folder / "ranker")
    write_checkpoint(Checkpoint(start.settings, {"ranker": folder / "ranker"}), folder)
    return folder

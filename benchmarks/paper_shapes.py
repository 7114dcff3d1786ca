"""A checkpoint with the shapes of the paper's models and random weights, which serves for timing."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import torch
import transformers as hf

from dualvcr.models.assembly import StageBuilder
from dualvcr.models.backbones.hub import Pretrained
from dualvcr.models.checkpoint import CONFIG_FILE, Checkpoint, write_checkpoint
from dualvcr.models.dual_vcr.ranker import DualVcrRanker
from dualvcr.models.presets import PAPER
from dualvcr.training.fingerprints import key_of

BASE: dict[str, Any] = {"hidden_size": 768, "num_hidden_layers": 12, "num_attention_heads": 12}
ANSWER_TOKENS = 8


def paper_shapes(work: Path) -> Path:
    """The checkpoint's folder. It is built once for each state of this file and of the preset."""
    folder = work / f"paper-{key_of(Path(__file__).read_text(encoding='utf-8'), PAPER.model_dump())}"
    if (folder / CONFIG_FILE).exists():
        return folder
    torch.manual_seed(0)
    changes = {}
    for name, (model, tokenizer) in _backbones().items():
        backbone = changes[f"{name}.backbone"] = str((folder / "backbones" / name).resolve())
        model.save_pretrained(backbone)
        if tokenizer:
            Pretrained(tokenizer).tokenizer().save_pretrained(backbone)
    start = Checkpoint(PAPER).changed(changes)
    ranker = StageBuilder(start, "cpu", 0, for_training=True).ranker()
    assert isinstance(ranker, DualVcrRanker)
    for weights in ranker.network.new_parts.parameters():  # At zero, the vision model would be skipped.
        torch.nn.init.normal_(weights, std=0.02)
    ranker.network.save(folder / "ranker")
    write_checkpoint(Checkpoint(start.settings, {"ranker": folder / "ranker"}), folder)
    return folder


def _backbones() -> dict[str, tuple[hf.PreTrainedModel, str]]:
    deberta: Any = hf.AutoConfig.for_model(
        "deberta-v2",
        **BASE,
        vocab_size=128_100,
        intermediate_size=3072,
        pooler_hidden_size=768,
        relative_attention=True,
        position_buckets=256,
        share_att_key=True,
        norm_rel_ebd="layer_norm",
        position_biased_input=False,
        pos_att_type=["p2c", "c2p"],
        num_labels=1,
    )
    flan: dict[str, Any] = {"feed_forward_proj": "gated-gelu", "decoder_start_token_id": 0}
    t5 = hf.T5ForConditionalGeneration(hf.T5Config(d_model=768, d_ff=2048, num_layers=12, num_heads=12, **flan))
    # Random weights would never stop, and real answers are short.
    t5.generation_config.exponential_decay_length_penalty = (ANSWER_TOKENS, 1000.0)
    pix2struct = hf.Pix2StructConfig(text_config={"num_layers": 1}, vision_config=BASE)
    return {
        "ranker": (hf.DebertaV2ForSequenceClassification(deberta), "cross-encoder/ms-marco-MiniLM-L6-v2"),
        "predictor": (t5, "google/flan-t5-small"),
        "vision": (hf.Pix2StructForConditionalGeneration(pix2struct), ""),
    }

"""The paper's architectures with a few random weights each, saved as the Hub would serve them."""

import json

import torch
import transformers as hf

from dualvcr.models.assembly import StageBuilder, assemble
from dualvcr.models.checkpoint import Checkpoint
from dualvcr.models.presets import LITE

SMALL = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 32}


def save_tiny_backbones(folder):
    torch.manual_seed(0)
    wordpiece = hf.AutoTokenizer.from_pretrained("cross-encoder/ms-marco-MiniLM-L6-v2")
    sentencepiece = hf.AutoTokenizer.from_pretrained("google/flan-t5-small")
    deberta = hf.DebertaV2Config(
        **SMALL,
        vocab_size=len(wordpiece),
        pooler_hidden_size=32,
        relative_attention=True,
        position_buckets=256,
        share_att_key=True,
        position_biased_input=False,
        pos_att_type=["p2c", "c2p"],
        type_vocab_size=0,
        num_labels=1,
    )
    pix2struct = hf.Pix2StructConfig(
        text_config={"hidden_size": 32, "d_kv": 16, "d_ff": 32, "num_layers": 1, "num_heads": 2, "vocab_size": 50},
        vision_config={"hidden_size": 32, "d_kv": 16, "d_ff": 32, "num_hidden_layers": 1, "num_attention_heads": 2},
        initializer_range=0.2,
    )
    t5 = hf.T5Config(d_model=16, d_kv=8, d_ff=16, num_layers=1, num_heads=2, decoder_start_token_id=0)
    models = {
        "deberta": (hf.DebertaV2Model(deberta), wordpiece),
        "deberta-ranker": (hf.DebertaV2ForSequenceClassification(deberta), wordpiece),
        "roberta": (
            hf.RobertaModel(hf.RobertaConfig(**SMALL, type_vocab_size=1, max_position_embeddings=514)),
            wordpiece,
        ),
        "distilbert": (
            hf.DistilBertModel(hf.DistilBertConfig(dim=32, n_layers=1, n_heads=2, hidden_dim=32)),
            wordpiece,
        ),
        "t5": (hf.T5ForConditionalGeneration(t5), sentencepiece),
        "pix2struct": (hf.Pix2StructForConditionalGeneration(pix2struct), None),
        "vit": (hf.ViTModel(hf.ViTConfig(**SMALL)), None),
        "yolos": (hf.YolosForObjectDetection(hf.YolosConfig(**SMALL, image_size=[64, 96])), None),
        "bert": (hf.BertModel(hf.BertConfig(**SMALL)), wordpiece),
        "bert-ranker": (
            hf.BertForSequenceClassification(hf.BertConfig(**SMALL, num_labels=1, initializer_range=0.2)),
            wordpiece,
        ),
    }
    for name, (model, tokenizer) in models.items():
        model.save_pretrained(folder / name)
        if tokenizer:
            tokenizer.save_pretrained(folder / name)
        else:
            (folder / name / "preprocessor_config.json").write_text(
                json.dumps({"image_mean": [0.5] * 3, "image_std": [0.5] * 3})
            )
    return {name: str(folder / name) for name in models}


def tiny_paper(tiny):
    """Changes that shrink the `paper` preset."""
    return {
        "ranker.backbone": tiny["deberta"],
        "predictor.backbone": tiny["t5"],
        "vision.backbone": tiny["pix2struct"],
        "vision.max_patches": 48,
        "precision": "float32",
        "ranker.training.epochs": 1,
        "predictor.training.epochs": 1,
    }


def tiny_dual_vcr(tiny, folder):
    """Build a model with Dual-VCR's ranker, whose adapters and new parts have random weights as if trained."""
    start = Checkpoint(LITE).changed(
        {
            "shortlist.kind": "none",
            "ranker.listwise": False,
            "ranker.backbone": tiny["bert-ranker"],
            "ranker.vision": "regions",
            "ranker.adapter_rank": 4,
            "vision.backbone": tiny["vit"],
            "predictor.kind": "rules",
            "precision": "float32",
        }
    )
    torch.manual_seed(0)
    network = StageBuilder(start, "cpu", 0, for_training=True).ranker().network
    for weights in network.trained_weights().values():
        weights.normal_(std=0.2)
    network.save(folder)
    return assemble(Checkpoint(start.settings, {"ranker": folder}), "cpu", 50, 0)


def as_flags(changes):
    return [word for name, value in changes.items() for word in ("--set", f"{name}={value}")]

"""The presets and the papers' variants, as values of the settings."""

from __future__ import annotations

from dualvcr.models.settings import (
    PredictorSettings,
    RankerSettings,
    Schedule,
    Settings,
    ShortlistSettings,
    VisionSettings,
)
from dualvcr_replay.errors import UserError

PAPER = Settings()

VARIANTS: dict[str, dict[str, object]] = {
    "mindact-rank": {"ranker.neighbours": 0, "ranker.vision": "none"},
    "vis": {"ranker.neighbours": 0, "ranker.vision": "regions"},
    "vnei-txt": {"ranker.neighbours": 5, "ranker.vision": "none"},
    "vnei-txt+vis": {"ranker.neighbours": 5, "ranker.vision": "regions"},
    "random-rank": {"ranker.neighbours": 5, "ranker.vision": "none", "ranker.neighbour_kind": "random"},
    "whole-image-rank": {"ranker.neighbours": 0, "ranker.vision": "whole_image"},
    "all-visual-tokens": {"ranker.neighbours": 0, "ranker.vision": "all_tokens", "ranker.max_tokens": 2560},
    "natural-images": {"vision.backbone": "hustvl/yolos-base"},
    "whole-html": {"ranker.kind": "none"},
    "mindact-pred": {"predictor.neighbours": 0},
    "pred": {"predictor.neighbours": 5},
    "tree-pred": {"predictor.neighbours": 5, "predictor.neighbour_kind": "tree"},
    "random-pred": {"predictor.neighbours": 5, "predictor.neighbour_kind": "random"},
    "whole-image-pred": {"predictor.neighbours": 0, "predictor.whole_image": True},
    "large": {"predictor.backbone": "google/flan-t5-large"},
    "lexical-rank": {"shortlist.kind": "none", "ranker.kind": "lexical"},
    "one-call": {"predictor.kind": "top_k"},
    "multiple-choice": {"predictor.kind": "chat_choice"},
}

LITE = Settings(
    shortlist=ShortlistSettings(
        kind="learned",
        contenders=8,
        margin=5,
        training=Schedule(epochs=40, batch_size=4, learning_rate=2e-3, warmup_epochs=1),
    ),
    ranker=RankerSettings(
        backbone="cross-encoder/ms-marco-MiniLM-L6-v2",
        text="plain",
        history=2,
        max_tokens=192,
        adapter_rank=8,
        training=Schedule(
            epochs=3, batch_size=2, learning_rate=5e-4, warmup_epochs=0.5, hard_negatives=1, dropout=False
        ),
    ),
    predictor=PredictorSettings(
        kind="reader", neighbours=0, training=Schedule(epochs=40, batch_size=4, learning_rate=2e-3, warmup_epochs=1)
    ),
    vision=VisionSettings(backbone="facebook/dinov2-small", max_patches=192, tile_height=1280),
)
"""`lite` before any training. Its schedules suit a few dozen recorded steps."""

ALLTOGETHER: dict[str, object] = {
    "predictor.kind": "chunks",
    "predictor.history": 7,
    "predictor.neighbours": 5,
    "predictor.steps_at_once": 4,
    "confidence.sure_from": 0,
    "shortlist.contenders": 0,
    "shortlist.margin": 0,
    "shortlist.training.epochs": 0,
    "ranker.training.epochs": 0,
    "predictor.training.epochs": 1,
    "predictor.training.batch_size": 16,
    "predictor.training.micro_batch": 1,
    "predictor.training.learning_rate": 2e-4,
    "predictor.training.warmup_epochs": 0.03,
}
"""How `alltogether` differs from `lite`, whose ranker it keeps. Beside a call, skipping elements saves little."""

PRESETS = {
    "lexical": PAPER.changed({"ranker.kind": "lexical", "ranker.text": "plain", "ranker.history": 0}).changed(
        {"ranker.neighbours": 0, "predictor.kind": "rules"}
    ),
    "mindact": PAPER.changed(VARIANTS["mindact-rank"] | VARIANTS["mindact-pred"]).changed(
        {
            "ranker.backbone": "osunlp/MindAct_CandidateGeneration_deberta-v3-base",
            "predictor.backbone": "osunlp/MindAct_ActionPrediction_flan-t5-base",
            "predictor.tokenizer": "google/flan-t5-base",
            "predictor.exact": True,
            "precision": "float32",
        }
    ),
    "paper": PAPER,
}


def parse_changes(words: list[str] | None) -> dict[str, object]:
    """Each word is `path=value` or the name of a variant. Later words win."""
    changes: dict[str, object] = {}
    for word in words or ():
        path, equals, value = word.partition("=")
        if not equals and word not in VARIANTS:
            raise UserError(f"--set {word}: give NAME=VALUE, or one of {', '.join(VARIANTS)}")
        changes |= {path: value} if equals else VARIANTS[word]
    return changes

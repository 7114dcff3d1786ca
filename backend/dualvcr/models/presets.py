"""The built-in models and the papers' variants, as values of the settings."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from dualvcr.models.checkpoint import Checkpoint, read_checkpoint
from dualvcr.models.settings import (
    ChoiceSettings,
    ChunksSettings,
    LearnedShortlistSettings,
    LexicalRankerSettings,
    MarksSettings,
    NeuralRankerSettings,
    ReaderSettings,
    RulePredictorSettings,
    Schedule,
    Settings,
    VisionSettings,
)
from dualvcr_replay.errors import UserError

LITE_FOLDER = Path(__file__).with_name("lite") / "weights"

PAPER = Settings()

VARIANTS: dict[str, dict[str, object]] = {
    "mindact-rank": {"ranker.neighbours": 0, "ranker.vision": "none"},
    "vis": {"ranker.neighbours": 0, "ranker.vision": "regions"},
    "vnei-txt": {"ranker.neighbours": 5, "ranker.vision": "none"},
    "vnei-txt+vis": {"ranker.neighbours": 5, "ranker.vision": "regions"},
    "random-rank": {"ranker.neighbours": 5, "ranker.vision": "none", "ranker.neighbour_kind": "random"},
    "whole-image-rank": {"ranker.neighbours": 0, "ranker.vision": "whole_image"},
    "all-visual-tokens": {
        "ranker.neighbours": 0,
        "ranker.vision": "all_tokens",
        "ranker.max_tokens": 2560,
        "ranker.training.micro_batch": 2,
    },
    "natural-images": {"vision.backbone": "hustvl/yolos-base"},
    "whole-html": {"shortlist.kind": "none", "ranker.kind": "none"},
    "mindact-pred": {"predictor.neighbours": 0},
    "pred": {"predictor.neighbours": 5},
    "tree-pred": {"predictor.neighbours": 5, "predictor.neighbour_kind": "tree"},
    "random-pred": {"predictor.neighbours": 5, "predictor.neighbour_kind": "random"},
    "whole-image-pred": {"predictor.neighbours": 0, "predictor.whole_image": True},
    "large": {"predictor.backbone": "google/flan-t5-large"},
    "lexical-rank": {"shortlist.kind": "none", "ranker.kind": "lexical"},
    "one-call": {"predictor.kind": "top_k"},
    "multiple-choice": {"predictor.kind": "chat_choice"},
    "coordinates": {"shortlist.kind": "none", "ranker.kind": "none", "predictor.kind": "coordinates"},
    "coordinates-1000": {
        "shortlist.kind": "none",
        "ranker.kind": "none",
        "predictor.kind": "coordinates",
        "predictor.units": "thousandths",
    },
}

MINDACT = Settings(
    ranker=NeuralRankerSettings(
        backbone="osunlp/MindAct_CandidateGeneration_deberta-v3-base", neighbours=0, vision="none"
    ),
    predictor=ChoiceSettings(
        backbone="osunlp/MindAct_ActionPrediction_flan-t5-base",
        tokenizer="google/flan-t5-base",
        neighbours=0,
        exact=True,
    ),
    precision="float32",
)

LEXICAL = Settings(ranker=LexicalRankerSettings(), predictor=RulePredictorSettings())

_SMALL_NETWORK_SCHEDULE = Schedule(epochs=40, batch_size=4, learning_rate=2e-3, warmup_epochs=1)

LITE = Settings(
    shortlist=LearnedShortlistSettings(contenders=6, training=_SMALL_NETWORK_SCHEDULE),
    ranker=NeuralRankerSettings(
        backbone="cross-encoder/ms-marco-MiniLM-L6-v2",
        listwise=True,
        layers=3,
        text="plain",
        max_tokens=192,
        vision="none",
        training=Schedule(
            epochs=4, batch_size=4, learning_rate=3e-5, warmup_epochs=0.5, new_parts_factor=10, dropout=False
        ),
    ),
    predictor=ReaderSettings(training=_SMALL_NETWORK_SCHEDULE),
    vision=VisionSettings(backbone="facebook/dinov2-small", max_patches=192, tile_height=1280),
)
"""`lite` before any training. Its schedules suit a few dozen recorded steps."""


def _lite_before(predictor: ChunksSettings | MarksSettings) -> Checkpoint:
    """Return `lite`'s shortlist and ranker with a chat model as the predictor.

    The ranker reads the whole shortlist, as skipping some would save little beside a call.
    """
    lite = read_checkpoint(LITE_FOLDER).changed(
        {
            "shortlist.contenders": 0,
            "shortlist.margin": 0,
            "shortlist.training.epochs": 0,
            "ranker.training.epochs": 0,
            "predictor.kind": "chunks",
            "confidence.sure_from": 0,
        }
    )
    return replace(lite, settings=lite.settings.model_copy(update={"predictor": predictor}))


PRESETS: dict[str, Callable[[], Checkpoint]] = {
    "lite": lambda: read_checkpoint(LITE_FOLDER),
    "lexical": lambda: Checkpoint(LEXICAL),
    "mindact": lambda: Checkpoint(MINDACT),
    "alltogether": lambda: _lite_before(ChunksSettings(history=7, steps_at_once=4)),
    "vlm": lambda: _lite_before(MarksSettings(steps_at_once=4)),
    "paper": lambda: Checkpoint(PAPER),
}


def parse_changes(words: list[str] | None) -> dict[str, object]:
    """Read the words of `--set`. Each is `path=value` or the name of a variant. Later words win."""
    changes: dict[str, object] = {}
    for word in words or ():
        path, equals, value = word.partition("=")
        if not equals and word not in VARIANTS:
            raise UserError(f"--set {word}: give NAME=VALUE, or one of {', '.join(VARIANTS)}")
        changes |= {path: value} if equals else VARIANTS[word]
    return changes

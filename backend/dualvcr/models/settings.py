"""Everything that tells one model from another. Presets and the paper's variants are values of these."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from dualvcr_replay.errors import UserError, first_problem

NeighbourKind = Literal["visual", "tree", "random"]


class _Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Schedule(_Section):
    epochs: int = Field(5, ge=0)
    batch_size: int = Field(32, ge=1)
    """Over all processes together."""
    learning_rate: float = Field(gt=0)
    weight_decay: float = Field(0.0, ge=0)
    warmup_epochs: float = Field(0.0, ge=0)
    hard_negatives: float = Field(0.0, ge=0, le=1)
    """The share of negatives drawn from the best-ranked 50, instead of from the whole page."""
    mining_interval: int = Field(0, ge=0)
    """After how many epochs those are ranked anew. 0 ranks them once."""
    new_parts_factor: float = Field(1.0, gt=0)
    """How much faster than the backbone the projection and rank embeddings learn."""
    dropout: bool = True
    save_every: int = Field(200, ge=1)
    """Updates between the states that a killed run resumes from."""
    workers: int = Field(0, ge=0)
    """Processes that build examples while the model trains."""


class VisionSettings(_Section):
    backbone: str = "google/pix2struct-base"
    max_patches: int = Field(2048, ge=1, le=4095)
    tile_height: int = Field(0, ge=0)
    """A taller screenshot is encoded in bands of this many CSS pixels. 0 encodes it whole, as the paper does."""


class ShortlistSettings(_Section):
    kind: Literal["none", "lexical", "learned"] = "none"
    size: int = Field(16, ge=1)
    """How many of its best the ranker reads."""
    training: Schedule = Schedule(learning_rate=2e-3)


class RankerSettings(_Section):
    kind: Literal["neural", "lexical", "published", "none"] = "neural"
    backbone: str = "microsoft/deberta-v3-base"
    scores: str = ""
    """The score file that a `published` ranker reads."""
    text: Literal["mindact", "plain"] = "mindact"
    history: int = Field(3, ge=0)
    query_first: bool = True
    max_tokens: int = Field(512, ge=32)
    neighbours: int = Field(5, ge=0, le=32)
    neighbour_kind: NeighbourKind = "visual"
    vision: Literal["regions", "whole_image", "all_tokens", "none"] = "regions"
    adapter_rank: int = Field(0, ge=0, le=256)
    """Train low-rank adapters of this rank, and leave the backbone as it is. 0 trains all of it."""
    training: Schedule = Schedule(learning_rate=3e-5, weight_decay=0.01, warmup_epochs=0.5)


class PredictorSettings(_Section):
    kind: Literal["choice", "reader", "rules"] = "choice"
    backbone: str = "google/flan-t5-base"
    tokenizer: str = ""
    """If the backbone has none of its own."""
    neighbours: int = Field(5, ge=0, le=32)
    neighbour_kind: NeighbourKind = "visual"
    whole_image: bool = False
    training: Schedule = Schedule(learning_rate=5e-5)


class Confidence(_Section):
    """How logits become scores. Training fits these on held-out steps."""

    shortlist_weight: float = Field(0.5, ge=0)
    ranker_weight: float = Field(0.5, ge=0)
    reach: float = Field(1.0, gt=0, le=1)
    """How often the target is among the elements that get a score."""
    sure_from: float = Field(0.0, ge=0, le=1)
    """Below this score the model says that it is not sure."""


class Settings(_Section):
    shortlist: ShortlistSettings = ShortlistSettings()
    ranker: RankerSettings = RankerSettings()
    predictor: PredictorSettings = PredictorSettings()
    vision: VisionSettings = VisionSettings()
    confidence: Confidence = Confidence()
    embedder: str = "sentence-transformers/all-MiniLM-L6-v2"
    """The frozen encoder under the learned shortlist and the reader."""
    isolated: bool = False
    """Describe each element by its own words alone, in every stage."""

    def changed(self, changes: Mapping[str, object]) -> Self:
        """Keys are dotted paths, such as `ranker.training.epochs`. Values may be given as text."""
        tree = self.model_dump()
        for path, value in changes.items():
            *sections, name = path.split(".")
            section: Any = tree
            for key in sections:
                section = section.get(key) if isinstance(section, dict) else None
            if not isinstance(section, dict) or isinstance(section.get(name, {}), dict):
                raise UserError(f"there is no setting {path}; docs/models.md lists them")
            section[name] = value
        try:
            return self.model_validate(tree)
        except ValidationError as error:
            raise UserError(f"bad setting {first_problem(error)}") from error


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
}

LITE = Settings(
    shortlist=ShortlistSettings(
        kind="learned", training=Schedule(epochs=40, batch_size=4, learning_rate=2e-3, warmup_epochs=1)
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
    vision=VisionSettings(backbone="facebook/dinov2-small", max_patches=384, tile_height=1280),
)
"""`lite` before any training. Its schedules suit a few dozen recorded steps."""

PRESETS = {
    "lexical": PAPER.changed({"ranker.kind": "lexical", "ranker.text": "plain", "ranker.history": 0}).changed(
        {"ranker.neighbours": 0, "predictor.kind": "rules"}
    ),
    "mindact": PAPER.changed(VARIANTS["mindact-rank"] | VARIANTS["mindact-pred"]).changed(
        {
            "ranker.backbone": "osunlp/MindAct_CandidateGeneration_deberta-v3-base",
            "predictor.backbone": "osunlp/MindAct_ActionPrediction_flan-t5-base",
            "predictor.tokenizer": "google/flan-t5-base",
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

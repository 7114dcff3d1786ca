"""Everything that tells one model from another."""

from __future__ import annotations

from collections.abc import Mapping, Sized
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt, ValidationError

from dualvcr_replay.errors import UserError, first_problem

NeighbourKind = Literal["visual", "tree", "random"]
Precision = Literal["auto", "float32", "bfloat16"]


class _Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Schedule(_Section):
    epochs: int = Field(5, ge=0)
    batch_size: int = Field(32, ge=1)
    """Over all processes together."""
    micro_batch: int = Field(0, ge=0)
    """Examples in memory at once in each process. 0 is its whole share of the batch."""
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
    """How many of its best get a score."""
    contenders: int = Field(0, ge=0)
    """How many of those the ranker reads at most. 0 sets no limit."""
    margin: float = Field(0.0, ge=0)
    """The ranker skips those whose logit is further than this below the best. 0 skips none."""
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
    kind: Literal["choice", "reader", "rules", "chunks", "top_k", "chat_choice"] = "choice"
    backbone: str = "google/flan-t5-base"
    tokenizer: str = ""
    """If the backbone has none of its own."""
    neighbours: int = Field(5, ge=0, le=32)
    neighbour_kind: NeighbourKind = "visual"
    whole_image: bool = False
    history: NonNegativeInt | Literal["all"] = 5
    siblings: int = Field(3, ge=0)
    """On each side of an option, in the snippet of a multiple choice."""
    exact: bool = False
    """Write out every answer of the tournament, as published, instead of only the winner's."""
    instructor: bool = False
    """Add a chat model's plan to the task."""
    steps_at_once: int = Field(1, ge=1, le=256)
    """In replay."""
    training: Schedule = Schedule(learning_rate=5e-5)

    @property
    def chats(self) -> bool:
        return self.kind in ("chunks", "top_k", "chat_choice")

    def history_length(self, history: Sized) -> int:
        return len(history) if self.history == "all" else self.history


class ChatSettings(_Section):
    """An endpoint's address and key come from the environment, so that no checkpoint or report can hold them."""

    local: str = ""
    """A transformers chat model to run here, in place of an endpoint."""
    chunk_tokens: int = Field(2000, ge=100)
    window: int = Field(0, ge=0)
    """A chunk has at most this many lines on each side of its middle one. 0 sets no limit."""
    budget_tokens: int = Field(100_000, ge=1)
    """A step reads no further chunk once it has read this many tokens."""
    temperature: float = Field(0.1, ge=0, le=2)
    timeout: float = Field(60, gt=0)
    retries: int = Field(3, ge=0)
    concurrency: int = Field(4, ge=1, le=256)
    cache: bool = True
    positive_share: float = Field(0.3, gt=0, le=1)
    """Of the chunks that training and `replay-chunks` draw, those that hold the target."""
    adapter_rank: int = Field(64, ge=1, le=256)
    adapter_alpha: float = Field(16, gt=0)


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
    chat: ChatSettings = ChatSettings()
    confidence: Confidence = Confidence()
    embedder: str = "sentence-transformers/all-MiniLM-L6-v2"
    """The frozen encoder under the learned shortlist and the reader."""
    precision: Precision = "auto"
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

"""Everything that tells one model from another.

Each stage's settings are a union by `kind`, so a stage has only the settings that its kind reads.
"""

from __future__ import annotations

from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt, model_validator

Stage = Literal["shortlist", "ranker", "predictor"]
NeighbourKind = Literal["visual", "tree", "random"]
Precision = Literal["auto", "float32", "bfloat16"]
HistoryLength = NonNegativeInt | Literal["all"]
NeighbourCount = Annotated[int, Field(ge=0, le=32)]


class Section(BaseModel):
    """A group of settings. It is immutable, and refuses names that it does not know."""

    model_config = ConfigDict(frozen=True, extra="forbid")


class Schedule(Section):
    """How a stage is trained."""

    epochs: int = Field(5, ge=0)
    epoch_size: int = Field(0, ge=0)
    """The most inputs in one epoch, which are drawn anew for each. 0 is all of them."""
    batch_size: int = Field(32, ge=1)
    """The number of inputs in one update, over all processes together."""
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


class SkippedStage(Section):
    """The settings of a shortlist or a ranker that is left out."""

    kind: Literal["none"] = "none"


class ShortlistSettings(Section):
    """A shortlist is a cheap first ranking, of which only the best go on to the ranker."""

    size: int = Field(16, ge=1)
    """How many of its best get a score."""
    contenders: int = Field(0, ge=0)
    """How many of those the ranker reads at most. 0 sets no limit."""
    margin: float = Field(0.0, ge=0)
    """The ranker skips those whose logit is further than this below the best. 0 skips none."""


class LexicalShortlistSettings(ShortlistSettings):
    """A shortlist by BM25 and the action priors, which needs no weights."""

    kind: Literal["lexical"] = "lexical"


class LearnedShortlistSettings(ShortlistSettings):
    """`lite`'s shortlist: small networks on named features."""

    kind: Literal["learned"] = "learned"
    training: Schedule = Schedule(learning_rate=2e-3)


class NeuralRankerSettings(Section):
    """Dual-VCR's ranker. With no neighbours and no vision it is MindAct's."""

    kind: Literal["neural"] = "neural"
    backbone: str = "microsoft/deberta-v3-base"
    listwise: bool = False
    """Read all the shortlist's candidates in one pass, as `lite` does, instead of each by itself."""
    layers: int = Field(0, ge=0)
    """A listwise ranker keeps only so many of its backbone's first layers. 0 keeps all."""
    text: Literal["mindact", "plain"] = "mindact"
    history: int = Field(3, ge=0)
    query_first: bool = True
    max_tokens: int = Field(512, ge=32)
    neighbours: NeighbourCount = 5
    neighbour_kind: NeighbourKind = "visual"
    vision: Literal["regions", "whole_image", "all_tokens", "none"] = "regions"
    adapter_rank: int = Field(0, ge=0, le=256)
    """Train low-rank adapters of this rank, and leave the backbone as it is. 0 trains all of it."""
    training: Schedule = Schedule(learning_rate=3e-5, weight_decay=0.01, warmup_epochs=0.5)

    @model_validator(mode="after")
    def _a_listwise_ranker_has_one_layout(self) -> Self:
        if self.listwise and (self.text != "plain" or not self.query_first or self.vision not in ("regions", "none")):
            raise ValueError(
                "a listwise ranker reads plain text after the query, and sees regions or nothing; "
                "for anything else, set ranker.listwise=false"
            )
        return self


class LexicalRankerSettings(Section):
    """A ranker by BM25 and the action priors, which needs no weights."""

    kind: Literal["lexical"] = "lexical"


class PublishedRankerSettings(Section):
    """MindAct's published scores, in place of a ranker."""

    kind: Literal["published"] = "published"
    scores: str
    """The path of MindAct's score file."""


class PredictorSettings(Section):
    """What every kind of predictor has."""

    instructor: bool = False
    """Add a chat model's plan to the task."""
    steps_at_once: int = Field(1, ge=1, le=256)
    """How many steps a replay gives the predictor together."""


class RulePredictorSettings(PredictorSettings):
    """The best-ranked element, with a value chosen by rules."""

    kind: Literal["rules"] = "rules"


class ReaderSettings(PredictorSettings):
    """The best-ranked element, with a value chosen by `lite`'s value reader."""

    kind: Literal["reader"] = "reader"
    training: Schedule = Schedule(learning_rate=2e-3)


class ChoiceSettings(PredictorSettings):
    """Dual-VCR's predictor. With no neighbours it is MindAct's."""

    kind: Literal["choice"] = "choice"
    backbone: str = "google/flan-t5-base"
    tokenizer: str = ""
    """The tokenizer to use if the backbone has none of its own."""
    neighbours: NeighbourCount = 5
    neighbour_kind: NeighbourKind = "visual"
    whole_image: bool = False
    history: HistoryLength = 5
    siblings: int = Field(3, ge=0)
    """How many siblings the snippet keeps on each side of an option."""
    exact: bool = False
    """Write out every answer of the tournament, as published, instead of only the winner's."""
    training: Schedule = Schedule(learning_rate=5e-5)


class ChatPredictorSettings(PredictorSettings):
    """What every way of asking a chat model has."""

    history: HistoryLength = 5


class ChunksSettings(ChatPredictorSettings):
    """AllTogether: the page, chunk by chunk."""

    kind: Literal["chunks"] = "chunks"
    training: Schedule = Schedule(epochs=1, batch_size=16, micro_batch=1, learning_rate=2e-4, warmup_epochs=0.03)


class TopKSettings(ChatPredictorSettings):
    """One call, with the ranker's top K."""

    kind: Literal["top_k"] = "top_k"
    neighbours: NeighbourCount = 5
    neighbour_kind: NeighbourKind = "visual"


class ChatChoiceSettings(ChatPredictorSettings):
    """MindAct's tournament, judged by a chat model."""

    kind: Literal["chat_choice"] = "chat_choice"
    siblings: int = Field(3, ge=0)


class VlmSettings(ChatPredictorSettings):
    """What both ways of asking a model that looks have."""

    history: HistoryLength = "all"
    longest_side: int = Field(1280, ge=64, le=4096)
    """A larger screenshot is scaled down to so many pixels."""


class MarksSettings(VlmSettings):
    """The model names one of the ranker's best by the number that is drawn on it."""

    kind: Literal["marks"] = "marks"
    marks: int = Field(20, ge=1, le=200)


class CoordinatesSettings(VlmSettings):
    """The model names a point of the screenshot."""

    kind: Literal["coordinates"] = "coordinates"
    units: Literal["pixels", "thousandths"] = "pixels"


class VisionSettings(Section):
    """The screenshot encoder, which a ranker and a predictor share."""

    backbone: str = "google/pix2struct-base"
    max_patches: int = Field(2048, ge=1, le=4095)
    tile_height: int = Field(0, ge=0)
    """A taller screenshot is encoded in bands of this many CSS pixels. 0 encodes it whole, as the paper does."""


class ChatSettings(Section):
    """The chat model. An endpoint's address and key come from the environment, so that no file can hold them."""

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
    """The share of the chunks drawn by training and `replay-chunks` that hold the target."""
    adapter_rank: int = Field(64, ge=1, le=256)
    adapter_alpha: float = Field(16, gt=0)


class Confidence(Section):
    """How logits become scores. Training fits these on held-out steps."""

    shortlist_weight: float = Field(0.5, ge=0)
    ranker_weight: float = Field(0.5, ge=0)
    reach: float = Field(1.0, gt=0, le=1)
    """The shortlist's recall: how often the target is among the elements that get a score."""
    outlook_weights: tuple[float, float] = (0.5, 0.5)
    """The weights of the shortlist's and the ranker's logits for the step type."""
    outlook_biases: tuple[float, float, float] = (0.0, 0.0, 0.0)
    """A bias for each step type."""
    correction: tuple[float, float, float, float] = (0.0, 1.0, 0.0, 0.0)
    """The weights of a logistic regression that corrects the best score. `probabilities.evidence` has its inputs."""
    sure_from: float = Field(0.0, ge=0, le=1)
    """Below this score the model says that it is not sure."""
    done_from: float = Field(0.4, ge=0, le=1)
    """From this probability on, DONE is suggested, unless an element has a higher one."""
    nothing_fits_from: float = Field(1.0, ge=0, le=1)
    """Nothing fits from this probability of another page on, and wherever that step type is the likeliest."""


AnyShortlist = SkippedStage | LexicalShortlistSettings | LearnedShortlistSettings
AnyRanker = NeuralRankerSettings | LexicalRankerSettings | PublishedRankerSettings | SkippedStage
AnyPredictor = (
    ChoiceSettings
    | ReaderSettings
    | RulePredictorSettings
    | ChunksSettings
    | TopKSettings
    | ChatChoiceSettings
    | MarksSettings
    | CoordinatesSettings
)


class Settings(Section):
    """All the settings of a model. The defaults are those of the Dual-VCR paper."""

    shortlist: AnyShortlist = Field(SkippedStage(), discriminator="kind")
    ranker: AnyRanker = Field(NeuralRankerSettings(), discriminator="kind")
    predictor: AnyPredictor = Field(ChoiceSettings(), discriminator="kind")
    vision: VisionSettings = VisionSettings()
    chat: ChatSettings = ChatSettings()
    confidence: Confidence = Confidence()
    embedder: str = "sentence-transformers/all-MiniLM-L6-v2"
    """The frozen encoder under the learned shortlist and the value reader."""
    precision: Precision = "auto"
    isolated: bool = False
    """Describe each element by its own words alone, in every stage."""

    @model_validator(mode="after")
    def _published_scores_decide_alone(self) -> Self:
        if isinstance(self.ranker, PublishedRankerSettings) and not isinstance(self.shortlist, SkippedStage):
            raise ValueError("shortlist.kind: published scores rank the whole page, so it must be none")
        return self

    @property
    def has_listwise_ranker(self) -> bool:
        """Return whether the ranker reads all its candidates in one pass."""
        return isinstance(self.ranker, NeuralRankerSettings) and self.ranker.listwise

    @property
    def uses_chat(self) -> bool:
        """Return whether the predictor or its instructor calls a chat model."""
        return isinstance(self.predictor, ChatPredictorSettings) or self.predictor.instructor

    def network_of(self, stage: Stage) -> str | None:
        """Return a name for the network that holds the stage's trained weights, or None if its kind has none."""
        section = getattr(self, stage)
        if isinstance(section, ChatPredictorSettings):
            return "chat"
        if stage == "ranker" and self.has_listwise_ranker:
            return "listwise"
        return str(section.kind) if hasattr(section, "training") else None

"""Dual-VCR's ranker for a shortlist: it reads the task, the history and all the candidates together, in one pass.

A candidate sees the query, its own words and neighbours, and a summary of each other one. Their order has no effect.
The query is encoded once instead of once for each, which is what lets a CPU fine-tune the whole encoder.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import AutoModelForSequenceClassification, PreTrainedModel, PreTrainedTokenizerBase

from dualvcr.models.backbones.adapters import add_adapters
from dualvcr.models.backbones.loader import NetworkLoader
from dualvcr.models.backbones.screenshot_encoder import ScreenshotEncoder
from dualvcr.models.backbones.soft_prompts import InputSequence, SoftPromptModel
from dualvcr.models.dual_vcr.listwise_input import ECHOES, ListwiseInputs, Part, StepSequence
from dualvcr.models.page.elements import Element
from dualvcr.models.page.parsed_sample import ParsedSample
from dualvcr.models.probabilities import STEP_TYPES
from dualvcr.models.stages import RankerOutput
from dualvcr_replay.errors import UserError

if TYPE_CHECKING:
    from dualvcr.models.settings import NeuralRankerSettings

_MOST_AT_ONCE = 16
_PADDING = -1
_HEAD = ("classifier", "bert.pooler.")


class ListLogits(NamedTuple):
    """The listwise ranker's output for a batch of steps."""

    candidates: Tensor
    """Logits by (step, candidate), padded with minus infinity."""
    step_type: Tensor
    """Logits by (step, step type)."""


class ListwiseEncoder(SoftPromptModel):
    """A BERT cross-encoder. Its table of words, which is half of it, stays as it is and out of the checkpoint."""

    OPTIONAL_WEIGHTS = frozenset(
        f"new_parts.projection.{layer}.{part}" for layer in (0, 2) for part in ("weight", "bias")
    )
    STORED_AS = torch.float16

    def __init__(self, backbone: PreTrainedModel, tokenizer: PreTrainedTokenizerBase) -> None:
        super().__init__(backbone, tokenizer)
        backbone.get_input_embeddings().requires_grad_(False)
        self.new_parts["parts"] = nn.Embedding(len(Part), self._width)
        self.new_parts["echoes"] = nn.Embedding(ECHOES, self._width)
        self.new_parts["outlook"] = nn.Linear(2 * self._width, len(STEP_TYPES))
        for parameter in self.new_parts.parameters():
            nn.init.zeros_(parameter)

    def forward(self, steps: Sequence[StepSequence]) -> ListLogits:
        """Score the candidates of each step. Steps are laid end to end, and only attention works on padding."""
        model: Any = self.backbone
        states, layout = self._embedded(steps), self._layout(steps)
        *layers, last_layer = model.bert.encoder.layer
        for layer in layers:
            queries = _rows(layer.attention.self.query(states), layout.tokens)
            attended = _rows(_attended(layer, queries, states, layout.sees, layout).flatten(0, 1), layout.unpadded)
            states = layer.feed_forward_chunk(layer.attention.output(attended, states))
        # The last layer need not finish the tokens that nothing reads.
        summaries = states[layout.summaries]
        queries = last_layer.attention.self.query(summaries)
        attended = _attended(last_layer, queries, states, layout.summaries_see, layout)
        summaries = last_layer.feed_forward_chunk(last_layer.attention.output(attended, summaries))

        query, candidates = summaries[:, 0], summaries[:, 1:]
        scores = model.classifier(model.bert.pooler(candidates.flatten(0, 1)[:, None])).view(len(steps), -1)
        scores = scores.masked_fill(~layout.is_candidate, -torch.inf)
        favourite = (scores.detach().softmax(dim=1)[:, None] @ candidates)[:, 0]
        return ListLogits(scores.float(), self.new_parts["outlook"](torch.cat([query, favourite], dim=1)).float())

    def _layout(self, steps: Sequence[StepSequence]) -> _Layout:
        passages = self.padded([step.passages for step in steps], _PADDING)
        is_token, is_query = passages != _PADDING, passages == 0
        is_summary = self.padded([step.positions for step in steps], _PADDING) == 0
        sees = (passages[:, :, None] == passages[:, None]) | (is_summary[:, :, None] & is_summary[:, None])
        sees = (sees | is_query[:, :, None] | is_query[:, None]) & is_token[:, None]
        tokens = is_token.flatten().cumsum(dim=0).view_as(is_token) - 1
        starts = [[index for index, position in enumerate(step.positions) if position == 0] for step in steps]
        summaries = self.padded(starts, 0)
        return _Layout(
            tokens=tokens,
            unpadded=is_token.flatten().nonzero()[:, 0],
            sees=sees,
            summaries=tokens.gather(1, summaries),
            summaries_see=sees.take_along_dim(summaries[..., None], dim=1),
            is_candidate=summaries[:, 1:] > 0,
        )

    def _embedded(self, steps: Sequence[StepSequence]) -> Tensor:
        def joined(name: str) -> list[int]:
            return [value for step in steps for value in getattr(step, name)]

        whole = InputSequence(joined("tokens"), self._image_features(steps) if self._sees else None, joined("ranks"))
        words = self.backbone_inputs([whole])["inputs_embeds"]
        for name in ("parts", "echoes"):
            words = words + self.new_parts[name](self.padded([joined(name)], 0))
        segments, positions = (self.padded([joined(name)], 0) for name in ("segments", "positions"))
        embeddings: Any = self.backbone.base_model.embeddings
        states: Tensor = embeddings(inputs_embeds=words, token_type_ids=segments, position_ids=positions)[0]
        return states

    @property
    def _sees(self) -> bool:
        return "projection" in self.new_parts


class _Layout(NamedTuple):
    """Where the tokens of a batch lie among the unpadded states, and which attend to which."""

    tokens: Tensor
    """The row of the states for each (step, token). Padding repeats the step's last."""
    unpadded: Tensor
    """The inverse: for each row of the states, its index among the flattened (step, token)."""
    sees: Tensor
    """The attention mask, by (step, token, token)."""
    summaries: Tensor
    """By step, the rows of its first token and of each candidate's first."""
    summaries_see: Tensor
    is_candidate: Tensor
    """False where a step has fewer candidates than the batch's longest list."""


def _rows(states: Tensor, rows: Tensor) -> Tensor:
    """Return `states[rows]`, by a way whose gradient is several times as fast on a CPU."""
    return states.index_select(0, rows.flatten()).view(*rows.shape, -1)


def _attended(layer: Any, queries: Tensor, states: Tensor, mask: Tensor, layout: _Layout) -> Tensor:
    """Run a BERT layer's attention for these queries, which are by (step, query, dimension), as is the result."""
    attention = layer.attention.self
    query, key, value = (
        projected.unflatten(2, (attention.num_attention_heads, -1)).transpose(1, 2)
        for projected in (
            queries,
            _rows(attention.key(states), layout.tokens),
            _rows(attention.value(states), layout.tokens),
        )
    )
    # On a CPU, the gradient of attention takes four times as long in bfloat16.
    dtype = torch.float32 if query.is_cpu and query.requires_grad else query.dtype
    with torch.autocast("cpu", enabled=False):
        attended = functional.scaled_dot_product_attention(
            query.to(dtype), key.to(dtype), value.to(dtype), mask[:, None]
        )
    return attended.to(query.dtype).transpose(1, 2).flatten(2)


@dataclass(frozen=True)
class ListwiseRanker:
    """A ranker that scores all its candidates in one pass, and also predicts the step type."""

    network: ListwiseEncoder
    settings: NeuralRankerSettings
    screenshot_encoder: ScreenshotEncoder | None

    @classmethod
    def load(cls, loader: NetworkLoader, settings: NeuralRankerSettings) -> ListwiseRanker:
        """Load the ranker's backbone and its trained weights. Raise UserError if the backbone is no BERT."""
        sees, pretrained = settings.vision != "none", loader.pretrained(settings.backbone)
        if pretrained.config().model_type != "bert":
            raise UserError(f"{pretrained.name} is no BERT, as a listwise ranker must be; set ranker.listwise=false")
        with loader.weights_of("ranker") as weights:
            gets_its_head_later = loader.for_training or weights is not None
            backbone = pretrained.model(
                AutoModelForSequenceClassification, may_lack=_HEAD if gets_its_head_later else (), num_labels=1
            )
            if settings.layers:
                encoder: Any = backbone.base_model.encoder
                del encoder.layer[settings.layers :]
            if settings.adapter_rank:
                add_adapters(backbone, settings.adapter_rank, alpha=settings.adapter_rank, trained_whole=_HEAD)
            network = ListwiseEncoder(backbone, pretrained.tokenizer())
            loader.make_ready(network, weights, sees=sees, ranks=settings.neighbours + 1)
        return cls(network, settings, loader.screenshot_encoder_for(network) if sees else None)

    def score(self, parsed: ParsedSample, elements: Sequence[Element]) -> list[float]:
        """Return a logit for each element."""
        return self.score_with_step_type(parsed, elements).logits

    @torch.inference_mode()
    def score_with_step_type(self, parsed: ParsedSample, elements: Sequence[Element]) -> RankerOutput:
        """Return a logit for each element, and for each step type.

        More candidates than one pass can take, as without a shortlist, are read in groups.
        """
        image_features = self.image_features(parsed, set(elements))
        groups = (elements[start : start + _MOST_AT_ONCE] for start in range(0, len(elements), _MOST_AT_ONCE))
        passes = [self.network([self.inputs.sequence(parsed, image_features, group)]) for group in groups]
        best = max(passes, key=lambda logits: float(logits.candidates.max()))
        return RankerOutput(
            [logit for group_logits in passes for logit in group_logits.candidates[0].tolist()],
            best.step_type[0].tolist(),
        )

    def image_features(self, parsed: ParsedSample, only: set[Element] | None = None) -> Tensor | None:
        """Return the frozen image features of a page, a row for each element.

        Those not in `only` may be left at zero.
        """
        encoder, screenshot = self.screenshot_encoder, parsed.sample.page.screenshot
        if encoder is None or screenshot is None:
            return None
        return encoder.regions(
            screenshot, [element.box if only is None or element in only else None for element in parsed.elements]
        )

    @property
    def inputs(self) -> ListwiseInputs:
        """Return the builder of this ranker's inputs, which holds no weights."""
        return ListwiseInputs(self.network.tokenizer, self.settings)

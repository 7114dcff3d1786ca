"""Dual-VCR's ranker for a shortlist: it reads the task, the history and all the candidates together, in one pass.

A candidate sees the query, its own words and neighbours, and a summary of each rival. Their order makes no difference.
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
from dualvcr.models.chances import OUTLOOKS
from dualvcr.models.dual_vcr.listwise_input import ECHOES, ListwiseInputs, Part, StepSequence
from dualvcr.models.page.elements import Element
from dualvcr.models.page.parsed_sample import ParsedSample
from dualvcr.models.stages import Judgement
from dualvcr_replay.errors import UserError

if TYPE_CHECKING:
    from dualvcr.models.settings import NeuralRankerSettings

_MOST_AT_ONCE = 16
_HEAD = ("classifier", "bert.pooler.")


class ListLogits(NamedTuple):
    candidates: Tensor
    outlook: Tensor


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
        self.new_parts["outlook"] = nn.Linear(2 * self._width, len(OUTLOOKS))
        for parameter in self.new_parts.parameters():
            nn.init.zeros_(parameter)

    def forward(self, steps: Sequence[StepSequence]) -> list[ListLogits]:
        """The steps are laid end to end, so that no work goes to padding."""
        model: Any = self.backbone
        states, layouts = self._embedded(steps), [_Layout.of(step, model.device) for step in steps]
        *layers, last_layer = model.bert.encoder.layer
        for layer in layers:
            states = _through(layer, states, layouts, only_summaries=False)
        summaries = _through(last_layer, states, layouts, only_summaries=True)

        logits = []
        for step in summaries.split([len(layout.summaries) for layout in layouts]):
            scores = model.classifier(model.bert.pooler(step[1:, None]))[:, 0]
            favourite = scores.detach().softmax(dim=0) @ step[1:]
            logits.append(
                ListLogits(scores.float(), self.new_parts["outlook"](torch.cat([step[0], favourite])).float())
            )
        return logits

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
    """How the tokens of one step attend to each other."""

    sees: Tensor
    """By (token, token)."""
    summaries: Tensor
    """The places of the first token, and of each candidate's first."""

    @classmethod
    def of(cls, step: StepSequence, device: torch.device) -> _Layout:
        passages, is_summary = torch.tensor(step.passages), torch.tensor(step.positions) == 0
        is_query = passages == 0
        sees = (passages[:, None] == passages) | is_query[:, None] | is_query | (is_summary[:, None] & is_summary)
        return cls(sees.to(device), is_summary.nonzero()[:, 0].to(device))


def _through(layer: Any, states: Tensor, layouts: Sequence[_Layout], *, only_summaries: bool) -> Tensor:
    """One layer of BERT. The last need not finish the tokens that nothing reads."""
    attention, lengths = layer.attention.self, [len(layout.sees) for layout in layouts]
    keys, values = attention.key(states).split(lengths), attention.value(states).split(lengths)
    masks = [layout.sees[layout.summaries] if only_summaries else layout.sees for layout in layouts]
    if only_summaries:
        states = torch.cat(
            [step[layout.summaries] for step, layout in zip(states.split(lengths), layouts, strict=True)]
        )
    attended = []
    for *step, mask in zip(attention.query(states).split(list(map(len, masks))), keys, values, masks, strict=True):
        query, key, value = (
            each.unflatten(1, (attention.num_attention_heads, -1)).transpose(0, 1)[None] for each in step
        )
        attended.append(functional.scaled_dot_product_attention(query, key, value, mask)[0].transpose(0, 1).flatten(1))
    finished: Tensor = layer.feed_forward_chunk(layer.attention.output(torch.cat(attended), states))
    return finished


@dataclass(frozen=True)
class ListwiseRanker:
    network: ListwiseEncoder
    settings: NeuralRankerSettings
    screenshot_encoder: ScreenshotEncoder | None

    @classmethod
    def load(cls, loader: NetworkLoader, settings: NeuralRankerSettings) -> ListwiseRanker:
        sees, pretrained = settings.vision != "none", loader.pretrained(settings.backbone)
        if pretrained.config().model_type != "bert":
            raise UserError(f"{pretrained.name} is no BERT, as a listwise ranker must be; set ranker.listwise=false")
        with loader.weights_of("ranker") as weights:
            gets_its_head_later = loader.for_training or weights is not None
            backbone = pretrained.model(
                AutoModelForSequenceClassification, may_lack=_HEAD if gets_its_head_later else (), num_labels=1
            )
            if settings.adapter_rank:
                add_adapters(backbone, settings.adapter_rank, alpha=settings.adapter_rank, trained_whole=_HEAD)
            network = ListwiseEncoder(backbone, pretrained.tokenizer())
            loader.make_ready(network, weights, sees=sees, ranks=settings.neighbours + 1)
        return cls(network, settings, loader.screenshot_encoder_for(network) if sees else None)

    def score(self, parsed: ParsedSample, elements: Sequence[Element]) -> list[float]:
        return self.judge(parsed, elements).logits

    @torch.inference_mode()
    def judge(self, parsed: ParsedSample, elements: Sequence[Element]) -> Judgement:
        """More candidates than one pass can take, as without a shortlist, are read in groups."""
        image_features = self.image_features(parsed, set(elements))
        groups = (elements[start : start + _MOST_AT_ONCE] for start in range(0, len(elements), _MOST_AT_ONCE))
        passes = [self.network([self.inputs.sequence(parsed, image_features, group)])[0] for group in groups]
        best = max(passes, key=lambda each: float(each.candidates.max()))
        return Judgement([logit for each in passes for logit in each.candidates.tolist()], best.outlook.tolist())

    def image_features(self, parsed: ParsedSample, only: set[Element] | None = None) -> Tensor | None:
        """The frozen image features of a page, a row for each element. Those not in `only` may be left at zero."""
        encoder, screenshot = self.screenshot_encoder, parsed.sample.page.screenshot
        if encoder is None or screenshot is None:
            return None
        return encoder.regions(
            screenshot, [each.box if only is None or each in only else None for each in parsed.elements]
        )

    @property
    def inputs(self) -> ListwiseInputs:
        return ListwiseInputs(self.network.tokenizer, self.settings)

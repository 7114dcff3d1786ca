"""The Dual-VCR ranker (Kil et al. 2024, equation 3). With no neighbours and no vision it is MindAct's.

A cross-encoder reads the query and the candidate's dual-view contextualised representation: the projected image
features of the candidate and its neighbours, then their text. Each of these carries a learned embedding of its
distance rank; rank 0 is the candidate.
"""

from __future__ import annotations

from collections.abc import Container, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import torch
from torch import Tensor
from transformers import AutoModelForSequenceClassification

from dualvcr.models.backbones.adapters import add_adapters
from dualvcr.models.backbones.batching import by_length
from dualvcr.models.backbones.first_token import finish_only_first_token
from dualvcr.models.backbones.loader import NetworkLoader
from dualvcr.models.backbones.screenshot_encoder import ScreenshotEncoder
from dualvcr.models.backbones.soft_prompts import IMAGE_TOKEN, NO_RANK, InputSequence, SoftPromptModel
from dualvcr.models.dual_vcr.ranker_input import CandidateTokens, RankerTokenizer, candidate_texts, neighbours_of
from dualvcr.models.page.elements import Element
from dualvcr.models.page.parsed_sample import ParsedSample
from dualvcr_replay.errors import UserError

if TYPE_CHECKING:
    from dualvcr.models.settings import NeuralRankerSettings

_HEAD = ("classifier", "pooler.")


class CrossEncoder(SoftPromptModel):
    def forward(self, sequences: Sequence[InputSequence]) -> Tensor:
        """One logit for each sequence."""
        inputs = self.backbone_inputs(sequences)
        if getattr(self.backbone.config, "type_vocab_size", 0) > 1:
            inputs["token_type_ids"] = self.padded([each.segments for each in sequences], 0)
        logits: Tensor = self.backbone(**inputs).logits
        return logits[:, 0].float()


class _VisualPrompt(NamedTuple):
    """The image features in one candidate's input, and the distance rank of each."""

    features: Tensor | None
    ranks: list[int]


@dataclass(frozen=True)
class DualVcrRanker:
    network: CrossEncoder
    settings: NeuralRankerSettings
    screenshot_encoder: ScreenshotEncoder | None

    @classmethod
    def load(cls, loader: NetworkLoader, settings: NeuralRankerSettings) -> DualVcrRanker:
        sees = settings.vision != "none"
        with loader.weights_of("ranker") as weights:
            is_trained_whole = weights is not None and not settings.adapter_rank
            pretrained = loader.pretrained(weights if weights and is_trained_whole else settings.backbone)
            gets_its_head_later = not is_trained_whole and (loader.for_training or weights is not None)
            backbone = pretrained.model(
                AutoModelForSequenceClassification, may_lack=_HEAD if gets_its_head_later else (), num_labels=1
            )
            longest = backbone.config.max_position_embeddings
            if getattr(backbone.config, "position_biased_input", True) and settings.max_tokens > longest:
                raise UserError(f"{pretrained.name} reads at most {longest} tokens; lower ranker.max_tokens")
            if settings.adapter_rank:
                add_adapters(backbone, settings.adapter_rank, alpha=settings.adapter_rank, trained_whole=_HEAD)
            network = CrossEncoder(backbone, pretrained.tokenizer())
            ranks = settings.neighbours + 1 if sees or settings.neighbours else 0
            loader.make_ready(network, weights, sees=sees, ranks=ranks)
        if not loader.for_training:
            finish_only_first_token(backbone)
        return cls(network, settings, loader.screenshot_encoder_for(network) if sees else None)

    def score(self, parsed: ParsedSample, elements: Sequence[Element]) -> list[float]:
        shown = {each for element in elements for each in self._with_neighbours(parsed, element)}
        return self.logits(self.sequences(parsed, self.image_features(parsed, only=shown), elements))

    def image_features(self, parsed: ParsedSample, only: Container[Element] | None = None) -> Tensor | None:
        """The frozen image features of a page: a row for each element, for each patch, or for the whole picture.

        A band of the picture is not encoded if it shows none of the elements in `only`.
        """
        encoder, screenshot = self.screenshot_encoder, parsed.sample.page.screenshot
        if encoder is None or screenshot is None:
            return None
        if self.settings.vision == "regions":
            boxes = [each.box if only is None or each in only else None for each in parsed.elements]
            return encoder.regions(screenshot, boxes)
        return encoder.patches(screenshot) if self.settings.vision == "all_tokens" else encoder.whole(screenshot)

    def sequences(
        self, parsed: ParsedSample, image_features: Tensor | None, elements: Sequence[Element]
    ) -> list[InputSequence]:
        """The cross-encoder's input for each of these candidates."""
        prompts = self._visual_prompts(parsed, image_features, elements)
        texts = candidate_texts(parsed, elements, self.settings)
        tokenizer = RankerTokenizer(self.network.tokenizer, self.settings)
        return list(map(_sequence, tokenizer.tokens(texts, [len(prompt.ranks) for prompt in prompts]), prompts))

    @torch.inference_mode()
    def logits(self, sequences: Sequence[InputSequence]) -> list[float]:
        """Run the cross-encoder. Equal sequences share one score, so that rounding cannot order them."""
        keys = list(map(_content, sequences))
        by_key = dict(zip(keys, sequences, strict=True))
        distinct_keys, distinct = list(by_key), list(by_key.values())
        batches = list(by_length([len(each.tokens) for each in distinct], self.network.backbone.device))
        # A GPU is given every batch before the first answer is awaited.
        outputs = [self.network([distinct[place] for place in batch]) for batch in batches]
        scores = {}
        for batch, output in zip(batches, outputs, strict=True):
            for place, logit in zip(batch, output.tolist(), strict=True):
                scores[distinct_keys[place]] = logit
        return [scores[key] for key in keys]

    def _with_neighbours(self, parsed: ParsedSample, element: Element) -> list[Element]:
        """The candidate and its neighbours, each at the index of its distance rank."""
        return [element, *neighbours_of(parsed, element, self.settings)]

    def _visual_prompts(
        self, parsed: ParsedSample, features: Tensor | None, elements: Sequence[Element]
    ) -> list[_VisualPrompt]:
        """The image features for each candidate. An element that lies outside the picture gives none."""
        if features is None:
            return [_VisualPrompt(None, [])] * len(elements)
        if self.settings.vision != "regions":
            return [_VisualPrompt(features, [0] * len(features))] * len(elements)
        is_in_picture = features.any(dim=1).tolist()
        rows: list[int] = []
        ranks_by_candidate = []
        for element in elements:
            places = [parsed.places[each] for each in self._with_neighbours(parsed, element)]
            ranks = [rank for rank, place in enumerate(places) if is_in_picture[place]]
            rows += [places[rank] for rank in ranks]
            ranks_by_candidate.append(ranks)
        gathered = features[rows].split(list(map(len, ranks_by_candidate)))
        return list(map(_VisualPrompt, gathered, ranks_by_candidate))


def _sequence(text: CandidateTokens, prompt: _VisualPrompt) -> InputSequence:
    representation, ranks = [IMAGE_TOKEN] * len(prompt.ranks), prompt.ranks.copy()
    for rank, tokens in enumerate([text.own, *text.neighbours]):
        representation += tokens
        ranks += [rank] * len(tokens)
    return InputSequence(
        tokens=text.before + representation + text.after,
        image_features=prompt.features,
        ranks=[NO_RANK] * len(text.before) + ranks + [NO_RANK] * len(text.after),
        segments=text.before_segments + [text.own_segment] * len(representation) + text.after_segments,
    )


def _content(sequence: InputSequence) -> tuple[tuple[int, ...], bytes | None]:
    features = sequence.image_features
    return tuple(sequence.tokens), None if features is None else features.numpy().tobytes()

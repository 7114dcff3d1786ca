"""The ranker's whole input for each candidate: its tokens, with the image features and distance ranks among them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from torch import Tensor
from transformers import PreTrainedTokenizerBase

from dualvcr.models.backbones.soft_prompts import IMAGE_TOKEN, NO_RANK, InputSequence
from dualvcr.models.dual_vcr.ranker_input import CandidateTokens, RankerTokenizer, candidate_texts, neighbours_of
from dualvcr.models.page.elements import Element
from dualvcr.models.page.parsed_sample import ParsedSample

if TYPE_CHECKING:
    from dualvcr.models.settings import NeuralRankerSettings


class _VisualPrompt(NamedTuple):
    """The image features in one candidate's input, and the distance rank of each."""

    features: Tensor | None
    ranks: list[int]


class RankerInputs:
    """Builds the ranker's inputs. It holds no network, so that a process with no GPU can use it."""

    def __init__(self, tokenizer: PreTrainedTokenizerBase, settings: NeuralRankerSettings) -> None:
        self.settings, self._tokenizer = settings, RankerTokenizer(tokenizer, settings)

    def sequences(
        self, parsed: ParsedSample, image_features: Tensor | None, elements: Sequence[Element]
    ) -> list[InputSequence]:
        """Return the cross-encoder's input for each of these candidates."""
        prompts = self._visual_prompts(parsed, image_features, elements)
        texts = candidate_texts(parsed, elements, self.settings)
        return list(map(_sequence, self._tokenizer.tokens(texts, [len(prompt.ranks) for prompt in prompts]), prompts))

    def with_neighbours(self, parsed: ParsedSample, element: Element) -> list[Element]:
        """Return the candidate and its neighbours, each at the index of its distance rank."""
        return [element, *neighbours_of(parsed, element, self.settings)]

    def _visual_prompts(
        self, parsed: ParsedSample, features: Tensor | None, elements: Sequence[Element]
    ) -> list[_VisualPrompt]:
        """Return the image features for each candidate. An element that lies outside the picture gives none."""
        if features is None:
            return [_VisualPrompt(None, [])] * len(elements)
        if self.settings.vision != "regions":
            return [_VisualPrompt(features, [0] * len(features))] * len(elements)
        is_in_picture = features.any(dim=1).tolist()
        rows: list[int] = []
        ranks_by_candidate = []
        for element in elements:
            indices = [parsed.indices[member] for member in self.with_neighbours(parsed, element)]
            ranks = [rank for rank, index in enumerate(indices) if is_in_picture[index]]
            rows += [indices[rank] for rank in ranks]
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

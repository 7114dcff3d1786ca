"""The value reader decides what to do with an element, and which words of the task to give it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn

from dualvcr.models.backbones.stage_network import StageNetwork
from dualvcr.models.checkpoint import FeatureNames
from dualvcr.models.lite.features.extractor import ExtractedStep, FeatureExtractor
from dualvcr.models.lite.features.tensors import VECTOR_SCALE, StepFeatures
from dualvcr.models.lite.shortlist import meaning_layer
from dualvcr.models.lite.values import best_option, text_for
from dualvcr.models.page.elements import Element
from dualvcr.models.page.parsed_sample import ParsedSample
from dualvcr_replay.episode.operations import CLICK, ENTER, HOVER, SELECT, TYPE
from dualvcr_replay.sample.model import Action

OPERATIONS = (CLICK, HOVER, ENTER, TYPE)
"""A dropdown is always chosen in, so SELECT is not among them."""

_WIDTH = 64
_SPANS_TRIED = 8
_LEAST_SPAN_PROBABILITY = 0.02


class ReaderLogits(NamedTuple):
    """The reader's output for one element."""

    operations: Tensor
    spans: Tensor
    """The logits that the element is given a span of the task, by (first word, last word)."""
    no_value: Tensor
    """The logit that the task does not say what to give it."""


class ValueReaderNetwork(StageNetwork):
    """Reads the task's words with one element in mind."""

    def __init__(self, names: FeatureNames, vector_width: int) -> None:
        super().__init__()
        self.word_meaning = meaning_layer(vector_width, 2 * _WIDTH)
        self.element_meaning = meaning_layer(vector_width, _WIDTH)
        self.element = nn.Sequential(nn.Linear(len(names.elements) + _WIDTH, _WIDTH), nn.ReLU(), nn.Dropout(0.1))
        self.words = nn.GRU(len(names.words) + len(names.matches) + 3 * _WIDTH, _WIDTH, bidirectional=True)
        self.bounds = nn.Sequential(nn.Dropout(0.1), nn.Linear(2 * _WIDTH, 3))
        self.whole = nn.Linear(3 * _WIDTH, len(OPERATIONS) + 1)

    def forward(self, targets: Sequence[StepFeatures]) -> list[ReaderLogits]:
        """Return the logits for each element, given as a step with that one element."""
        elements, words = zip(*(self._inputs(target.like(self.whole.weight)) for target in targets), strict=True)
        # cuDNN has no backward pass in evaluation mode, and this GRU has no dropout for the mode to change.
        self.words.train(torch.is_grad_enabled())
        states, _ = self.words(nn.utils.rnn.pack_sequence(list(words), enforce_sorted=False))
        return list(map(self._logits, elements, nn.utils.rnn.unpack_sequence(states)))

    def _inputs(self, features: StepFeatures) -> tuple[Tensor, Tensor]:
        meaning = self.element_meaning(VECTOR_SCALE * features.element_vectors)
        element = self.element(torch.cat([features.elements, meaning], dim=1))
        plain, keyed = self.word_meaning(VECTOR_SCALE * features.word_vectors).chunk(2, dim=1)
        words = features.words, features.matches[0], plain, keyed * (meaning + element), element.expand_as(plain)
        return element[0], torch.cat(words, dim=1)

    def _logits(self, element: Tensor, states: Tensor) -> ReaderLogits:
        # A span's logit is that of its first word as a start, its last as an end, and all its words as insiders.
        starts, ends, insides = self.bounds(states).float().T
        insides_so_far = insides.cumsum(dim=0)
        spans = (starts + insides - insides_so_far)[:, None] + ends + insides_so_far
        ends_before_start = torch.ones_like(spans, dtype=torch.bool).tril(-1)
        whole = self.whole(torch.cat([element, states.max(dim=0).values])).float()
        return ReaderLogits(whole[:-1], spans.masked_fill(ends_before_start, -torch.inf), whole[-1])


@dataclass(frozen=True)
class LearnedValueReader:
    """`lite`'s last stage: its network and its features."""

    network: ValueReaderNetwork
    extractor: FeatureExtractor

    @torch.no_grad()
    def actions_on(self, parsed: ParsedSample, elements: Sequence[Element]) -> list[Action | None]:
        """Read the elements in one batch. One that got no features gets no action."""
        step = self.extractor.extract(parsed)
        featured = [element for element in elements if element in step.rows]
        batch = self.network([step.features.of_element(step.rows[element]) for element in featured]) if featured else []
        logits = dict(zip(featured, batch, strict=True))
        return [
            self._action(parsed, step, element, logits[element]) if element in logits else None for element in elements
        ]

    def _action(self, parsed: ParsedSample, step: ExtractedStep, element: Element, logits: ReaderLogits) -> Action:
        spans = _likeliest_spans(logits.spans, step)
        if element.is_dropdown:
            return Action(element.id, SELECT, best_option(parsed, element, next(spans), self.extractor.encoder))
        possible = OPERATIONS if element.is_text_field else (CLICK, HOVER)
        op = possible[int(logits.operations[: len(possible)].argmax())]
        if op != TYPE:
            return Action(element.id, op)
        is_said = logits.spans.logsumexp(dim=(0, 1)) > logits.no_value
        return Action(element.id, TYPE, text_for(parsed, element, spans if is_said else ()))


def _likeliest_spans(logits: Tensor, step: ExtractedStep) -> Iterator[slice]:
    """Yield the likeliest span of the task, and any others that are not far behind."""
    probabilities, indices = logits.flatten().softmax(dim=0).topk(min(_SPANS_TRIED, logits.numel()))
    for rank, index in enumerate(indices.tolist()):
        if rank == 0 or probabilities[rank] >= _LEAST_SPAN_PROBABILITY:
            first, last = divmod(index, len(logits))
            yield slice(step.task.spans[first][0], step.task.spans[last][1])

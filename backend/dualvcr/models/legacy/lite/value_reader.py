"""The value reader decides what to do with a field: type a span of the task, choose an option, or only click it.

It also tells a click from the two gestures that Mind2Web writes as one: hovering, and pressing Enter.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn

from dualvcr.models.backbones.loader import NetworkLoader
from dualvcr.models.backbones.stage_network import StageNetwork
from dualvcr.models.checkpoint import FeatureNames
from dualvcr.models.legacy.lite.features.extractor import FeatureExtractor
from dualvcr.models.lite.features.tensors import VECTOR_SCALE, StepFeatures
from dualvcr.models.page.elements import Element
from dualvcr.models.page.parsed_sample import ParsedSample
from dualvcr.models.page.task_spans import quotations
from dualvcr.models.page.values import likely_values
from dualvcr_replay.episode.operations import CLICK, ENTER, HOVER
from dualvcr_replay.sample.model import Action
from dualvcr_replay.text.words import terms

GESTURES = (CLICK, HOVER, ENTER)

_WIDTH = 48
_GESTURE_GAIN = 8.0
"""Scales the gesture head, so that a handful of steps can outweigh its start, which favours a click."""
_SIMILARITY_WEIGHT = 8.0
_ADDRESS_OR_NUMBER = re.compile(r"(?a)(?<![\w.+-])[\w.+-]+@[\w.-]*\w|(?<!\d)\d+(?:[.,]\d+)+")


class ReaderLogits(NamedTuple):
    """The reader's output for one field."""

    click: Tensor
    """The logit that the field is only clicked."""
    spans: Tensor
    """The logits that it is given a span of the task, by (first word, last word)."""
    gestures: Tensor


class ValueReaderNetwork(StageNetwork):
    """Reads the task's words with one field in mind."""

    OPTIONAL_WEIGHTS = frozenset({"gestures"})

    def __init__(self, names: FeatureNames, vector_width: int) -> None:
        super().__init__()
        self.word_meaning = nn.Sequential(nn.Dropout(0.3), nn.Linear(vector_width, 2 * _WIDTH))
        self.field_meaning = nn.Sequential(nn.Dropout(0.3), nn.Linear(vector_width, _WIDTH))
        self.field = nn.Sequential(nn.Linear(len(names.elements) + _WIDTH, _WIDTH), nn.ReLU(), nn.Dropout(0.2))
        self.words = nn.GRU(len(names.words) + len(names.matches) + 3 * _WIDTH, _WIDTH, bidirectional=True)
        self.bounds = nn.Sequential(nn.Dropout(0.2), nn.Linear(2 * _WIDTH, 3))
        self.press = nn.Linear(3 * _WIDTH, 1)
        self.gestures = nn.Parameter(torch.zeros(len(GESTURES), vector_width))

    def forward(self, fields: Sequence[StepFeatures]) -> list[ReaderLogits]:
        """Return the logits for each field, given as a step with that one element."""
        return [self._logits(features.like(self.press.weight)) for features in fields]

    def gesture_logits(self, features: StepFeatures) -> Tensor:
        """Return a logit for each of `GESTURES`, from what the element is called. Untrained, they favour a click."""
        logits = _GESTURE_GAIN * self.gestures @ features.element_vectors[0].to(self.gestures)
        return logits.float() + logits.new_tensor([gesture == CLICK for gesture in GESTURES], dtype=torch.float32)

    def _logits(self, features: StepFeatures) -> ReaderLogits:
        meaning = self.field_meaning(VECTOR_SCALE * features.element_vectors)
        field = self.field(torch.cat([features.elements, meaning], dim=1))
        plain, keyed = self.word_meaning(VECTOR_SCALE * features.word_vectors).chunk(2, dim=1)
        inputs = features.words, features.matches[0], plain, keyed * meaning, field.expand(len(plain), -1)
        states, _ = self.words(torch.cat(inputs, dim=1))

        # A span's logit is that of its first word as a start, its last as an end, and all its words as insiders.
        starts, ends, insides = self.bounds(states).float().T
        insides_so_far = insides.cumsum(dim=0)
        spans = (starts + insides - insides_so_far)[:, None] + ends + insides_so_far
        ends_before_start = torch.ones_like(spans, dtype=torch.bool).tril(-1)
        click = self.press(torch.cat([field[0], states.max(dim=0).values]))
        return ReaderLogits(
            click[0].float(), spans.masked_fill(ends_before_start, -torch.inf), self.gesture_logits(features)
        )


@dataclass(frozen=True)
class LearnedValueReader:
    """The value reader of release 0.1: its network and its features."""

    network: ValueReaderNetwork
    extractor: FeatureExtractor

    @classmethod
    def load(cls, loader: NetworkLoader, extractor: FeatureExtractor) -> LearnedValueReader:
        """Build the network, and load the checkpoint's weights for it."""
        network = ValueReaderNetwork(extractor.names, extractor.encoder.width)
        return cls(loader.small_network(network, "predictor"), extractor)

    def actions_on(self, parsed: ParsedSample, elements: Sequence[Element]) -> list[Action | None]:
        """Return what to do with each element, or None for a field that got no features."""
        return [self._action_on(parsed, element) for element in elements]

    def _action_on(self, parsed: ParsedSample, element: Element) -> Action | None:
        action = self._on_field(parsed, element) if element.is_field else Action(element.id, CLICK)
        return Action(element.id, self._gesture_on(parsed, element)) if action and action.op == CLICK else action

    @torch.no_grad()
    def _on_field(self, parsed: ParsedSample, field: Element) -> Action | None:
        step = self.extractor.extract(parsed)
        if field not in step.rows:
            return None
        (logits,) = self.network([step.features.of_element(step.rows[field])])
        if field.is_text_field and logits.click > 0:
            return Action(field.id, CLICK)
        first_word, last_word = divmod(int(logits.spans.argmax()), len(logits.spans))
        (start, _), (_, end) = step.progress.spans[first_word], step.progress.spans[last_word]
        span = _tidied_span(parsed, field, start, end)
        return Action(field.id, field.op, self._option(parsed, field, span) if field.is_dropdown else span)

    @torch.no_grad()
    def _gesture_on(self, parsed: ParsedSample, element: Element) -> str:
        step = self.extractor.extract(parsed)
        if element not in step.rows:
            return CLICK
        gesture = GESTURES[int(self.network.gesture_logits(step.features.of_element(step.rows[element])).argmax())]
        return CLICK if gesture == ENTER and not element.is_text_field else gesture

    def _option(self, parsed: ParsedSample, dropdown: Element, span: str) -> str:
        """Return the option that the task names, or else one that means the same.

        A dropdown with no options gets the span.
        """
        if not (weights := likely_values(parsed, dropdown)):
            return span
        vectors = self.extractor.encoder.phrases([span, *weights])
        task_vector = self.extractor.extract(parsed).progress.task_vector
        similarities = vectors[1:] @ (vectors[0] + task_vector) / 2
        scores = torch.tensor(list(weights.values())) + _SIMILARITY_WEIGHT * similarities
        return list(weights)[int(scores.argmax())]


def _tidied_span(parsed: ParsedSample, field: Element, start: int, end: int) -> str:
    """Return a span of the task as a value, which cuts no address or number in two.

    A quotation keeps the marks at its ends, and "city Oslo" gives the City field "Oslo".
    """
    task = parsed.sample.task
    for match in _ADDRESS_OR_NUMBER.finditer(task):
        if match.start() < end and start < match.end():
            start, end = min(start, match.start()), max(end, match.end())
    for left, right in quotations(task):
        if left <= start and end <= right and not terms(task[left:start] + task[end:right]):
            return task[left:right]
    without_name = task[start:end].removeprefix(" ".join(terms(parsed.texts.name(field))) + " ")
    return task[start:end] if without_name[:1].islower() else without_name

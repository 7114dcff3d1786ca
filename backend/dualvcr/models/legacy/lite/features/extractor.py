"""From a step to its features."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from operator import itemgetter

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from dualvcr.models.backbones.sentence_encoder import SentenceEncoder
from dualvcr.models.checkpoint import FeatureNames
from dualvcr.models.legacy.lite.features.elements import ElementFeatures
from dualvcr.models.legacy.lite.features.matches import literal_matches
from dualvcr.models.legacy.lite.features.priors import ActionPriors
from dualvcr.models.legacy.lite.features.task_progress import TaskProgress
from dualvcr.models.legacy.lite.features.words import word_features
from dualvcr.models.lexical.ranker import task_overlaps
from dualvcr.models.lite.features.tensors import Columns, StepFeatures, check_names, stack_columns
from dualvcr.models.page.elements import Element
from dualvcr.models.page.parsed_sample import ParsedSample
from dualvcr_replay.sample.model import Sample
from dualvcr_replay.sample.page import Candidate, Page

VERSION = 1

_MOST_ELEMENTS = 400
_CONTAINER_WORDS = 14


@dataclass(frozen=True)
class ExtractedStep:
    """A step's features, and what the networks' callers need beside them."""

    features: StepFeatures
    rows: dict[Element, int]
    """The elements that have features, in document order. On a large page they are the lexical ranker's best."""
    lexical_scores: dict[Element, float]
    """The lexical ranker's score for every element of the page."""
    progress: TaskProgress
    priors: ActionPriors


class FeatureExtractor:
    """Extracts the features that a checkpoint names."""

    def __init__(self, encoder: SentenceEncoder, names: FeatureNames) -> None:
        self.encoder = encoder
        self.names = names
        check_names(names, self._available_names())
        # The shortlist and the value reader ask about the same step in turn.
        self.extract = lru_cache(1)(self._extract)

    def _extract(self, parsed: ParsedSample) -> ExtractedStep:
        step = _StepColumns(parsed, self.encoder)
        features = StepFeatures(
            words=stack_columns(step.words(), self.names.words),
            word_vectors=step.progress.word_vectors,
            step_vectors=torch.stack([step.progress.task_vector, step.progress.action_vectors[-1]]),
            elements=stack_columns(step.elements(), self.names.elements),
            element_vectors=step.name_vectors,
            matches=stack_columns(step.matches(), self.names.matches),
        )
        rows = {element: row for row, element in enumerate(step.chosen)}
        return ExtractedStep(features, rows, step.lexical_scores, step.progress, step.priors)

    def _available_names(self) -> FeatureNames:
        """Return the names of all the features. Every step has the same features, so any step shows what they are."""
        page = Page('<a backend_node_id="1"/>', [Candidate("1", "a", None, {})])
        step = _StepColumns(ParsedSample(Sample("", (), page)), self.encoder)
        return FeatureNames(
            version=VERSION, words=tuple(step.words()), matches=tuple(step.matches()), elements=tuple(step.elements())
        )


class _StepColumns:
    """All the features of one step, by name."""

    def __init__(self, parsed: ParsedSample, encoder: SentenceEncoder) -> None:
        self._parsed = parsed
        self.progress, self.priors = TaskProgress(parsed, encoder), ActionPriors(parsed)
        self._overlaps = dict(zip(parsed.elements, task_overlaps(parsed, parsed.elements), strict=True))
        self.lexical_scores = {
            element: overlap + self.priors.bonus(element) for element, overlap in self._overlaps.items()
        }
        best = sorted(parsed.elements, key=lambda element: -self.lexical_scores[element])[:_MOST_ELEMENTS]
        self.chosen = sorted(best, key=parsed.indices.__getitem__)

        self._literal_matches = literal_matches(parsed, self.chosen, self.progress)
        self.name_vectors = _name_vectors(parsed, self.chosen, encoder)
        self._distinction_vectors = encoder.phrases([parsed.texts.distinction(element) for element in self.chosen])

    def words(self) -> Columns:
        elements_with_word = self._literal_matches["in_label"].sum(axis=0)
        return word_features(self.progress, idf=1 / (1 + np.log1p(elements_with_word)))

    def matches(self) -> Columns:
        to_name = 2 * self.name_vectors @ self.progress.word_vectors.T
        return {
            **self._literal_matches,
            "similarity_to_name": to_name,
            "similarity_to_distinction": 2 * self._distinction_vectors @ self.progress.word_vectors.T,
            "similarity_against_best_name": (2 * (to_name - to_name.amax(dim=0))).exp(),
        }

    def elements(self) -> Columns:
        features = ElementFeatures(self._parsed, self.chosen, self.progress, self.priors)
        rows = [features.of(element) for element in self.chosen]
        names = list(rows[0])
        table = np.array(list(map(itemgetter(*names), rows)), np.float32)
        return dict(zip(names, table.T, strict=True)) | self._similarities()

    def _similarities(self) -> Columns:
        progress, names = self.progress, self.name_vectors
        open_words = torch.from_numpy(progress.is_open).float() @ progress.word_vectors
        to_task = 2 * names @ progress.task_vector
        to_open_words = 2 * names @ functional.normalize(open_words, dim=0, eps=1e-6)
        overlaps = torch.tensor([self._overlaps[element] for element in self.chosen], dtype=torch.float32)
        return {
            "similarity_to_task": to_task,
            "similarity_to_open_words": to_open_words,
            "similarity_to_last_action": 2 * names @ progress.action_vectors[-1],
            "similarity_to_task_against_best": (3 * (to_task - to_task.max())).exp(),
            "similarity_to_open_words_against_best": (3 * (to_open_words - to_open_words.max())).exp(),
            "similarity_to_any_action": (names @ progress.action_vectors.T).amax(dim=1),
            "similarity_of_distinction_to_task": 2 * self._distinction_vectors @ progress.task_vector,
            "bm25": overlaps.log1p() / 2,
            "bm25_against_best": overlaps / overlaps.max().clamp(min=1),
        }


def _name_vectors(parsed: ParsedSample, elements: Sequence[Element], encoder: SentenceEncoder) -> Tensor:
    """Return a vector for each element's name. A container's is put together from those of its parts, at no cost."""
    parts = _parts_of_containers(elements)
    texts = ["" if element in parts else parsed.texts.name(element) or element.role for element in elements]
    shares = np.zeros((len(elements), len(elements)), np.float32)
    for row, element in enumerate(elements):
        for part, words in parts.get(element, {row: 1}).items():
            shares[row, part] = words
    return functional.normalize(torch.from_numpy(shares) @ encoder.phrases(texts), dim=1)


def _parts_of_containers(elements: Sequence[Element]) -> dict[Element, dict[int, int]]:
    """Return the rows of the elements that give each container its first words, and how many each gives."""
    containers = {element.node: element for element in elements if element.is_named and not element.has_own_words}
    parts: dict[Element, dict[int, int]] = {}
    for row, element in enumerate(elements):
        if element.is_named and element.has_own_words:
            for container in filter(None, map(containers.get, element.node.iterancestors())):
                given = parts.setdefault(container, {})
                if (room := _CONTAINER_WORDS - sum(given.values())) > 0:
                    given[row] = min(len(element.label.split()), room)
    return parts

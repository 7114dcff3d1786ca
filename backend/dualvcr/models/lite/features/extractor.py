"""From a step to its features."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import torch
from torch.nn import functional

from dualvcr.models.backbones.sentence_encoder import SentenceEncoder
from dualvcr.models.backbones.static_encoder import StaticEncoder
from dualvcr.models.checkpoint import FeatureNames
from dualvcr.models.lite.features.elements import ElementColumns
from dualvcr.models.lite.features.matches import literal_matches
from dualvcr.models.lite.features.task import TaskWords
from dualvcr.models.lite.features.tensors import Columns, StepFeatures, check_names, stack_columns
from dualvcr.models.page.elements import Element
from dualvcr.models.page.parsed_sample import ParsedSample
from dualvcr_replay.sample.model import Sample
from dualvcr_replay.sample.page import Candidate, Page
from dualvcr_replay.text.stems import stems

VERSION = 2

_MOST_ELEMENTS = 400
_CONTAINER_PARTS = 3
_CONTROL_WORDS = 4
_TEXT_WORDS = 2


@dataclass(frozen=True)
class ExtractedStep:
    """A step's features, with the elements and the words that their rows stand for."""

    features: StepFeatures
    rows: dict[Element, int]
    """The elements that have features, in document order."""
    task: TaskWords


class FeatureExtractor:
    """Extracts the named features from steps. With no `names`, as for new networks, it extracts all that there are."""

    def __init__(self, encoder: SentenceEncoder, static: StaticEncoder | None, names: FeatureNames | None) -> None:
        self.encoder, self._static = encoder, static
        # Every step has the same features, so any step shows what they are.
        page = Page('<a backend_node_id="1"/>', [Candidate("1", "a", None, {})])
        step = _StepColumns(ParsedSample(Sample("", (), page)), encoder, static)
        available = FeatureNames(
            version=VERSION, words=tuple(step.words()), matches=tuple(step.matches()), elements=tuple(step.elements())
        )
        self.names = names or available
        check_names(self.names, available)
        # The shortlist and the value reader ask about the same step in turn.
        self.extract = lru_cache(1)(self._extract)

    def _extract(self, parsed: ParsedSample) -> ExtractedStep:
        step = _StepColumns(parsed, self.encoder, self._static)
        task = step.task
        features = StepFeatures(
            words=stack_columns(step.words(), self.names.words),
            word_vectors=task.vectors,
            step_vectors=torch.stack([task.task_vector, task.action_vectors[-1], task.heading_vector]),
            elements=stack_columns(step.elements(), self.names.elements),
            element_vectors=step.vectors,
            matches=stack_columns(step.matches(), self.names.matches),
        )
        return ExtractedStep(features, {element: row for row, element in enumerate(step.chosen)}, task)


class _StepColumns:
    """All the features of one step, by name."""

    def __init__(self, parsed: ParsedSample, encoder: SentenceEncoder, static: StaticEncoder | None) -> None:
        self._parsed, self._static = parsed, static
        self.task, self.chosen = TaskWords(parsed, encoder, static or encoder), _most_promising(parsed)
        self._names = [parsed.texts.name(element) or element.role for element in self.chosen]
        self.vectors = static.phrases(self._names) if static else _opening_vectors(self.chosen, self._names, encoder)
        self._literal = literal_matches(parsed, self.chosen, self.task)

    def words(self) -> Columns:
        return self.task.columns(self._literal["in_label"].sum(axis=0))

    def matches(self) -> Columns:
        similarity = 2 * self.vectors @ self.task.vectors.T
        against_best = (2 * (similarity - similarity.amax(dim=0))).exp()
        columns: Columns = {**self._literal, "similarity": similarity, "similarity_against_best": against_best}
        if self._static:
            # A long name's vector blurs the one word in it that means what a word of the task does.
            best = self._static.best_token_similarities(self._names, self.task.words)
            columns |= {"best_token_similarity": best, "best_token_against_best": (6 * (best - best.amax(dim=0))).exp()}
        return columns

    def elements(self) -> Columns:
        task, columns = self.task, ElementColumns(self._parsed, self.chosen, self.task).columns()
        unused = functional.normalize(torch.from_numpy(~task.is_used).float() @ task.vectors, dim=0, eps=1e-6)
        for name, vector in (("task", task.task_vector), ("unused_words", unused)):
            similarity = 2 * self.vectors @ vector
            columns[f"similarity_to_{name}"] = similarity
            columns[f"similarity_to_{name}_against_best"] = (3 * (similarity - similarity.max())).exp()
        to_actions = self.vectors @ task.action_vectors.T
        return columns | {
            "similarity_to_last_action": 2 * to_actions[:, -1],
            "similarity_to_any_action": to_actions.amax(dim=1),
            "similarity_to_page_heading": self.vectors @ task.heading_vector,
        }


def _most_promising(parsed: ParsedSample) -> list[Element]:
    """Return the elements that get features, in document order.

    On a large page, fields go before other controls and those before text, and within each kind those that share most
    words with the task.
    """
    asked = set(stems(parsed.sample.task))

    def promise(element: Element) -> tuple[bool, bool, float]:
        own = stems(element.label)
        return element.is_field, element.is_control, len(asked.intersection(own)) ** 2 / (len(own) or 1)

    best = sorted(parsed.elements, key=promise, reverse=True)[:_MOST_ELEMENTS]
    return sorted(best, key=parsed.indices.__getitem__)


def _opening_vectors(elements: Sequence[Element], names: Sequence[str], encoder: SentenceEncoder) -> torch.Tensor:
    """Encode the first words of each name, as whole names would take a transformer too long.

    A container gets the mean of its first parts' vectors, which costs nothing.
    """
    parts = {row: _first_parts(elements, row) for row, element in enumerate(elements) if not element.has_own_words}
    openings = [
        "" if parts.get(row) else " ".join(name.split()[: _CONTROL_WORDS if element.is_control else _TEXT_WORDS])
        for row, (element, name) in enumerate(zip(elements, names, strict=True))
    ]
    vectors = encoder.phrases(openings)
    containers = [row for row, inner in parts.items() for _ in inner]
    inside = vectors[[part for inner in parts.values() for part in inner]]
    return functional.normalize(vectors.index_add(0, torch.tensor(containers, dtype=torch.long), inside), dim=1)


def _first_parts(elements: Sequence[Element], row: int) -> list[int]:
    """Return the rows of the first elements inside this one that have words of their own."""
    parts: list[int] = []
    for inner in range(row + 1, len(elements)):
        if len(parts) == _CONTAINER_PARTS or elements[row].node not in elements[inner].node.iterancestors():
            break
        if elements[inner].has_own_words:
            parts.append(inner)
    return parts

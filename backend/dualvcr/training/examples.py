"""The training examples on disk, a file each: memory stays flat, and frozen features are computed once."""

from __future__ import annotations

import json
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import astuple
from functools import cached_property, lru_cache, partial
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load, save
from torch import Tensor

from dualvcr.models.lexical.ranker import LexicalRanker
from dualvcr.models.page.elements import Element
from dualvcr.models.page.parsed_sample import ParsedSample
from dualvcr.models.probabilities import STEP_TYPES
from dualvcr.models.stages import Scores, ranked_by
from dualvcr_replay.atomic import write_atomically
from dualvcr_replay.dom.geometry import Box
from dualvcr_replay.episode.history import HistoryLine, PastAction
from dualvcr_replay.episode.operations import DONE, as_in_mind2web
from dualvcr_replay.sample.model import Label, Sample
from dualvcr_replay.sample.page import Candidate, Page

SHORTLIST_LOGITS = "shortlist-logits"

EXAMPLE_FORMAT = 2
"""Raise this when `ExampleFolder.put` stores something else, so that a folder of an earlier run is not read."""

_EXAMPLES_IN_MEMORY = 64
_PAGES_IN_MEMORY = 128

Precomputation = Callable[[ParsedSample, Label], Mapping[str, Tensor]]
"""Computes what a stage needs of a step that training does not change."""


class TrainingExample:
    """A stored step with its label. Its page is parsed only if a stage asks for it."""

    def __init__(self, number: int, stored: Path, mined: Path, *, isolated: bool) -> None:
        self.number = number
        # Read whole, since Windows cannot delete a file that is mapped.
        self.precomputed = load(stored.with_suffix(".safetensors").read_bytes())
        self._stored, self._mined, self._isolated = stored, mined, isolated

    @property
    def step_type(self) -> int:
        """Return the index of the step's true type among `STEP_TYPES`."""
        return int(self.precomputed["step_type"])

    @property
    def has_target(self) -> bool:
        """Return whether the step is an action on an element of its page."""
        return STEP_TYPES[self.step_type] == "action"

    @cached_property
    def parsed(self) -> ParsedSample:
        """Return the step's sample, which is parsed on first use."""
        step = self._step
        history = tuple(HistoryLine(text, parts and PastAction(*parts)) for text, parts in step["history"])
        sample = Sample(step["task"], history, _page(step["html"], json.dumps(step["candidates"])))
        return ParsedSample(sample, isolated=self._isolated)

    @cached_property
    def label(self) -> Label:
        """Return the step's targets, operation and value."""
        return Label(frozenset(self._step["targets"]), self._step["op"], self._step["value"])

    @property
    def positives(self) -> list[Element]:
        """Return the elements that count as right."""
        return [element for element in self.parsed.elements if element.id in self.label.targets]

    @property
    def negatives(self) -> list[Element]:
        """Return the elements that count as wrong."""
        return [element for element in self.parsed.elements if element.id not in self.label.targets]

    def hard_negatives(self, name: str) -> list[Element]:
        """Return the wrong elements that were mined under this name, best-ranked first."""
        return [self.parsed.by_id[id_] for id_ in _read(self._mined / f"{self.number}.{name}")]

    def first_ranking(self) -> Scores:
        """Return the logits that the learned shortlist has stored for the step, or else those of the lexical ranker."""
        file = self._mined / f"{self.number}.{SHORTLIST_LOGITS}"
        return self.with_logits(_read(file)) if file.exists() else ranked_by(LexicalRanker(), self.parsed)

    def with_logits(self, logits: Sequence[float]) -> Scores:
        """Map the learned shortlist's logits to the elements. Those that got no features get the lowest."""
        elements = self.parsed.elements
        featured = (elements[index] for index in self.precomputed["element_indices"].tolist())
        return dict.fromkeys(elements, min(logits)) | dict(zip(featured, logits, strict=True))

    @cached_property
    def _step(self) -> Any:
        return _read(self._stored)


class ExampleFolder:
    """Keeps examples by their fingerprints. What an interrupted run or another one has stored is not computed again.

    `keys` are those of this run's examples, whose hard negatives and logits go into `mined`.
    """

    def __init__(self, folder: Path, keys: Sequence[str], mined: Path, *, isolated: bool) -> None:
        self.size = len(keys)
        self._folder, self._keys, self._mined, self._isolated = folder, keys, mined, isolated
        for directory in (folder, mined):
            directory.mkdir(parents=True, exist_ok=True)

    def __reduce__(self) -> tuple[Callable[[], ExampleFolder], tuple[()]]:
        """Pickle the folder without its cache, so that a worker gets none of the examples that are in memory."""
        return partial(ExampleFolder, self._folder, self._keys, self._mined, isolated=self._isolated), ()

    @cached_property
    def example(self) -> Callable[[int], TrainingExample]:
        """Return a function that loads an example by its number, and keeps the latest ones in memory."""
        return lru_cache(_EXAMPLES_IN_MEMORY)(self._example)

    def __iter__(self) -> Iterator[TrainingExample]:
        return map(self.example, range(self.size))

    def __contains__(self, key: str) -> bool:
        return self._file(key).exists()

    def missing(self) -> set[str]:
        """Return the keys of this run's examples that are not stored yet."""
        return {key for key in self._keys if key not in self}

    def put(self, key: str, sample: Sample, label: Label, precomputations: Iterable[Precomputation]) -> None:
        """Store a step under its key, with the tensors that the precomputations give for it."""
        parsed = ParsedSample(sample, isolated=self._isolated)
        tensors = {"step_type": torch.tensor(STEP_TYPES.index(step_type_of(label)))}
        for precompute in precomputations:
            tensors |= precompute(parsed, label)
        self._file(key).with_suffix(".safetensors").write_bytes(save(tensors))
        step = {
            "task": sample.task,
            "history": [(line, line.action and astuple(line.action)) for line in map(HistoryLine.of, sample.history)],
            "html": sample.page.cleaned_html,
            "candidates": [
                (candidate.id, candidate.tag, candidate.box, dict(candidate.attributes))
                for candidate in sample.page.candidates
            ],
            "targets": sorted(label.targets),
            "op": as_in_mind2web(label.op),
            "value": label.value,
        }
        _write(self._file(key), step)

    def mine(self, number: int, name: str, find: Callable[[TrainingExample], object]) -> None:
        """Keep what a network makes of an example under this name, for the workers that build inputs."""
        file = self._mined / f"{number}.{name}"
        if not file.exists():
            _write(file, find(self.example(number)))

    def _example(self, number: int) -> TrainingExample:
        return TrainingExample(number, self._file(self._keys[number]), self._mined, isolated=self._isolated)

    def _file(self, key: str) -> Path:
        return self._folder / f"{key}.step"


def step_type_of(label: Label) -> str:
    """Return the one of `STEP_TYPES` that is right for a step."""
    return "action" if label.needs_element else "done" if label.op == DONE else "another_page"


@lru_cache(_PAGES_IN_MEMORY)
def _page(html: str, candidates: str) -> Page:
    """Parse a page once for all the steps that share it. Parsing takes far longer than drawing an input."""
    records = json.loads(candidates)
    return Page(html, (Candidate(id_, tag, box and Box(*box), named) for id_, tag, box, named in records))


def _write(path: Path, value: object) -> None:
    write_atomically(path, zlib.compress(json.dumps(value).encode(), 1))


def _read(path: Path) -> Any:
    return json.loads(zlib.decompress(path.read_bytes()))

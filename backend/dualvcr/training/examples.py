"""The training examples on disk, a file each: memory stays flat, and frozen features are computed once."""

from __future__ import annotations

import json
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

from safetensors.torch import load_file, save
from torch import Tensor

from dualvcr.models.page.elements import Element
from dualvcr.models.page.parsed_sample import ParsedSample
from dualvcr_replay.atomic import write_atomically
from dualvcr_replay.sample.geometry import Box
from dualvcr_replay.sample.model import Label, Sample
from dualvcr_replay.sample.page import Candidate, Page

_EXAMPLES_IN_MEMORY = 64

Precomputation = Callable[[ParsedSample, Label], Mapping[str, Tensor]]
"""Computes what a stage needs of a step that training does not change."""


class TrainingExample:
    """A stored step with its label. Its page is parsed only if a stage asks for it."""

    def __init__(self, folder: Path, number: int, *, isolated: bool) -> None:
        self.number = number
        self.precomputed = load_file(folder / f"{number}.safetensors")
        self._folder, self._isolated = folder, isolated

    @cached_property
    def parsed(self) -> ParsedSample:
        step = self._step
        candidates = [Candidate(id_, tag, box and Box(*box), named) for id_, tag, box, named in step["candidates"]]
        sample = Sample(step["task"], tuple(step["history"]), Page(step["html"], candidates))
        return ParsedSample(sample, isolated=self._isolated)

    @cached_property
    def label(self) -> Label:
        return Label(frozenset(self._step["targets"]), self._step["op"], self._step["value"])

    @property
    def positives(self) -> list[Element]:
        return [element for element in self.parsed.elements if element.id in self.label.targets]

    @property
    def negatives(self) -> list[Element]:
        return [element for element in self.parsed.elements if element.id not in self.label.targets]

    def hard_negatives(self, name: str) -> list[Element]:
        """The wrong elements that were mined under this name, best-ranked first."""
        return [self.parsed.by_id[id_] for id_ in _read(self._folder / f"{self.number}.{name}")]

    @cached_property
    def _step(self) -> Any:
        return _read(self._folder / f"{self.number}.step")


class ExampleFolder:
    """Keeps a run's examples. What an interrupted run has stored is not computed again."""

    def __init__(self, folder: Path, size: int, *, isolated: bool) -> None:
        self.size = size
        self.example = lru_cache(_EXAMPLES_IN_MEMORY)(self._example)
        self._folder, self._isolated = folder, isolated
        folder.mkdir(parents=True, exist_ok=True)

    def __iter__(self) -> Iterator[TrainingExample]:
        return map(self.example, range(self.size))

    def put(self, number: int, sample: Sample, label: Label, precomputations: Iterable[Precomputation]) -> None:
        step_file = self._folder / f"{number}.step"
        if step_file.exists():
            return
        parsed = ParsedSample(sample, isolated=self._isolated)
        tensors: dict[str, Tensor] = {}
        for precompute in precomputations:
            tensors |= precompute(parsed, label)
        (self._folder / f"{number}.safetensors").write_bytes(save(tensors))
        step = {
            "task": sample.task,
            "history": sample.history,
            "html": sample.page.cleaned_html,
            "candidates": [(each.id, each.tag, each.box, dict(each.attributes)) for each in sample.page.candidates],
            "targets": sorted(label.targets),
            "op": label.op,
            "value": label.value,
        }
        _write(step_file, step)

    def mine(self, number: int, name: str, find: Callable[[TrainingExample], list[Element]]) -> None:
        """Find an example's hard negatives, and keep them under this name."""
        file = self._folder / f"{number}.{name}"
        if not file.exists():
            _write(file, [element.id for element in find(self.example(number))])

    def _example(self, number: int) -> TrainingExample:
        return TrainingExample(self._folder, number, isolated=self._isolated)


def _write(path: Path, value: object) -> None:
    write_atomically(path, zlib.compress(json.dumps(value).encode(), 1))


def _read(path: Path) -> Any:
    return json.loads(zlib.decompress(path.read_bytes()))

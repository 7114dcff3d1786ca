"""The training steps on disk, one file each: memory stays flat, and frozen image features are computed once."""

from __future__ import annotations

import json
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache, lru_cache, partial
from pathlib import Path

from safetensors.torch import load_file, save_file
from torch import Tensor

from dualvcr.models.elements import Element
from dualvcr.models.scene import Scene
from dualvcr_replay.sample.geometry import Box
from dualvcr_replay.sample.model import Label, Sample
from dualvcr_replay.sample.page import Candidate, Page

_STEPS_IN_MEMORY = 64

Study = Callable[[Scene, Label], Mapping[str, Tensor]]
"""Computes what a stage needs of a step that training does not change."""


class Lesson:
    """Its page is parsed only if a stage asks for it."""

    def __init__(self, number: int, features: Mapping[str, Tensor], read: Callable[[], tuple[Scene, Label]]) -> None:
        self.number, self.features, self._read = number, features, cache(read)

    @property
    def scene(self) -> Scene:
        return self._read()[0]

    @property
    def label(self) -> Label:
        return self._read()[1]

    @property
    def positives(self) -> list[Element]:
        return [element for element in self.scene.elements if element.id in self.label.targets]

    @property
    def negatives(self) -> list[Element]:
        return [element for element in self.scene.elements if element.id not in self.label.targets]


class Corpus:
    def __init__(self, folder: Path, *, isolated: bool) -> None:
        self._folder, self._isolated = folder, isolated
        self.size = 0
        self.lesson = lru_cache(_STEPS_IN_MEMORY)(self._lesson)
        folder.mkdir(parents=True, exist_ok=True)

    def __iter__(self) -> Iterator[Lesson]:
        return map(self.lesson, range(self.size))

    def put(self, number: int, sample: Sample, label: Label, studies: Iterable[Study]) -> None:
        """A step that an interrupted run has stored is left as it is."""
        if self._path(number, "step").exists():
            return
        scene = Scene(sample, isolated=self._isolated)
        features = {name: each for study in studies for name, each in study(scene, label).items()}
        save_file(features, self._path(number, "safetensors"))
        candidates = [(each.id, each.tag, each.box, dict(each.attributes)) for each in sample.page.candidates]
        step = (
            sample.task,
            sample.history,
            sample.page.cleaned_html,
            candidates,
            sorted(label.targets),
            label.op,
            label.value,
        )
        self._write(self._path(number, "step"), step)

    def rivals(self, lesson: Lesson, name: str) -> list[Element]:
        """The wrong elements that `keep_rivals` stored under this name, best first."""
        return [
            lesson.scene.by_id[each]
            for each in json.loads(zlib.decompress(self._path(lesson.number, name).read_bytes()))
        ]

    def keep_rivals(self, number: int, name: str, find: Callable[[Lesson], list[Element]]) -> None:
        if not self._path(number, name).exists():
            self._write(self._path(number, name), [element.id for element in find(self.lesson(number))])

    def _lesson(self, number: int) -> Lesson:
        return Lesson(number, load_file(self._path(number, "safetensors")), partial(self._read, number))

    def _read(self, number: int) -> tuple[Scene, Label]:
        task, history, html, candidates, targets, op, value = json.loads(
            zlib.decompress(self._path(number, "step").read_bytes())
        )
        page = Page(
            html, (Candidate(id_, tag, box and Box(*box), attributes) for id_, tag, box, attributes in candidates)
        )
        scene = Scene(Sample(task, tuple(history), page), isolated=self._isolated)
        return scene, Label(frozenset(targets), op, value)

    def _path(self, number: int, kind: str) -> Path:
        return self._folder / f"{number}.{kind}"

    @staticmethod
    def _write(path: Path, value: object) -> None:
        draft = path.with_name(f"{path.name}.part")
        draft.write_bytes(zlib.compress(json.dumps(value).encode(), 1))
        draft.replace(path)

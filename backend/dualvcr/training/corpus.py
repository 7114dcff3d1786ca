"""The training steps on disk, one file each: memory stays flat, and frozen image features are computed once."""

from __future__ import annotations

import json
import zlib
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from safetensors.torch import load_file, save_file
from torch import Tensor

from dualvcr.models.elements import Element
from dualvcr.models.scene import Scene
from dualvcr_replay.sample.geometry import Box
from dualvcr_replay.sample.model import Label, Sample
from dualvcr_replay.sample.page import Candidate, Page

_STEPS_IN_MEMORY = 64

Look = Callable[[Scene], Tensor | None]


@dataclass(frozen=True)
class Lesson:
    number: int
    scene: Scene
    label: Label
    features: Mapping[str, Tensor]
    """By stage."""

    @property
    def positives(self) -> list[Element]:
        return [element for element in self.scene.elements if element.id in self.label.targets]

    @property
    def negatives(self) -> list[Element]:
        return [element for element in self.scene.elements if element.id not in self.label.targets]


class Corpus:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.size = 0
        self.lesson = lru_cache(_STEPS_IN_MEMORY)(self._read)
        folder.mkdir(parents=True, exist_ok=True)

    def __iter__(self) -> Iterator[Lesson]:
        return map(self.lesson, range(self.size))

    def put(self, number: int, sample: Sample, label: Label, looks: Mapping[str, Look]) -> None:
        """A step that an interrupted run has stored is left as it is."""
        if self._path(number, "step").exists():
            return
        scene = Scene(sample)
        features = {stage: seen.half() for stage, look in looks.items() if (seen := look(scene)) is not None}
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

    def _read(self, number: int) -> Lesson:
        task, history, html, candidates, targets, op, value = json.loads(
            zlib.decompress(self._path(number, "step").read_bytes())
        )
        page = Page(
            html, (Candidate(id_, tag, box and Box(*box), attributes) for id_, tag, box, attributes in candidates)
        )
        features = load_file(self._path(number, "safetensors"))
        return Lesson(number, Scene(Sample(task, tuple(history), page)), Label(frozenset(targets), op, value), features)

    def _path(self, number: int, kind: str) -> Path:
        return self._folder / f"{number}.{kind}"

    @staticmethod
    def _write(path: Path, value: object) -> None:
        draft = path.with_name(f"{path.name}.part")
        draft.write_bytes(zlib.compress(json.dumps(value).encode(), 1))
        draft.replace(path)

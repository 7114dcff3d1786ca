"""Which stages a run trains, in what order, and on what."""

from __future__ import annotations

import shutil
from collections.abc import Callable, Collection, Iterable
from itertools import islice
from pathlib import Path

import torch
from torch import Tensor

from dualvcr.models.checkpoint import Blueprint, Stage
from dualvcr.models.dual_vcr import DualVcrRanker
from dualvcr.models.elements import Element
from dualvcr.models.learned.scout import Scout
from dualvcr.models.lexical import LexicalRanker
from dualvcr.models.pipeline import Scores, ranked_by
from dualvcr.models.scene import Scene
from dualvcr.models.stages import NeuralStages
from dualvcr.training.corpus import Lesson, Study
from dualvcr.training.cue_objectives import CueStudy, Reading, Scouting, cues_of
from dualvcr.training.fitting import Course, Workshop
from dualvcr.training.objectives import Instructions, Listwise, MultipleChoice, Pointwise
from dualvcr_replay.errors import UserError
from dualvcr_replay.sample.model import Label, Sample

_RIVALS = 50


class Curriculum:
    def __init__(self, start: Blueprint, shop: Workshop) -> None:
        self._start, self._settings, self._shop = start, start.settings, shop
        self._stages = NeuralStages(start, str(shop.accelerator.device), shop.seed, training=True)
        self.courses: list[Course] = []
        self._studies: dict[str, Study] = {}
        self._scout: Scout | None = None
        self._ranker: DualVcrRanker | None = None
        stages = self._settings.shortlist, self._settings.ranker
        if not self._settings.predictor.chats or any(stage.training.epochs for stage in stages):
            self._add_shortlist()
            self._add_ranker()
        self._add_predictor()

    def prepare(self, lessons: Iterable[tuple[Sample, Label]], count: int) -> None:
        shop, accelerator = self._shop, self._shop.accelerator
        for number, (sample, label) in enumerate(shop.bar.track(lessons, total=count, description="reading")):
            if number < count and number % accelerator.num_processes == accelerator.process_index:
                shop.corpus.put(number, sample, label, self._studies.values())
        shop.corpus.size = count
        accelerator.wait_for_everyone()

    def save(self, out: Path, trained: Collection[Stage]) -> Blueprint:
        """Stages that had nothing to learn keep the weights that they came with."""
        for stage, folder in self._start.weights.items():
            if stage not in trained:
                shutil.copytree(folder, out / stage, dirs_exist_ok=True, copy_function=shutil.copyfile)
        for course in self.courses:
            if course.name in trained:
                course.network.save(out / course.name)
        return Blueprint(self._settings, {stage: out / stage for stage in {*trained, *self._start.weights}})

    def _add_shortlist(self) -> None:
        settings = self._settings.shortlist
        if settings.kind == "learned":
            self._scout = self._stages.scout()
            self._studies["cues"] = CueStudy(self._scout.cues)
            self.courses.append(
                Course("shortlist", self._scout.network, Scouting(), settings.training, self._rivals, self._shop)
            )

    def _add_ranker(self) -> None:
        settings = self._settings.ranker
        if settings.kind != "neural" or not (settings.training.epochs or "ranker" in self._start.weights):
            return
        ranker = self._ranker = self._stages.ranker()
        self._studies["ranker"] = _looking("ranker", ranker.look)
        is_alone = self._settings.shortlist.kind == "none"
        objective = Pointwise(ranker) if is_alone else Listwise(ranker, self._shortlisted, self._settings.confidence)
        self.courses.append(
            Course("ranker", ranker.network, objective, settings.training, self._own_rivals, self._shop)
        )

    def _add_predictor(self) -> None:
        settings, shop = self._settings.predictor, self._shop
        if settings.kind == "choice" and settings.training.epochs:
            chooser = self._stages.chooser()
            self._studies["predictor"] = _looking("predictor", chooser.look)
            objective = MultipleChoice(chooser)
            self.courses.append(Course("predictor", chooser.network, objective, settings.training, self._rivals, shop))
        elif settings.kind == "reader" and settings.training.epochs:
            reader = self._stages.reader()
            self._studies["cues"] = CueStudy(reader.cues)
            self.courses.append(Course("predictor", reader.network, Reading(), settings.training, self._rivals, shop))
        elif settings.chats and settings.training.epochs:
            if settings.kind != "chunks" or not self._settings.chat.local:
                raise UserError("fine-tuning needs predictor.kind=chunks and a local model: add --set chat.local=NAME")
            chat, lessons = self._stages.local_chat(), Instructions(self._settings)
            self.courses.append(Course("predictor", chat, lessons, settings.training, self._rivals, shop))

    @torch.no_grad()
    def _shortlisted(self, lesson: Lesson) -> Scores:
        """By the learned shortlist as it stands, or else by the lexical ranker."""
        if self._scout is None:
            return ranked_by(LexicalRanker(), lesson.scene)
        elements, logits = lesson.scene.elements, self._scout.network.logits(cues_of(lesson))
        read = zip(lesson.features["places"].tolist(), logits.tolist(), strict=True)
        return dict.fromkeys(elements, float(logits.min())) | {elements[place]: logit for place, logit in read}

    def _own_rivals(self, lesson: Lesson, epoch: int) -> list[Element]:
        """Behind a shortlist, the ranker meets only its best. Alone and with a new head, it has no opinion yet."""
        if self._settings.shortlist.kind != "none":
            return _best_wrong(lesson, self._shortlisted(lesson), self._settings.shortlist.size)
        return self._rivals(lesson, epoch) if epoch else _best_wrong(lesson, self._shortlisted(lesson), _RIVALS)

    def _rivals(self, lesson: Lesson, epoch: int) -> list[Element]:
        if (ranker := self._ranker) is None or self._settings.shortlist.kind != "none":
            return _best_wrong(lesson, self._shortlisted(lesson), _RIVALS)
        elements = lesson.scene.elements
        logits = ranker.logits(ranker.rows(lesson.scene, lesson.features.get("ranker"), elements))
        return _best_wrong(lesson, dict(zip(elements, logits, strict=True)), _RIVALS)


def _looking(name: str, look: Callable[[Scene], Tensor | None]) -> Study:
    return lambda scene, _: {} if (seen := look(scene)) is None else {name: seen.half()}


def _best_wrong(lesson: Lesson, scores: Scores, count: int) -> list[Element]:
    ranked = sorted(scores, key=lambda element: -scores[element])
    return list(islice((element for element in ranked if element.id not in lesson.label.targets), count))

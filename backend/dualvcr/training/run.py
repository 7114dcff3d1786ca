"""A whole training run: from tasks to a checkpoint folder."""

from __future__ import annotations

import json
import shutil
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import torch
from accelerate import Accelerator
from rich.progress import Progress

from dualvcr.models import checkpoint, hub
from dualvcr.models.checkpoint import Blueprint
from dualvcr.models.dual_vcr import DualVcrRanker
from dualvcr.models.elements import Element
from dualvcr.models.lexical import LexicalRanker
from dualvcr.models.pipeline import ranked_by
from dualvcr.models.presets import assemble
from dualvcr.models.stages import NeuralStages
from dualvcr.training.corpus import Corpus, Lesson, Look
from dualvcr.training.fitting import Course, Workshop
from dualvcr.training.objectives import Listwise, MultipleChoice, Pointwise, Reading
from dualvcr.training.split import Split, split_tasks
from dualvcr_replay.errors import UserError
from dualvcr_replay.mind2web.schema import Task
from dualvcr_replay.scoring.metrics import Report
from dualvcr_replay.scoring.runner import replay

RECORD_FILE = "training.json"

_WORK_FOLDER = "in-progress"
_TOP_K = 50
_MOST_FAMILIAR = 5000


@dataclass(frozen=True)
class Plan:
    start: Blueprint
    tasks: Callable[[], Iterable[Task]]
    out: Path
    device: str | None = None
    seed: int = 0
    validation: float | None = None


def train(plan: Plan, bar: Progress, say: Callable[[str], None]) -> Report | None:
    """Gives the scores on the held-out tasks, if there are any. Running the same plan again resumes it."""
    device = hub.choose_device(plan.device)
    in_bf16 = hub.precision_on(device) == torch.bfloat16
    if device.index is not None and device.type == "cuda":
        torch.cuda.set_device(device)
    accelerator = Accelerator(cpu=device.type == "cpu", mixed_precision="bf16" if in_bf16 else "no")
    is_main = accelerator.is_main_process
    split = split_tasks(plan.tasks(), plan.validation, plan.seed)
    if not split.steps:
        raise UserError("there is no step to learn from: none outside validation has its target among its candidates")
    record = {"data": split.fingerprint, "held_out": sorted(split.held_out), "steps": split.steps, "seed": plan.seed}
    work = plan.out / _WORK_FOLDER
    with accelerator.main_process_first():
        _claim(plan.out, work, record | {"settings": plan.start.settings.model_dump()})
    shop = Workshop(accelerator, Corpus(work / "steps"), work, plan.seed, bar, say if is_main else lambda _: None)
    shop.say(
        f"Learning from {split.steps:,} steps. "
        f"Steps with no target: {split.skipped:,}. Tasks held out: {len(split.held_out):,}."
    )

    torch.manual_seed(plan.seed)
    trainer = _Trainer(plan, shop)
    trainer.prepare(split)
    losses = {course.name: course.fit() for course in trainer.courses}
    if not any(losses.values()):
        raise UserError("these settings and steps leave nothing to train")
    accelerator.wait_for_everyone()
    if not is_main:
        return None
    trainer.save(trained=[name for name in losses if losses[name]])
    shutil.rmtree(work)
    report = None
    if split.held_out:
        model = assemble(checkpoint.read(plan.out), str(accelerator.device), _TOP_K, plan.seed)
        report = replay(model, (task for task in plan.tasks() if task.id in split.held_out))
    (plan.out / RECORD_FILE).write_text(json.dumps(record | {"losses": losses, "validation": report}, indent=2))
    return report


def _claim(out: Path, work: Path, plan: dict[str, object]) -> None:
    """The folder must be empty, or hold an unfinished run of this very plan."""
    plan_file = work / "plan.json"
    try:
        if plan_file.exists() and json.loads(plan_file.read_bytes()) != plan:
            raise UserError(f"{out} holds an unfinished run with other data or settings; delete it, or change --out")
        if not plan_file.exists():
            if out.exists() and any(path != work for path in out.iterdir()):
                raise UserError(f"{out} is not empty; choose another --out")
            work.mkdir(parents=True, exist_ok=True)
            plan_file.write_text(json.dumps(plan))
    except OSError as error:
        raise UserError(f"{out}: cannot be written ({error.strerror})") from error


class _Trainer:
    def __init__(self, plan: Plan, shop: Workshop) -> None:
        self._plan, self._shop = plan, shop
        self.courses: list[Course] = []
        self._looks: dict[str, Look] = {}
        self._ranker: DualVcrRanker | None = None
        stages = NeuralStages(plan.start, str(shop.accelerator.device), plan.seed, training=True)
        ranker, predictor = plan.start.settings.ranker, plan.start.settings.predictor
        if ranker.kind == "neural" and (ranker.training.epochs or plan.start.ranker_weights):
            self._ranker = stages.ranker()
            self._looks["ranker"] = self._ranker.look
            objective = Listwise(self._ranker) if ranker.shortlist else Pointwise(self._ranker)
            self.courses.append(
                Course("ranker", self._ranker.network, objective, ranker.training, self._own_rivals, shop)
            )
        if predictor.kind == "choice" and predictor.training.epochs:
            chooser = stages.chooser()
            self._looks["predictor"] = chooser.look
            self.courses.append(
                Course("predictor", chooser.network, MultipleChoice(chooser), predictor.training, self._rivals, shop)
            )
        elif predictor.kind == "reader" and predictor.training.epochs:
            reader = stages.reader()
            self.courses.append(
                Course("predictor", reader.network, Reading(reader), predictor.training, self._rivals, shop)
            )

    def prepare(self, split: Split) -> None:
        shop, accelerator = self._shop, self._shop.accelerator
        lessons = shop.bar.track(split.lessons(self._plan.tasks()), total=split.steps, description="reading")
        for number, (sample, label) in enumerate(islice(lessons, split.steps)):
            if number % accelerator.num_processes == accelerator.process_index:
                shop.corpus.put(number, sample, label, self._looks)
        shop.corpus.size = split.steps
        accelerator.wait_for_everyone()

    def save(self, trained: list[str]) -> None:
        start, out = self._plan.start, self._plan.out
        weights = {"ranker": start.ranker_weights, "predictor": start.predictor_weights}
        for name, folder in weights.items():
            if name in trained:
                next(course for course in self.courses if course.name == name).network.save(out / name)
            elif folder:
                shutil.copytree(folder, out / name, dirs_exist_ok=True)
        ranker, predictor = (out / name if name in trained or folder else None for name, folder in weights.items())
        familiar = set(start.familiar)
        if start.settings.ranker.shortlist:
            targets = (lesson.scene.text(element) for lesson in self._shop.corpus for element in lesson.positives)
            familiar.update(islice(targets, _MOST_FAMILIAR))
        finished = replace(start, ranker_weights=ranker, predictor_weights=predictor, familiar=frozenset(familiar))
        checkpoint.write_config(out, finished)

    def _own_rivals(self, lesson: Lesson, epoch: int) -> list[Element]:
        """A ranker with a new head has no opinion yet."""
        has_opinion = epoch > 0 or self._plan.start.settings.ranker.shortlist > 0
        return _rivals(lesson, self._ranker if has_opinion else None)

    def _rivals(self, lesson: Lesson, epoch: int) -> list[Element]:
        return _rivals(lesson, self._ranker)


def _rivals(lesson: Lesson, ranker: DualVcrRanker | None) -> list[Element]:
    """The wrong elements that rank highest: by this ranker, or else by the lexical one."""
    scores = ranked_by(LexicalRanker(), lesson.scene)
    if ranker:
        size = ranker.settings.shortlist
        listed = list(islice(scores, size or None))
        logits = ranker.logits(ranker.rows(lesson.scene, lesson.features.get("ranker"), listed))
        scores = {each: logit + (scores[each] if size else 0) for each, logit in zip(listed, logits, strict=True)}
    wrong = [element for element in scores if element.id not in lesson.label.targets]
    return sorted(wrong, key=lambda element: -scores[element])[:_TOP_K]

"""A whole training run: from tasks to a checkpoint folder."""

from __future__ import annotations

import json
import shutil
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

import torch
from accelerate import Accelerator
from rich.progress import Progress

from dualvcr.models import checkpoint, hub
from dualvcr.models.assembly import assemble
from dualvcr.models.checkpoint import Blueprint
from dualvcr.training.calibration import calibrated
from dualvcr.training.corpus import Corpus
from dualvcr.training.curriculum import Curriculum
from dualvcr.training.fitting import Workshop
from dualvcr.training.split import split_tasks
from dualvcr_replay.errors import UserError
from dualvcr_replay.mind2web.schema import Task
from dualvcr_replay.scoring.metrics import Report
from dualvcr_replay.scoring.runner import replay

RECORD_FILE = "training.json"

_WORK_FOLDER = "in-progress"
_TOP_K = 50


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
    # On a CPU, mixed precision would speed up the ranker but slow the small networks.
    in_bf16 = device.type == "cuda" and hub.precision_on(device, plan.start.settings.precision) == torch.bfloat16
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
    corpus = Corpus(work / "steps", isolated=plan.start.settings.isolated)
    shop = Workshop(accelerator, corpus, work, plan.seed, bar, say if is_main else lambda _: None)
    shop.say(
        f"Learning from {split.steps:,} steps. "
        f"Steps with no target: {split.skipped:,}. Tasks held out: {len(split.held_out):,}."
    )

    torch.manual_seed(plan.seed)
    curriculum = Curriculum(plan.start, shop)
    curriculum.prepare(split.lessons(plan.tasks()), split.steps)
    losses = {course.name: course.fit() for course in curriculum.courses}
    if not any(losses.values()):
        raise UserError("these settings and steps leave nothing to train")
    accelerator.wait_for_everyone()
    if not is_main:
        return None
    finished = curriculum.save(plan.out, trained=[name for name in losses if losses[name]])
    report = None
    if split.held_out:
        model = assemble(finished, str(accelerator.device), _TOP_K, plan.seed)
        model = calibrated(model, (task for task in plan.tasks() if task.id in split.held_out))
        finished = model.blueprint
        report = replay(model, (task for task in plan.tasks() if task.id in split.held_out))
    checkpoint.write_config(plan.out, finished)
    shutil.rmtree(work)
    (plan.out / RECORD_FILE).write_text(json.dumps(record | {"losses": losses, "validation": report}, indent=2) + "\n")
    say(f"Wrote the checkpoint. Use it with --model {plan.out}")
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

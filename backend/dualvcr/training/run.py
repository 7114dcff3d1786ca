"""A whole training run: from episodes to a checkpoint folder."""

from __future__ import annotations

import json
import shutil
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

import torch
from accelerate import Accelerator
from rich.progress import Progress

from dualvcr.models.assembly import assemble
from dualvcr.models.backbones.devices import choose_device, training_precision
from dualvcr.models.checkpoint import CONFIG_FILE, Checkpoint, read_checkpoint, write_checkpoint
from dualvcr.models.settings import Stage
from dualvcr.training.calibration import ENOUGH_STEPS, calibrate
from dualvcr.training.examples import ExampleFolder
from dualvcr.training.fingerprints import case_fingerprint, key_of, model_fingerprint
from dualvcr.training.split import Split, learned_cases, split_episodes
from dualvcr.training.stages import TrainableStages
from dualvcr.training.trainer import StageTrainer, TrainingContext
from dualvcr_replay.atomic import write_atomically
from dualvcr_replay.episode.cases import Case
from dualvcr_replay.episode.episode import Episode
from dualvcr_replay.errors import UserError
from dualvcr_replay.scoring.metrics import Report
from dualvcr_replay.scoring.runner import replay

RECORD_FILE = "training.json"

_WORK_FOLDER = "in-progress"
_TOP_K = 50

Say = Callable[[str], None]


@dataclass(frozen=True)
class TrainingPlan:
    """What to train, on which episodes, and where to write it."""

    start: Checkpoint
    episodes: Callable[[], Iterable[Episode]]
    """Gives the same episodes each time it is called."""
    out: Path
    device: str | None = None
    seed: int = 0
    validation: float | None = None
    """The share of the episodes to hold out."""
    examples: Path | None = None
    """A folder in which the prepared examples outlast the run, for other runs on some of the same steps."""

    def __post_init__(self) -> None:
        if self.start.has_legacy_lite:
            raise UserError(
                "a checkpoint made from the lite of release 0.1 still predicts, but cannot be trained further; "
                "train from --preset lite on the same episodes"
            )

    def split(self) -> Split:
        """Read the episodes, and return which are held out and which steps are learned from."""
        return split_episodes(
            self.episodes(), self.validation, self.seed, with_step_types=self.start.predicts_step_type
        )


class _Trained(NamedTuple):
    checkpoint: Checkpoint
    report: Report | None


def train(plan: TrainingPlan, bar: Progress, say: Say) -> Report | None:
    """Train and write a checkpoint, and return its scores on any held-out episodes. The same plan resumes a run."""
    if not (trained := _train(plan, plan.split(), bar, say)):
        return None
    if not trained.checkpoint.is_calibrated:
        say(
            'The model is not calibrated, so its scores and "Not sure" may mislead. '
            f"Calibrating needs a shortlist, and {ENOUGH_STEPS} steps held out by --validation."
        )
    say(f"Wrote the checkpoint. Use it with --model {plan.out}")
    return trained.report


def _train(plan: TrainingPlan, split: Split, bar: Progress, say: Say) -> _Trained | None:
    """Train on the split and write the checkpoint. Of several processes, all but the main one return None."""
    accelerator = _accelerator(plan)
    if not split.steps:
        raise UserError("there is no step to learn from: none outside validation has its target among its candidates")
    record = {"data": split.fingerprint, "held_out": sorted(split.held_out), "steps": split.steps, "seed": plan.seed}
    work = plan.out / _WORK_FOLDER
    with accelerator.main_process_first():
        _claim(plan.out, work, record | {"start": model_fingerprint(plan.start)})
        stages = _load_stages(plan, str(accelerator.device), work)

    examples = _example_folder(plan, stages, split.keys)
    say_once = say if accelerator.is_main_process else lambda _: None
    context = TrainingContext(accelerator, examples, work, plan.seed, bar, say_once)
    say_once(
        f"Learning from {split.steps:,} steps. "
        f"Steps with no target: {split.skipped:,}. Tasks held out: {len(split.held_out):,}."
    )
    _store_examples(plan, stages, context)
    losses = {stage.name: StageTrainer(stage, context).fit() for stage in stages.stages}
    if not any(losses.values()):
        raise UserError("these settings and steps leave nothing to train")
    accelerator.wait_for_everyone()
    if not accelerator.is_main_process:
        return None

    checkpoint = _save_weights(plan, stages, trained={name for name in losses if losses[name]})
    checkpoint = replace(checkpoint, trained_on=plan.start.trained_on | split.task_keys)
    report = None
    if split.held_out:
        model = assemble(checkpoint, str(accelerator.device), _TOP_K, plan.seed)
        model = calibrate(model, split.held_out_episodes(plan.episodes()))
        checkpoint, report = model.checkpoint, replay(model, split.held_out_episodes(plan.episodes()))
    write_atomically(
        plan.out / RECORD_FILE, json.dumps(record | {"losses": losses, "validation": report}, indent=2) + "\n"
    )
    write_checkpoint(checkpoint, plan.out)
    shutil.rmtree(work)
    return _Trained(checkpoint, report)


def trained_once(plan: TrainingPlan, bar: Progress, say: Say, split: Split | None = None) -> Checkpoint:
    """Return the plan's checkpoint, trained only if no earlier call had the same inputs.

    Its folder is `plan.out` with a hash of those inputs added to the name. A caller that has the plan's split saves
    reading the episodes again.
    """
    split = split or plan.split()
    key = key_of(model_fingerprint(plan.start), split.fingerprint, plan.seed, plan.validation)
    folder = plan.out.with_name(f"{plan.out.name}-{key}")
    if not (folder / CONFIG_FILE).exists():
        say(f"Training {folder.name}")
        _train(replace(plan, out=folder), split, bar, say)
    return read_checkpoint(folder)


def prepare_examples(plan: TrainingPlan) -> Split:
    """Store the plan's examples in `plan.examples`, in a single pass over the episodes, and return its split.

    Several processes can each prepare a share of the episodes, for one `trained_once` on their joined splits.
    """
    stages = TrainableStages(plan.start, "cpu", plan.seed)
    examples = _example_folder(plan, stages, ())

    def store(key: str, case: Case) -> None:
        if key not in examples:
            examples.put(key, case.sample, case.label, stages.precomputations.values())

    episodes, with_step_types = plan.episodes(), plan.start.predicts_step_type
    return split_episodes(episodes, plan.validation, plan.seed, with_step_types=with_step_types, on_step=store)


def _example_folder(plan: TrainingPlan, stages: TrainableStages, keys: Sequence[str]) -> ExampleFolder:
    work = plan.out / _WORK_FOLDER
    folder = (plan.examples or work) / f"steps-{stages.precomputation_key}"
    return ExampleFolder(folder, keys, work / "negatives", isolated=plan.start.settings.isolated)


def _accelerator(plan: TrainingPlan) -> Accelerator:
    device = choose_device(plan.device)
    if device.type == "cuda" and device.index is not None:
        torch.cuda.set_device(device)
    is_mixed = training_precision(device, plan.start.settings.precision) == torch.bfloat16
    return Accelerator(cpu=device.type == "cpu", mixed_precision="bf16" if is_mixed else "no")


def _claim(out: Path, work: Path, plan: dict[str, object]) -> None:
    """Take the folder for this run. It must be empty, or hold an unfinished run of this very plan."""
    plan_file = work / "plan.json"
    try:
        if plan_file.exists():
            if json.loads(plan_file.read_bytes()) != plan:
                raise UserError(
                    f"{out} holds an unfinished run with other data or settings; delete it, or change --out"
                )
            return
        if out.exists() and any(path != work for path in out.iterdir()):
            raise UserError(f"{out} is not empty; choose another --out")
        work.mkdir(parents=True, exist_ok=True)
        write_atomically(plan_file, json.dumps(plan))
    except OSError as error:
        raise UserError(f"{out}: cannot be written ({error.strerror})") from error


def _load_stages(plan: TrainingPlan, device: str, work: Path) -> TrainableStages:
    """Load the networks. A resumed run gets the backbones that it began with, even if the Hub has newer ones."""
    start, revisions_file = plan.start, work / "revisions.json"
    if revisions_file.exists():
        start = replace(start, revisions=json.loads(revisions_file.read_bytes()))
    torch.manual_seed(plan.seed)
    stages = TrainableStages(start, device, plan.seed)
    write_atomically(revisions_file, json.dumps(stages.revisions))
    return stages


def _store_examples(plan: TrainingPlan, stages: TrainableStages, context: TrainingContext) -> None:
    """Write each process's share of the missing examples, with their frozen features."""
    accelerator, examples = context.accelerator, context.examples
    wanted = {
        key for key in examples.missing() if int(key, 16) % accelerator.num_processes == accelerator.process_index
    }
    bar = context.bar.add_task("reading", total=len(wanted))
    for episode in takewhile(lambda _: wanted, plan.episodes() if wanted else ()):
        for case in learned_cases(episode, with_step_types=plan.start.predicts_step_type):
            if (key := case_fingerprint(case).hex()) in wanted:
                examples.put(key, case.sample, case.label, stages.precomputations.values())
                wanted.remove(key)
                context.bar.advance(bar)
    if wanted:
        raise UserError(f"some steps changed while they were being read; delete {plan.out}, and train again")
    accelerator.wait_for_everyone()


def _save_weights(plan: TrainingPlan, stages: TrainableStages, trained: set[Stage]) -> Checkpoint:
    """Save the stages that were trained. The others keep the weights that they came with."""
    weights = dict(plan.start.weights)
    for stage in stages.stages:
        if stage.name in trained:
            weights[stage.name] = plan.out / stage.name
            stage.network.save(plan.out / stage.name)
    ranks_as_before = trained <= {"predictor"}
    is_calibrated = plan.start.is_calibrated and ranks_as_before
    return Checkpoint(
        plan.start.settings,
        weights,
        stages.revisions,
        stages.feature_names,
        is_calibrated,
        token_vectors=plan.start.token_vectors,
    )

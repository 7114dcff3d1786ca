"""One `dualvcr replay`: alone or as one of a launcher's processes, and perhaps into a folder."""

from __future__ import annotations

import os
import sys
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import nullcontext, redirect_stdout
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple, get_args

from dualvcr.cli.output import count, progress_bar, warn
from dualvcr.cli.source import Source
from dualvcr.models.loading import load_model
from dualvcr.models.memory.model import without_memory
from dualvcr.models.pipeline import Pipeline
from dualvcr.models.provenance import model_details, versions
from dualvcr.training.fingerprints import task_key, wording_key
from dualvcr.training.processes import join_process_group
from dualvcr_replay.episode.episode import step_key
from dualvcr_replay.errors import UserError
from dualvcr_replay.report.page import report_page
from dualvcr_replay.sample.model import Actions, Model
from dualvcr_replay.scoring.metrics import Report
from dualvcr_replay.scoring.prediction_file import PredictionFile
from dualvcr_replay.scoring.records import Invalidity, StepRecord, report_of
from dualvcr_replay.scoring.run_folder import RunFolder
from dualvcr_replay.scoring.runner import count_same_task, memory_of, noting_tasks, placed, score_steps
from dualvcr_replay.scoring.summary import ASSISTED_WARNING, TRAINED_WARNING, Plan, summary_of


@dataclass(frozen=True)
class ReplayedModel:
    """What is scored: a model by its name, or else a file of predictions."""

    name: str
    settings: Mapping[str, object]
    predictions: Path | None
    top_k: int
    seed: int
    actions: Actions
    memory: Sequence[str]

    def loaded(self, device: str | None) -> tuple[Model, Plan]:
        """Load the model or the file of predictions, and return it with the plan that identifies the run."""
        plan = partial(Plan, top_k=self.top_k, seed=self.seed, actions=self.actions)
        if self.predictions:
            file = PredictionFile(self.predictions)
            return file, plan(model=self.predictions.name, model_details=file.details)
        model = load_model(
            self.name, device=device, top_k=self.top_k, seed=self.seed, settings=self.settings, memory=self.memory
        )
        details = model_details(self.name, without_memory(model))
        return model, plan(model=self.name, model_details=details, memory=memory_of(model))


class ReplayResult(NamedTuple):
    """A replay's metrics, and how many sessions or tasks it left out, by the reason."""

    report: Report
    left_out: Counter[str]


def run_replay(replayed: ReplayedModel, source: Source, out: Path | None, device: str | None) -> ReplayResult | None:
    """Run a replay, and return its result. Of several processes, all but the first get None."""
    folder = RunFolder(out) if out else None
    with folder.claimed(is_first_process=os.environ.get("RANK", "0") == "0") if folder else nullcontext():
        return _replay(replayed, source, folder, device)


def _replay(
    replayed: ReplayedModel, source: Source, folder: RunFolder | None, device: str | None
) -> ReplayResult | None:
    # A user's model may print, and standard output is for the result.
    with (
        redirect_stdout(sys.stderr),
        join_process_group(device) as processes,
        progress_bar(quiet=processes.rank > 0) as bar,
    ):
        model, plan = replayed.loaded(processes.device)
        tasks: dict[str, str] = {}
        episodes = noting_tasks(source.episodes(bar), tasks)
        steps = placed(episodes, replayed.actions, processes.rank, processes.size)
        scored = score_steps(model, steps, replayed.top_k, folder.done(plan) if folder else {})
        scored = folder.journalled(plan, scored) if folder else scored
        total = source.count_steps(replayed.actions)
        records = processes.gathered(list(bar.track(scored, total and total / processes.size, description="steps")))
    if records is None:
        return None
    records.sort(key=lambda record: record.place)
    _check(model, records)
    scored_tasks = {record.annotation_id: tasks[record.annotation_id] for record in records}
    report = report_of(records, plan.memory, count_same_task(model, tasks, records))
    if trained := _count_trained(without_memory(model), scored_tasks):
        warn(f"{replayed.name} was trained on {trained:,} of these tasks. {TRAINED_WARNING}")
    left_out = source.left_out + Counter({"unscorable task": len(tasks) - len(scored_tasks)})
    if folder:
        summary = summary_of(records, report, plan, str(source), versions(), trained, left_out)
        folder.finish(summary, records, report_page(summary, records, source.episodes()))
    return ReplayResult(report, left_out)


def _count_trained(model: Model, tasks: Mapping[str, str]) -> int:
    """Count the tasks that the model was trained on, in this recording or in another."""
    known = model.checkpoint.trained_on if isinstance(model, Pipeline) else frozenset()
    return sum(task_key(id_, task) in known or wording_key(task) in known for id_, task in tasks.items())


def _check(model: Model, records: Sequence[StepRecord]) -> None:
    """Warn of whatever would make the figures mislead."""
    if isinstance(model, PredictionFile):
        missing = sum(step_key(record.annotation_id, record.action_uid) not in model for record in records)
        if missing == len(records):
            raise UserError("the predictions name none of these steps; check their annotation_id and action_uid")
        if missing:
            warn(f"No prediction for {count(missing, 'step')}, which score zero.")
    for kind in get_args(Invalidity):
        if invalid := [record for record in records if kind in record.invalid]:
            first = invalid[0]
            example = first.op if kind == "unknown_operation" else first.element
            warn(
                f"Predictions with an {kind.replace('_', ' ')}: {len(invalid):,}, which count as wrong. "
                f"The first is {str(example)[:40]}, at step {first.action_uid} of task {first.annotation_id}."
            )
    failures = Counter(record.failure for record in records if record.failure)
    for reason, number in failures.most_common(3):
        warn(f"Calls failed on {count(number, 'step')}, which score zero: {reason}.")
    if assisted := sum(bool(record.assisted) for record in records):
        warn(f"Assisted: {count(assisted, 'step')} of {len(records):,}. {ASSISTED_WARNING}")

"""Training `lite`, or one of its variants, from pretrained backbones."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import chain
from random import Random

from dualvcr.cli.output import progress_bar, say
from dualvcr.models.assembly import assemble
from dualvcr.models.checkpoint import Checkpoint
from dualvcr.models.presets import LITE
from dualvcr.models.setting_changes import Changes, changed
from dualvcr.training.calibration import calibrated
from dualvcr.training.run import TrainingPlan, trained_once
from dualvcr_replay.episode.episode import Episode
from recipe.sources import Sources

SMALL_NETWORKS: dict[str, object] = {
    "shortlist.training.epochs": 2,
    "shortlist.training.learning_rate": 4e-3,
    "shortlist.training.batch_size": 16,
    "shortlist.training.warmup_epochs": 0.2,
    "shortlist.training.weight_decay": 0.05,
    "predictor.training.epochs": 2,
    "predictor.training.batch_size": 32,
    "predictor.training.warmup_epochs": 0.2,
    "predictor.training.weight_decay": 0.05,
    "ranker.training.epochs": 0,
}
RANKER: dict[str, object] = {
    "shortlist.training.epochs": 0,
    "predictor.training.epochs": 0,
    # The shortlist has seen these steps, so at its usual weight it would leave the ranker little to learn.
    "confidence.shortlist_weight": 0.25,
    "confidence.ranker_weight": 0.5,
    "ranker.training.epochs": 1,
    "ranker.training.batch_size": 16,
    "ranker.training.learning_rate": 1e-4,
    "ranker.training.warmup_epochs": 0.05,
    "ranker.training.weight_decay": 0.01,
}


def rebuilt(sources: Sources, changes: Changes | None = None) -> Checkpoint:
    """Train and calibrate `lite` with these changes. What was trained on the same inputs is not trained again."""
    settings = changed(LITE, changes or {})
    # The small networks do not depend on the ranker, so variants that differ only in that share them.
    start = Checkpoint(LITE).changed({**SMALL_NETWORKS, "isolated": settings.isolated})
    small_networks = trained("small-networks", start, sources.training, sources)
    whole = trained(
        "ranker", replace(small_networks, settings=changed(settings, RANKER)), lambda: ranker_tasks(sources), sources
    )
    say("Calibrating.")
    model = assemble(replace(whole, settings=settings, trained_on=sources.task_keys()), None, 50, 0)
    return calibrated(model, sources.calibration()).checkpoint


def trained(name: str, start: Checkpoint, episodes: Callable[[], Iterable[Episode]], sources: Sources) -> Checkpoint:
    plan = TrainingPlan(start, episodes, sources.work / name, validation=0, examples=sources.work / "examples")
    with progress_bar() as bar:
        return trained_once(plan, bar, say)


def ranker_tasks(sources: Sources) -> Iterator[Episode]:
    """A step costs the ranker twenty times what it costs the shortlist, so it gets only a share of some sources."""
    shares = {"go-browse": 0.6, "sparse": 0.3, "derived": 0.3, "forms": 0.25, "miniwob": 0.3}
    return chain.from_iterable(some(tasks, shares.get(name, 1)) for name, tasks in sources.by_name("training").items())


def some(tasks: Iterable[Episode], share: float) -> Iterator[Episode]:
    return (task for task in tasks if Random(f"share {task.task}").random() < share)

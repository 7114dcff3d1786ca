"""Training `lite`, or one of its ablations, from pretrained backbones."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path
from random import Random

from dualvcr.cli.output import progress_bar, say
from dualvcr.models.assembly import assemble
from dualvcr.models.checkpoint import Checkpoint
from dualvcr.models.presets import LITE
from dualvcr.models.setting_changes import changed
from dualvcr.training.calibration import calibrated
from dualvcr.training.run import TrainingPlan, trained_once
from dualvcr_replay.episode.episode import Episode
from recipe.sources import Sources
from recipe.steps import partly_bare

VARIANTS: dict[str, dict[str, object]] = {
    "lite": {},
    "no-vision": {"ranker.vision": "none"},
    "no-neighbours": {"isolated": True, "ranker.neighbours": 0},
}

_SMALL_NETWORKS: dict[str, object] = {
    "shortlist.training.epochs": 3,
    "shortlist.training.batch_size": 16,
    "shortlist.training.warmup_epochs": 0.3,
    "shortlist.training.weight_decay": 0.05,
    "predictor.training.epochs": 4,
    "predictor.training.batch_size": 16,
    "predictor.training.warmup_epochs": 0.3,
    "predictor.training.weight_decay": 0.05,
    "ranker.training.epochs": 0,
}
_RANKER: dict[str, object] = {
    "shortlist.training.epochs": 0,
    "predictor.training.epochs": 0,
    # The shortlist has seen these steps, so at its usual weight it would leave the ranker little to learn.
    "confidence.shortlist_weight": 0.2,
    "vision.max_patches": 384,  # Twice what it serves with, as training encodes each picture only once.
    "ranker.training.epochs": 1,
    "ranker.training.batch_size": 8,
    "ranker.training.warmup_epochs": 0.1,
}


def rebuilt(variant: str, sources: Sources) -> Checkpoint:
    """Train and calibrate a variant. Training that an earlier call finished on the same inputs is not done again."""
    settings = changed(LITE, VARIANTS[variant])
    # The small networks do not depend on the ranker, so variants that differ only in that share them.
    small_networks = _trained(
        Checkpoint(LITE).changed({**_SMALL_NETWORKS, "isolated": settings.isolated}),
        lambda: chain(sources.mixed("training"), sources.miniwob()),
        sources.work / "small-networks",
    )
    whole = _trained(
        replace(small_networks, settings=changed(settings, _RANKER)),
        lambda: _ranker_tasks(sources),
        sources.work / variant,
    )
    say("Calibrating.")
    model = assemble(replace(whole, settings=settings, trained_on=sources.mind2web_task_keys()), None, 50, 0)
    return calibrated(model, _calibration_tasks(sources)).checkpoint


def _trained(start: Checkpoint, episodes: Callable[[], Iterable[Episode]], out: Path) -> Checkpoint:
    with progress_bar() as bar:
        return trained_once(TrainingPlan(start, episodes, out, validation=0), bar, say)


def _ranker_tasks(sources: Sources) -> Iterator[Episode]:
    """A step costs the ranker a hundred times what it costs the shortlist, so it gets a share of each source."""
    others = (
        sources.pages("training"),
        _some(sources.derived("training"), 0.25),
        _some(sources.sketches("training"), 0.5),
        _some(sources.mind2web("training"), 0.15),
    )
    return chain(partly_bare(chain(*others)), _some(sources.miniwob(), 0.4))


def _calibration_tasks(sources: Sources) -> Iterator[Episode]:
    """Real pages come first, as the other two are easier or harder than any real site."""
    return chain(sources.pages("calibration"), partly_bare(sources.sketches("calibration")))


def _some(tasks: Iterable[Episode], share: float) -> Iterator[Episode]:
    return (task for task in tasks if Random(f"share {task.task}").random() < share)

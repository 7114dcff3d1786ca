"""Training `lite`, or one of its ablations, from pretrained backbones."""

from __future__ import annotations

import shutil
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from pathlib import Path
from random import Random

from dualvcr.cli.output import progress_bar, say
from dualvcr.models import checkpoint
from dualvcr.models.assembly import assemble
from dualvcr.models.catalogue import LITE
from dualvcr.models.checkpoint import Blueprint
from dualvcr.training.calibration import calibrated
from dualvcr.training.run import Plan, train
from dualvcr_replay.mind2web.schema import Task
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


def rebuilt(variant: str, sources: Sources) -> Path:
    """The folder of its checkpoint. What an earlier call has finished is kept."""
    settings, out = LITE.changed(VARIANTS[variant]), sources.work / variant
    if (out / checkpoint.CONFIG_FILE).exists():
        return out
    # The small networks do not see, so variants that differ only in vision share them.
    small = _trained(
        Blueprint(settings.changed(_SMALL_NETWORKS)),
        lambda: chain(sources.mixed("training"), sources.miniwob()),
        sources.work / f"small-networks{'-isolated' * settings.isolated}",
    )
    whole = _trained(
        Blueprint(settings.changed(_RANKER), small.weights),
        lambda: _ranker_tasks(sources),
        sources.work / f"{variant}-uncalibrated",
    )
    say("Calibrating.")
    model = assemble(Blueprint(settings, whole.weights), None, 50, 0)
    model = calibrated(model, _calibration_tasks(sources))
    for stage, folder in whole.weights.items():
        shutil.copytree(folder, out / stage, dirs_exist_ok=True)
    checkpoint.write_config(out, model.blueprint)
    return out


def _trained(start: Blueprint, tasks: Callable[[], Iterable[Task]], out: Path) -> Blueprint:
    if not (out / checkpoint.CONFIG_FILE).exists():
        with progress_bar() as bar:
            train(Plan(start, tasks, out, validation=0), bar, say)
    return checkpoint.read(out)


def _ranker_tasks(sources: Sources) -> Iterator[Task]:
    """A step costs the ranker a hundred times what it costs the shortlist, so it gets a share of each source."""
    others = (
        sources.pages("training"),
        _some(sources.derived("training"), 0.25),
        _some(sources.sketches("training"), 0.5),
        _some(sources.mind2web("training"), 0.15),
    )
    return chain(partly_bare(chain(*others)), _some(sources.miniwob(), 0.4))


def _calibration_tasks(sources: Sources) -> Iterator[Task]:
    """Real pages come first, as the other two are easier or harder than any real site."""
    return chain(sources.pages("calibration"), partly_bare(sources.sketches("calibration")))


def _some(tasks: Iterable[Task], share: float) -> Iterator[Task]:
    return (task for task in tasks if Random(f"share {task.instruction}").random() < share)

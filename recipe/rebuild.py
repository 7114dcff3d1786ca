"""Training `lite` from pretrained backbones."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import chain
from random import Random

from dualvcr.cli.output import progress_bar, say
from dualvcr.models.assembly import assemble
from dualvcr.models.checkpoint import Checkpoint
from dualvcr.models.presets import LITE
from dualvcr.models.setting_changes import changed
from dualvcr.training.calibration import calibrated
from dualvcr.training.run import TrainingPlan, trained_once
from dualvcr_replay.episode.episode import Episode
from recipe.forms.completions import completion_tasks
from recipe.forms.purposes import MORE
from recipe.forms.tasks import form_tasks
from recipe.outlooks import with_strays
from recipe.sources import Sources
from recipe.steps import partly_bare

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
_FINISHING: dict[str, object] = {
    **{f"{stage}.training.epochs": 1 for stage in ("shortlist", "predictor")},
    **{f"{stage}.training.learning_rate": 1e-3 for stage in ("shortlist", "predictor")},
}
_MORE_FORMS = 900
_COMPLETIONS = 300


def rebuilt(sources: Sources) -> Checkpoint:
    """Train and calibrate `lite`. What was trained on the same inputs is not trained again."""
    first = trained("small-networks", Checkpoint(LITE).changed(SMALL_NETWORKS), sources.training, sources)
    whole = trained("ranker", replace(first, settings=changed(LITE, RANKER)), lambda: ranker_tasks(sources), sources)
    weights = {**whole.weights, **finished(first, sources).weights}
    say("Calibrating.")
    model = assemble(replace(whole, settings=LITE, weights=weights, trained_on=sources.task_keys()), None, 50, 0)
    return calibrated(model, sources.calibration()).checkpoint


def finished(small_networks: Checkpoint, sources: Sources) -> Checkpoint:
    """One more epoch: further kinds of form, all of people's steps, and a share of the rest."""

    def episodes() -> Iterator[Episode]:
        yield from partly_bare(form_tasks("more", _MORE_FORMS, MORE))
        yield from with_strays(partly_bare(completion_tasks("more", _COMPLETIONS)))
        for name, tasks in sources.by_name("training").items():
            yield from some(tasks, 1 if name in ("mind2web", "sparse") else 0.35)

    return trained("finishing", small_networks.changed(_FINISHING), episodes, sources)


def trained(name: str, start: Checkpoint, episodes: Callable[[], Iterable[Episode]], sources: Sources) -> Checkpoint:
    plan = TrainingPlan(start, episodes, sources.work / name, validation=0, examples=sources.work / "examples")
    with progress_bar() as bar:
        return trained_once(plan, bar, say)


def ranker_tasks(sources: Sources) -> Iterator[Episode]:
    """A step costs the ranker twenty times what it costs the shortlist, so it gets only a share of some sources."""
    shares = {"go-browse": 0.6, "sparse": 0.3, "derived": 0.3, "forms": 0.25, "lists": 0.4, "miniwob": 0.3}
    return chain.from_iterable(some(tasks, shares.get(name, 1)) for name, tasks in sources.by_name("training").items())


def some(tasks: Iterable[Episode], share: float) -> Iterator[Episode]:
    return (task for task in tasks if Random(f"share {task.task}").random() < share)

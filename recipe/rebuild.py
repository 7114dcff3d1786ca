"""Training `lite`, onwards from the weights of an earlier release."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import torch

from dualvcr.cli.output import progress_bar, say
from dualvcr.models.assembly import StageBuilder, assemble
from dualvcr.models.backbones.static_encoder import write_token_vectors
from dualvcr.models.checkpoint import Checkpoint
from dualvcr.models.presets import LITE
from dualvcr.models.settings import Stage
from dualvcr.training.calibration import calibrate
from dualvcr.training.fingerprints import key_of
from dualvcr.training.run import TrainingPlan, prepare_examples, trained_once
from dualvcr.training.split import Split
from dualvcr.training.token_vectors import distilled_token_vectors
from dualvcr_replay.atomic import atomic_write
from dualvcr_replay.episode.episode import Episode
from recipe.sources import Sources, some
from recipe.starting_weights import starting_checkpoint

Episodes = Callable[[], Iterable[Episode]]

_SMALL_SCHEDULE = {"batch_size": 32, "warmup_epochs": 0.1, "weight_decay": 0.05}
SHORTLIST: dict[str, object] = {
    **{f"shortlist.training.{name}": value for name, value in _SMALL_SCHEDULE.items()},
    "shortlist.training.epochs": 2,
    "shortlist.training.learning_rate": 2e-3,
    "ranker.training.epochs": 0,
    "predictor.training.epochs": 0,
}
READER: dict[str, object] = {
    **{f"predictor.training.{name}": value for name, value in _SMALL_SCHEDULE.items()},
    "predictor.training.epochs": 1,
    "predictor.training.learning_rate": 1e-3,
    "shortlist.training.epochs": 0,
    "ranker.training.epochs": 0,
}
RANKER: dict[str, object] = {
    "shortlist.training.epochs": 0,
    "predictor.training.epochs": 0,
    # At its usual weight, the shortlist would leave the ranker little to learn.
    "confidence.shortlist_weight": 0.25,
    "confidence.ranker_weight": 0.5,
    "ranker.training.epochs": 1,
    "ranker.training.batch_size": 16,
    "ranker.training.learning_rate": 1e-4,
    "ranker.training.warmup_epochs": 0.1,
    "ranker.training.weight_decay": 0.01,
}
_SURE_ACCURACY = 0.95
"""How often sure suggestions must be right on the calibration sites.

This leaves room for tasks that are harder than theirs.
"""
_SHARES = {
    "go-browse": 0.12,
    "mind2web": 0.25,
    "sparse": 0.15,
    "hard": 0.4,
    "pages": 0.3,
    "derived": 0.1,
    "sites": 0.15,
    "bookings": 0.25,
    "services": 0.25,
    "portals": 0.3,
    "commands": 0.6,
    "apps": 0.6,
    "forms": 0.2,
    "completions": 0.3,
    "lists": 0.3,
    "contrasts": 0.5,
    "miniwob": 0.4,
}
"""The share of each source's episodes that is trained on. What the starting weights have not seen gets more."""
_SHARES_FOR_THE_SHORTLIST = _SHARES | {"go-browse": 0.4, "mind2web": 0.5, "sparse": 0.4}
"""It costs least to train, and with few whole tasks on real pages it forgets them."""


def rebuild_lite(sources: Sources) -> Checkpoint:
    """Train and calibrate `lite`. What was trained on the same inputs is not trained again."""
    sources.capture()
    start = starting_checkpoint(token_vectors(sources), sources.work)
    split, larger_split = (prepared(start, sources, shares) for shares in (_SHARES, _SHARES_FOR_THE_SHORTLIST))
    # The ranker meets the mistakes of the starting shortlist, to which many of these steps are new.
    runs: dict[Stage, tuple[dict[str, object], Split]] = {
        "shortlist": (SHORTLIST, larger_split),
        "predictor": (READER, split),
        "ranker": (RANKER, split),
    }
    weights = {
        stage: trained(stage, start.changed(changes), sources, split=steps).weights[stage]
        for stage, (changes, steps) in runs.items()
    }
    return calibrated(replace(start, weights=weights, trained_on=start.trained_on | sources.task_keys()), sources)


def calibrated(checkpoint: Checkpoint, sources: Sources) -> Checkpoint:
    """Fit the checkpoint's confidence on the calibration sites."""
    say("Calibrating.")
    return calibrate(assemble(checkpoint, None, 50, 0), sources.calibration(), _SURE_ACCURACY).checkpoint


def token_vectors(sources: Sources) -> Path:
    """Distil the embedder into static embeddings, unless that was done for the same names. Return their file."""
    names = sources.element_names()
    if not (file := sources.work / f"token-vectors-{key_of(LITE.embedder, names)}.safetensors").exists():
        say(f"Distilling static embeddings on {len(names):,} names.")
        table = distilled_token_vectors(StageBuilder(Checkpoint(LITE), None, 0).loader.sentence_encoder, names)
        with atomic_write(file) as draft:
            write_token_vectors(table, draft)
    return file


def prepared(start: Checkpoint, sources: Sources, shares: Mapping[str, float]) -> Split:
    """Store the examples of so much of each source, on all processors, and return their split."""
    prepare = partial(_prepared_source, start.changed(SHORTLIST), sources)
    with ProcessPoolExecutor(os.cpu_count(), get_context("spawn"), torch.set_num_threads, (1,)) as pool:
        return Split.joined(list(pool.map(prepare, shares, shares.values())))


def _prepared_source(start: Checkpoint, sources: Sources, name: str, share: float) -> Split:
    episodes = some(sources.by_name("training")[name], share)
    split = prepare_examples(_plan("preparing", start, lambda: episodes, sources))
    say(f"Prepared {split.steps:,} steps of {name}.")
    return split


def trained(
    name: str, start: Checkpoint, sources: Sources, *, episodes: Episodes = tuple, split: Split | None = None
) -> Checkpoint:
    """Train on the episodes, or on a split whose examples are stored already."""
    with progress_bar() as bar:
        return trained_once(_plan(name, start, episodes, sources), bar, say, split)


def _plan(name: str, start: Checkpoint, episodes: Episodes, sources: Sources) -> TrainingPlan:
    return TrainingPlan(start, episodes, sources.work / name, validation=0, examples=sources.work / "examples")

"""Training `lite` from pretrained backbones."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from itertools import product
from multiprocessing import get_context
from pathlib import Path
from random import Random

import torch

from dualvcr.cli.output import progress_bar, say
from dualvcr.models.assembly import StageBuilder, assemble
from dualvcr.models.backbones.static_encoder import write_token_vectors
from dualvcr.models.checkpoint import Checkpoint
from dualvcr.models.presets import LITE
from dualvcr.models.setting_changes import changed
from dualvcr.training.calibration import calibrated
from dualvcr.training.fingerprints import key_of
from dualvcr.training.run import TrainingPlan, prepare_examples, trained_once
from dualvcr.training.split import Split
from dualvcr.training.token_vectors import distilled_token_vectors
from dualvcr_replay.atomic import atomic_write
from dualvcr_replay.episode.episode import Episode
from recipe.sources import Sources

Episodes = Callable[[], Iterable[Episode]]

SMALL_NETWORKS: dict[str, object] = {
    "shortlist.training.epochs": 2,
    "shortlist.training.learning_rate": 4e-3,
    "shortlist.training.batch_size": 32,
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
_SHARDS = 4
"""Of each source. The data depend on this number, and not on how many processors prepare them."""


def rebuilt(sources: Sources) -> Checkpoint:
    """Train and calibrate `lite`. What was trained on the same inputs is not trained again."""
    sources.capture()
    start = Checkpoint(LITE, token_vectors=token_vectors(sources)).changed(SMALL_NETWORKS)
    split = Split.joined(list(prepared(start, sources).values()))
    # The examples are stored, so training does not read the episodes again.
    small_networks = trained("small-networks", start, tuple, sources, split)
    whole = trained("ranker", replace(small_networks, settings=changed(LITE, RANKER)), tuple, sources, split)
    say("Calibrating.")
    model = assemble(replace(whole, settings=LITE, trained_on=sources.task_keys()), None, 50, 0)
    return calibrated(model, sources.calibration()).checkpoint


def token_vectors(sources: Sources) -> Path:
    """Distil the embedder into static embeddings, unless that was done for the same names. Return their file."""
    names = sources.element_names()
    if not (file := sources.work / f"token-vectors-{key_of(LITE.embedder, names)}.safetensors").exists():
        say(f"Distilling static embeddings on {len(names):,} names.")
        table = distilled_token_vectors(StageBuilder(Checkpoint(LITE), None, 0).loader.sentence_encoder, names)
        with atomic_write(file) as draft:
            write_token_vectors(table, draft)
    return file


def prepared(start: Checkpoint, sources: Sources) -> dict[tuple[str, int], Split]:
    """Store the training examples on all processors. Return the split of each shard of each source."""
    shards, splits = list(product(sources.by_name("training"), range(_SHARDS))), {}
    with ProcessPoolExecutor(os.cpu_count(), get_context("spawn"), torch.set_num_threads, (1,)) as pool:
        for shard, split in zip(shards, pool.map(partial(_prepared_shard, start, sources), shards), strict=True):
            say(f"Prepared {split.steps:,} steps of {shard[0]}.")
            splits[shard] = split
    return splits


def _prepared_shard(start: Checkpoint, sources: Sources, shard: tuple[str, int]) -> Split:
    name, number = shard
    episodes = replace(sources, shard=number, shards=_SHARDS).by_name("training")[name]
    return prepare_examples(_plan("preparing", start, lambda: episodes, sources))


def trained(
    name: str, start: Checkpoint, episodes: Episodes, sources: Sources, split: Split | None = None
) -> Checkpoint:
    with progress_bar() as bar:
        return trained_once(_plan(name, start, episodes, sources), bar, say, split)


def _plan(name: str, start: Checkpoint, episodes: Episodes, sources: Sources) -> TrainingPlan:
    return TrainingPlan(start, episodes, sources.work / name, validation=0, examples=sources.work / "examples")


def some(tasks: Iterable[Episode], share: float) -> Iterator[Episode]:
    return (task for task in tasks if Random(f"share {task.task}").random() < share)

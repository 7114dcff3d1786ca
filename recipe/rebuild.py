"""Training `lite` from pretrained backbones."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from itertools import product
from multiprocessing import get_context
from pathlib import Path

import torch

from dualvcr.cli.output import progress_bar, say
from dualvcr.models.assembly import StageBuilder, assemble
from dualvcr.models.backbones.devices import choose_device, inference_precision
from dualvcr.models.backbones.static_encoder import write_token_vectors
from dualvcr.models.checkpoint import Checkpoint
from dualvcr.models.presets import LITE
from dualvcr.models.setting_changes import changed
from dualvcr.training.calibration import calibrate
from dualvcr.training.fingerprints import key_of
from dualvcr.training.run import TrainingPlan, prepare_examples, trained_once
from dualvcr.training.split import Split
from dualvcr.training.token_vectors import distilled_token_vectors
from dualvcr_replay.atomic import atomic_write
from dualvcr_replay.episode.episode import Episode
from recipe.sources import Sources

Episodes = Callable[[], Iterable[Episode]]

_SMALL_SCHEDULE = {"epochs": 2, "batch_size": 32, "warmup_epochs": 0.2, "weight_decay": 0.05}
SHORTLIST: dict[str, object] = {
    **{f"shortlist.training.{name}": value for name, value in _SMALL_SCHEDULE.items()},
    "shortlist.training.learning_rate": 4e-3,
    "ranker.training.epochs": 0,
    "predictor.training.epochs": 0,
}
READER: dict[str, object] = {
    **{f"predictor.training.{name}": value for name, value in _SMALL_SCHEDULE.items()},
    "shortlist.training.epochs": 0,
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
    "ranker.training.warmup_epochs": 0.1,
    "ranker.training.weight_decay": 0.01,
}
_SURE_ACCURACY = 0.95
"""How often sure suggestions must be right on the calibration sites.

They are like those of training, so this leaves room for sites that are not.
"""
_SHARDS = 4
"""The shards of each source. The data depend on this number, and not on how many processors prepare them."""


def rebuild_lite(sources: Sources) -> Checkpoint:
    """Train and calibrate `lite`. What was trained on the same inputs is not trained again."""
    sources.capture()
    start = Checkpoint(LITE, token_vectors=token_vectors(sources))
    split = Split.joined(list(prepared(start.changed(SHORTLIST), sources).values()))
    shortlist = trained("shortlist", start.changed(SHORTLIST), sources, split=split)
    reader = trained("reader", start.changed(READER), sources, split=split)
    precision = "bfloat16" if inference_precision(choose_device(None), "auto") == torch.bfloat16 else "float32"
    ranker_settings = changed(LITE, RANKER | {"precision": precision})
    ranker = trained("ranker", replace(shortlist, settings=ranker_settings), sources, split=split)
    say("Calibrating.")
    whole = replace(ranker, settings=LITE, weights={**ranker.weights, **reader.weights}, trained_on=sources.task_keys())
    model = assemble(whole, None, 50, 0)
    return calibrate(model, sources.calibration(), _SURE_ACCURACY).checkpoint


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
    name: str, start: Checkpoint, sources: Sources, *, episodes: Episodes = tuple, split: Split | None = None
) -> Checkpoint:
    """Train on the episodes, or on a split whose examples are stored already."""
    with progress_bar() as bar:
        return trained_once(_plan(name, start, episodes, sources), bar, say, split)


def _plan(name: str, start: Checkpoint, episodes: Episodes, sources: Sources) -> TrainingPlan:
    return TrainingPlan(start, episodes, sources.work / name, validation=0, examples=sources.work / "examples")

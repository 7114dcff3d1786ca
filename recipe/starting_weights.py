"""The weights that training starts from: those of an earlier release, fitted to today's features and ranker."""

from __future__ import annotations

import io
import re
import subprocess
import tarfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor

from dualvcr.models.assembly import StageBuilder
from dualvcr.models.checkpoint import Checkpoint, FeatureNames, read_checkpoint
from dualvcr.models.lite.small_networks import SmallNetworks
from dualvcr.models.presets import LITE, LITE_FOLDER
from dualvcr.models.settings import Stage

RELEASE = "6b829a9"
"""The recipe at this commit trains its weights from the pretrained backbones."""
KEPT_LAYERS = (0, 2, 4)
"""Of the released ranker's six."""

Weights = dict[str, Tensor]


def starting_checkpoint(token_vectors: Path, work: Path) -> Checkpoint:
    """Return the release's checkpoint with static embeddings, a zero weight for each new feature, and fewer layers."""
    released = _released(work / f"release-{RELEASE}")
    new = Checkpoint(LITE, revisions=released.revisions, token_vectors=token_vectors)
    old_names, new_names = released.features, SmallNetworks(StageBuilder(new, "cpu", 0).loader).extractor.names
    assert old_names
    changes: dict[Stage, Callable[[Weights], Weights]] = {
        "shortlist": partial(_widened, old_names, new_names),
        "predictor": partial(_widened, old_names, new_names),
        "ranker": _with_kept_layers,
    }
    folders = {stage: work / "start" / stage for stage in changes}
    for stage, change in changes.items():
        (file,) = released.weights[stage].glob("*.safetensors")
        folders[stage].mkdir(parents=True, exist_ok=True)
        save_file(change(load_file(file)), folders[stage] / file.name)
    return replace(new, weights=folders, features=new_names, trained_on=released.trained_on)


def with_columns(weight: Tensor, old: Sequence[str], new: Sequence[str], *, start: int = 0, blocks: int = 1) -> Tensor:
    """Return a matrix for the `new` features, which gives the same results while their columns are zero.

    The matrix has so many equal blocks side by side, and in each the features' columns begin at `start`.
    """

    def widened(block: Tensor) -> Tensor:
        before, own, after = block.tensor_split([start, start + len(old)], dim=1)
        columns: Mapping[str, Tensor] = dict(zip(old, own.T, strict=True))
        zeros = block.new_zeros(len(block))
        return torch.cat([before, torch.stack([columns.get(name, zeros) for name in new], dim=1), after], dim=1)

    return torch.cat(list(map(widened, weight.chunk(blocks, dim=1))), dim=1)


def _released(folder: Path) -> Checkpoint:
    command = ["git", "archive", RELEASE, "."]
    archive = subprocess.run(command, cwd=LITE_FOLDER, stdout=subprocess.PIPE, check=True).stdout
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(folder, filter="data")
    return read_checkpoint(folder)


def _widened(old: FeatureNames, new: FeatureNames, weights: Weights) -> Weights:
    def widened(name: str, weight: Tensor) -> Tensor:
        if name.endswith(".words.weight"):  # The shortlist reads a word beside its two neighbours.
            return with_columns(weight, old.words, new.words, blocks=3)
        if name.endswith(".match.weight"):
            return with_columns(weight, old.matches, new.matches)
        if name.startswith("words.weight_ih"):  # The reader's GRU reads a word's features, then its matches.
            with_matches = with_columns(weight, old.matches, new.matches, start=len(old.words))
            return with_columns(with_matches, old.words, new.words)
        return weight

    return {name: widened(name, weight) for name, weight in weights.items()}


def _with_kept_layers(weights: Weights) -> Weights:
    kept = {}
    for name, weight in weights.items():
        if not (layer := re.search(r"\.layer\.(\d+)\.", name)):
            kept[name] = weight
        elif int(layer[1]) in KEPT_LAYERS:
            kept[name.replace(layer[0], f".layer.{KEPT_LAYERS.index(int(layer[1]))}.")] = weight
    return kept

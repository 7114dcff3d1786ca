"""From a name to a model. Imports wait until they are needed, so that only models that use torch wait for it."""

from __future__ import annotations

import logging
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from dualvcr.models.user_model import is_user_model, load_user_model
from dualvcr_replay.errors import UserError, first_line

if TYPE_CHECKING:
    from dualvcr.models.checkpoint import Checkpoint
    from dualvcr_replay.sample.model import Model

logger = logging.getLogger(__name__)

DEFAULT_MODEL = "lite"

_HUB_ID = re.compile(r"\w[\w.-]*/\w[\w.-]*")


def load_model(
    name: str = DEFAULT_MODEL,
    *,
    device: str | None = None,
    top_k: int = 50,
    seed: int = 0,
    settings: Mapping[str, object] | None = None,
    memory: Sequence[str | Path] | str | Path = (),
) -> Model:
    """Load a preset, a checkpoint folder, a Hub id, or `file.py:Name`. A predictor chooses among the ranker's top K.

    `settings` changes some of the model's own, by dotted path. `memory` names stores and files of episodes, which then
    help with similar tasks.
    """
    _check_name(name, settings)
    if not memory:
        return _loaded(name, device, top_k, seed, settings)
    from dualvcr.models.memory.library import Library
    from dualvcr.models.memory.model import ModelWithMemory
    from dualvcr.models.memory.sources import open_source

    library = Library(list(map(open_source, [memory] if isinstance(memory, str | Path) else memory)))
    return ModelWithMemory(_loaded(name, device, top_k, seed, settings), library)


def _loaded(name: str, device: str | None, top_k: int, seed: int, settings: Mapping[str, object] | None) -> Model:
    if is_user_model(name):
        return load_user_model(name)
    from dualvcr.models.assembly import assemble

    checkpoint = find_checkpoint(name).changed(settings or {})
    model = assemble(checkpoint, device, top_k, seed)
    if checkpoint.weights and checkpoint.settings.confidence.sure_from and not checkpoint.is_calibrated:
        logger.warning('%s was not calibrated after its training, so its scores and "Not sure" may mislead.', name)
    return model


def check_model(name: str, settings: Mapping[str, object] | None = None) -> None:
    """Refuse at once what `load_model` would refuse, as far as that can be told with no download."""
    _check_name(name, settings)
    if not is_user_model(name) and (checkpoint := _local_checkpoint(name)):
        checkpoint.changed(settings or {})


def find_checkpoint(name: str, *, weights: bool = True) -> Checkpoint:
    """Return the checkpoint of a preset, a folder or a Hub id. Without `weights`, only its config is downloaded."""
    if checkpoint := _local_checkpoint(name):
        return checkpoint
    from huggingface_hub import snapshot_download

    from dualvcr.models.checkpoint import CONFIG_FILE, read_checkpoint

    try:
        return read_checkpoint(Path(snapshot_download(name, allow_patterns=None if weights else CONFIG_FILE)))
    except OSError as error:
        raise UserError(f"{name} is no folder here, and the Hub did not give it ({first_line(error)[:120]})") from error


def _check_name(name: str, settings: Mapping[str, object] | None) -> None:
    if name == "paper":
        raise UserError("paper is a recipe with no published weights; run `dualvcr train --preset paper` first")
    if is_user_model(name) and settings:
        raise UserError(f"{name} is your own model, so it has no settings to change; leave out --set")


def _local_checkpoint(name: str) -> Checkpoint | None:
    """Return the checkpoint of a preset or a folder, or None if the name can only be a Hub id."""
    from dualvcr.models.checkpoint import read_checkpoint
    from dualvcr.models.presets import PRESETS

    if name in PRESETS:
        return PRESETS[name]()
    if Path(name).is_dir():
        return read_checkpoint(Path(name))
    if not _HUB_ID.fullmatch(name):
        raise UserError(
            f"there is no model {name!r}; give lite, lexical, mindact, alltogether, vlm, a folder or a Hub id"
        )
    return None

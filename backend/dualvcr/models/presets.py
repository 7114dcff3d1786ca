"""Loading a model by name. Imports wait until they are needed, so that only models that use torch wait for it."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from dualvcr.models.plugged import is_plugged, load_plugged
from dualvcr_replay.errors import UserError

if TYPE_CHECKING:
    from dualvcr_replay.sample.model import Model

DEFAULT_MODEL = "lite"


def check_model(name: str, settings: Mapping[str, object] | None = None) -> None:
    """As much as can be said at once, with no download."""
    from dualvcr.models.checkpoint import find_nearby

    if name == "paper":
        raise UserError("paper is a recipe with no published weights; run `dualvcr train --preset paper` first")
    if is_plugged(name):
        if settings:
            raise UserError(f"{name} is your own model, so it has no settings to change; leave out --set")
    elif blueprint := find_nearby(name):
        blueprint.changed(settings or {})


def load_model(
    name: str = DEFAULT_MODEL,
    *,
    device: str | None = None,
    top_k: int = 50,
    seed: int = 0,
    settings: Mapping[str, object] | None = None,
) -> Model:
    """Load a preset, a checkpoint folder, a Hub id, or `file.py:Name`. A predictor chooses among the ranker's top K.

    `settings` changes some of the model's own, by dotted path.
    """
    from dualvcr.models.assembly import assemble
    from dualvcr.models.checkpoint import find

    check_model(name, settings)
    return load_plugged(name) if is_plugged(name) else assemble(find(name).changed(settings or {}), device, top_k, seed)

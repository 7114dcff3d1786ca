"""What a run records of the model and the software, so that it can be repeated."""

from __future__ import annotations

import hashlib
import platform
from collections.abc import Iterable
from importlib.metadata import version
from pathlib import Path

from dualvcr.models.checkpoint import Checkpoint
from dualvcr.models.pipeline import Pipeline
from dualvcr.models.user_model import module_of
from dualvcr_replay.sample.model import Model

_PACKAGES = ("dualvcr", "torch", "transformers", "lxml", "numpy")


def model_details(name: str, model: Model) -> dict[str, object]:
    """Return what identifies a model: its settings and the hashes of its weights, or the hash of a user's code."""
    if not isinstance(model, Pipeline):
        return {"sha256": _hash(map(Path, filter(None, [module_of(name).__file__])))}
    weights = hash_of_weights(model.checkpoint)
    service = {"service": model.service._asdict()} if model.service else {}
    return {
        "weights_sha256": weights,
        "revisions": dict(model.checkpoint.revisions),
        **service,
        "settings": model.settings.model_dump(mode="json"),
    }


def hash_of_weights(checkpoint: Checkpoint) -> dict[str, str]:
    """Return a hash of each stage's weights, and of the static embeddings if there are any."""
    hashes: dict[str, str] = {
        stage: _hash(folder.glob("*.safetensors")) for stage, folder in checkpoint.weights.items()
    }
    return hashes | ({"token_vectors": _hash([checkpoint.token_vectors])} if checkpoint.token_vectors else {})


def versions() -> dict[str, str]:
    """Return the versions of Python and of the packages that affect predictions."""
    return {"python": platform.python_version(), **{name: version(name) for name in _PACKAGES}}


def _hash(paths: Iterable[Path]) -> str:
    digest = hashlib.sha256()
    for path in sorted(paths):
        with path.open("rb") as file:
            hashlib.file_digest(file, lambda: digest)
    return digest.hexdigest()

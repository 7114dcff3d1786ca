"""Hashes of all that goes into a result, so that a kept result is used again only for the same inputs."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterable
from pathlib import Path

from dualvcr.locations import extension_folder
from dualvcr.models.checkpoint import Checkpoint
from dualvcr.models.provenance import hash_of_weights
from dualvcr_replay.episode.cases import Case, cases
from dualvcr_replay.episode.episode import Episode, task_wording

_KEY_DIGITS = 12


def case_fingerprint(case: Case) -> bytes:
    """Return a hash of everything in a step that a model can see or learn. Unlike its digest, it covers the pixels."""
    page = case.sample.page
    attributes = [(candidate.tag, dict(candidate.attributes)) for candidate in page.candidates]
    picture = page.screenshot and (page.screenshot.viewport, hashlib.sha256(page.screenshot.read()).hexdigest())
    return hashlib.sha256(json.dumps([case.digest(), attributes, picture]).encode()).digest()


def data_fingerprint(episodes: Iterable[Episode]) -> str:
    """Return a hash of all the steps of these episodes, in their order."""
    digest = hashlib.sha256()
    for episode in episodes:
        for case in cases(episode):
            digest.update(case_fingerprint(case))
    return digest.hexdigest()


def task_key(task_id: str, instruction: str) -> str:
    """Return the key by which a checkpoint knows a task that it was trained on.

    It does not give the task's words away.
    """
    return key_of(task_id, instruction)


def wording_key(instruction: str) -> str:
    """Return the key by which a checkpoint knows other recordings of a task that it was trained on."""
    return key_of(task_wording(instruction))


def model_fingerprint(checkpoint: Checkpoint) -> str:
    """Return a hash of a checkpoint's settings, weights, backbones and features."""
    features = checkpoint.features and checkpoint.features.model_dump()
    return key_of(checkpoint.settings.model_dump(), hash_of_weights(checkpoint), dict(checkpoint.revisions), features)


def capture_key(sources: Iterable[Path]) -> str:
    """Return a key for what the extension captures from these files.

    It follows their content, and the extension's code.
    """
    files = [*sorted(sources), *sorted(extension_folder().rglob("*.js"))]
    return key_of([(path.name, hashlib.sha256(path.read_bytes()).hexdigest()) for path in files])


def key_of(*inputs: object) -> str:
    """Return a short hash of JSON values, to put into the name of a file or folder."""
    return hashlib.sha256(json.dumps(inputs, sort_keys=True).encode()).hexdigest()[:_KEY_DIGITS]

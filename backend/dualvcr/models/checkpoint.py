"""A model's settings and trained weights, and the folder that holds them. Reading one needs no torch."""

from __future__ import annotations

import json
import shutil
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from pydantic import BaseModel, ConfigDict, TypeAdapter, ValidationError

from dualvcr.models.legacy import checkpoint_format_1
from dualvcr.models.setting_changes import Changes, changed, value_of
from dualvcr.models.settings import ChatSettings, Settings, Stage, VisionSettings
from dualvcr_replay.atomic import write_atomically
from dualvcr_replay.errors import UserError, first_problem

CONFIG_FILE = "config.json"
FORMAT_VERSION = 2

_TOKEN_VECTORS_FILE = "token-vectors.safetensors"
_TASKS_FILE = "trained-on.json"
_TASK_KEYS = TypeAdapter(frozenset[str])

_SHAPING_SETTINGS: dict[Stage, tuple[str, ...]] = {
    "shortlist": ("embedder",),
    "ranker": (
        "ranker.neighbours",
        "ranker.adapter_rank",
        "ranker.layers",
        "ranker.vision",
        "ranker.backbone",
        "vision.backbone",
    ),
    "predictor": ("predictor.whole_image", "vision.backbone", "embedder", "chat.local", "chat.adapter_rank"),
}
"""The settings that decide which weights a stage has, and of what shape."""


class FeatureNames(BaseModel):
    """The inputs of `lite`'s small networks, in the order of their weights."""

    model_config = ConfigDict(frozen=True)

    version: int
    words: tuple[str, ...]
    matches: tuple[str, ...]
    elements: tuple[str, ...]


class _Config(BaseModel):
    format_version: int
    settings: Settings
    trained: list[Stage]
    is_calibrated: bool
    revisions: dict[str, str]
    features: FeatureNames | None
    has_token_vectors: bool = False


@dataclass(frozen=True)
class Checkpoint:
    """All that it takes to build a model. A preset is a checkpoint with no trained weights."""

    settings: Settings
    weights: Mapping[Stage, Path] = field(default_factory=dict)
    """The folder of each trained stage. Other stages start from their backbones."""
    revisions: Mapping[str, str] = field(default_factory=dict)
    """By Hub id, the commit of each backbone that the weights were trained on."""
    features: FeatureNames | None = None
    is_calibrated: bool = False
    """Whether `settings.confidence` was fitted to these very weights."""
    trained_on: frozenset[str] = frozenset()
    """A key for each task that the weights have learned from, so that replay can tell."""
    trained_with: Settings | None = None
    """The settings before any change, if there was one."""
    token_vectors: Path | None = None
    """The file of the static embeddings that encode a page's names. Without one, the embedder itself does."""

    @property
    def has_legacy_lite(self) -> bool:
        """Return whether its shortlist and its value reader are of release 0.1.0."""
        return self.features is not None and self.features.version == 1

    @property
    def predicts_step_type(self) -> bool:
        """Return whether a stage predicts the step type: an action on this page, a move to another page, or the end."""
        return self.settings.shortlist.kind == "learned" or self.settings.has_listwise_ranker

    def changed(self, changes: Changes) -> Checkpoint:
        """Return the checkpoint with other settings. A stage that gets another kind of network loses its weights."""
        settings = changed(self.settings, changes)
        weights = {
            stage: folder
            for stage, folder in self.weights.items()
            if settings.network_of(stage) == self.settings.network_of(stage)
        }
        trained_on, trained_with = self.trained_on if weights else frozenset(), self.trained_with or self.settings
        result = replace(self, settings=settings, weights=weights, trained_on=trained_on, trained_with=trained_with)
        for stage, folder in weights.items():
            # A backbone that was trained whole is loaded from the stage's folder, whatever the settings name.
            if (folder / CONFIG_FILE).exists() and (mismatch := result._mismatch([f"{stage}.backbone"])):
                raise mismatch
        return result

    def mismatch_of(self, stage: Stage) -> UserError | None:
        """Return an error that names the changed settings which a stage's weights do not fit, or else None."""
        return self._mismatch(list(_SHAPING_SETTINGS[stage]))

    def _mismatch(self, paths: list[str]) -> UserError | None:
        before, now = self.trained_with or self.settings, self.settings
        differing = [path for path in paths if value_of(before, path) != value_of(now, path)]
        if not differing:
            return None
        trained, asked = (
            ", ".join(f"{path}={value_of(settings, path)}" for path in differing) for settings in (before, now)
        )
        return UserError(
            f"these weights were trained with {trained}, and do not fit {asked}; "
            "leave that out, or train new weights with it from --preset paper"
        )


def read_checkpoint(folder: Path) -> Checkpoint:
    """Read a checkpoint folder of any format, without loading its weights. Raise UserError if it is none."""
    try:
        content = json.loads((folder / CONFIG_FILE).read_bytes())
        version = content.get("format_version", FORMAT_VERSION) if isinstance(content, dict) else FORMAT_VERSION
        if version == 1:
            content = checkpoint_format_1.upgraded_config(content, folder)
        elif version != FORMAT_VERSION:
            raise UserError(f"{folder}: the checkpoint has format {version}; upgrade dualvcr")
        config, tasks = _Config.model_validate(content), folder / _TASKS_FILE
        trained_on = _TASK_KEYS.validate_json(tasks.read_bytes() if tasks.exists() else "[]")
    except ValidationError as error:
        raise UserError(f"{folder}: not a dualvcr checkpoint ({first_problem(error)})") from error
    except (OSError, ValueError, RecursionError) as error:
        raise UserError(f"{folder}: not a finished checkpoint, as it has no readable {CONFIG_FILE}") from error
    weights = {stage: folder / stage for stage in config.trained if config.settings.network_of(stage)}
    return Checkpoint(
        config.settings,
        weights,
        config.revisions,
        config.features,
        config.is_calibrated,
        trained_on,
        token_vectors=folder / _TOKEN_VECTORS_FILE if config.has_token_vectors else None,
    )


def write_checkpoint(checkpoint: Checkpoint, folder: Path) -> None:
    """Copy in the weights that lie elsewhere, and write the config.

    The config comes last, so that a folder with one is a whole checkpoint.
    """
    folder.mkdir(parents=True, exist_ok=True)
    for stage, source in checkpoint.weights.items():
        if source != folder / stage:
            (folder / stage).mkdir(exist_ok=True)
            for file in filter(Path.is_file, source.iterdir()):
                shutil.copyfile(file, folder / stage / file.name)  # The copy gets the usual permissions.
    if checkpoint.token_vectors not in (None, folder / _TOKEN_VECTORS_FILE):
        shutil.copyfile(str(checkpoint.token_vectors), folder / _TOKEN_VECTORS_FILE)

    write_atomically(folder / _TASKS_FILE, json.dumps(sorted(checkpoint.trained_on)) + "\n")
    settings = checkpoint.settings
    config = _Config(
        format_version=FORMAT_VERSION,
        settings=settings,
        trained=sorted(checkpoint.weights),
        is_calibrated=checkpoint.is_calibrated,
        revisions=dict(checkpoint.revisions),
        features=checkpoint.features,
        has_token_vectors=checkpoint.token_vectors is not None,
    )
    write_atomically(folder / CONFIG_FILE, config.model_dump_json(indent=2, exclude=_unused(settings)) + "\n")


def _unused(settings: Settings) -> dict[str, set[str]]:
    """Return the sections that are not worth writing: no stage reads them, and they hold nothing but defaults."""
    sees = value_of(settings, "ranker.vision") not in (None, "none") or value_of(settings, "predictor.whole_image")
    is_unused = {
        "vision": not sees and settings.vision == VisionSettings(),
        "chat": not settings.uses_chat and settings.chat == ChatSettings(),
    }
    return {"settings": {section for section in is_unused if is_unused[section]}}

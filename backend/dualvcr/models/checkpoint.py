"""What `--model` names: a preset, or a folder of settings and weights. Reading one needs no torch."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from dualvcr.models.catalogue import ALLTOGETHER, PRESETS
from dualvcr.models.settings import Settings
from dualvcr_replay.errors import UserError, first_line, first_problem

CONFIG_FILE = "config.json"
FORMAT_VERSION = 1
LITE_FOLDER = Path(__file__).with_name("lite")

Stage = Literal["shortlist", "ranker", "predictor"]

_HUB_ID = re.compile(r"\w[\w.-]*/\w[\w.-]*")


class Config(BaseModel):
    format_version: int
    settings: Settings
    trained: list[Stage]
    """The stages that have a folder of weights."""


@dataclass(frozen=True)
class Blueprint:
    """A stage with no folder of trained weights starts from its backbone."""

    settings: Settings
    weights: Mapping[Stage, Path] = field(default_factory=dict)

    def changed(self, changes: Mapping[str, object]) -> Blueprint:
        return replace(self, settings=self.settings.changed(changes))


def find_nearby(name: str) -> Blueprint | None:
    """None for what can only be a Hub id."""
    if name == "lite":
        return read(LITE_FOLDER)
    if name == "alltogether":
        lite = read(LITE_FOLDER).changed(ALLTOGETHER)
        return replace(lite, weights={stage: folder for stage, folder in lite.weights.items() if stage != "predictor"})
    if name in PRESETS:
        return Blueprint(PRESETS[name])
    if Path(name).is_dir():
        return read(Path(name))
    if not _HUB_ID.fullmatch(name):
        raise UserError(f"there is no model {name!r}; give lite, lexical, mindact, alltogether, a folder or a Hub id")
    return None


def find(name: str, *, weights: bool = True) -> Blueprint:
    if blueprint := find_nearby(name):
        return blueprint
    from huggingface_hub import snapshot_download

    try:
        return read(Path(snapshot_download(name, allow_patterns=None if weights else CONFIG_FILE)))
    except OSError as error:
        raise UserError(f"{name} is no folder here, and the Hub did not give it ({first_line(error)[:120]})") from error


def read(folder: Path) -> Blueprint:
    try:
        content = json.loads((folder / CONFIG_FILE).read_bytes())
        if isinstance(content, dict) and content.get("format_version", FORMAT_VERSION) != FORMAT_VERSION:
            raise UserError(f"{folder}: the checkpoint has format {content['format_version']}; upgrade dualvcr")
        config = Config.model_validate(content)
    except ValidationError as error:
        raise UserError(f"{folder}: not a dualvcr checkpoint ({first_problem(error)})") from error
    except (OSError, ValueError, RecursionError) as error:
        raise UserError(f"{folder}: not a finished checkpoint, as it has no readable {CONFIG_FILE}") from error
    return Blueprint(config.settings, {stage: folder / stage for stage in config.trained})


def write_config(folder: Path, blueprint: Blueprint) -> None:
    """This comes last, so that a folder with a config is a whole checkpoint."""
    config = Config(format_version=FORMAT_VERSION, settings=blueprint.settings, trained=sorted(blueprint.weights))
    draft = folder / f"{CONFIG_FILE}.part"
    draft.write_text(config.model_dump_json(indent=2) + "\n", encoding="utf-8")
    draft.replace(folder / CONFIG_FILE)

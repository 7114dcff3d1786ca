"""Reading checkpoints of format 1, which release 0.1.0 wrote. Their files are never changed."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from dualvcr.models.setting_changes import KINDS, of_kind
from dualvcr.models.settings import Confidence

_IMPLIED = Path(__file__).with_suffix(".json")
"""What format 1 left unsaid: the order of the features, and the revisions and calibration of the shipped `lite`."""


class _Stages(BaseModel, extra="allow"):
    shortlist: dict[str, Any]
    ranker: dict[str, Any]
    predictor: dict[str, Any]
    confidence: Confidence


class _Config(BaseModel):
    settings: _Stages
    trained: list[str]


def upgraded_config(content: object, folder: Path) -> dict[str, Any]:
    """Return the config in today's form. Format 1 gave each stage the settings of all its kinds."""
    config, implied = _Config.model_validate(content), json.loads(_IMPLIED.read_bytes())
    settings = config.settings.model_dump()
    if settings["ranker"].get("kind") == "published":
        settings["shortlist"]["kind"] = "none"
    for stage in KINDS:
        settings[stage] = of_kind(stage, str(settings[stage].get("kind")), settings[stage])

    # Training on too few steps to calibrate kept the calibration that it started from.
    is_inherited = (
        config.settings.confidence == Confidence(**implied["confidence"]) and (folder / "training.json").exists()
    )
    has_small_networks = settings["shortlist"]["kind"] == "learned" or settings["predictor"]["kind"] == "reader"
    return {
        "format_version": 1,
        "settings": settings,
        "trained": config.trained,
        "is_calibrated": config.settings.confidence != Confidence() and not is_inherited,
        "revisions": implied["revisions"],
        "features": implied["features"] if has_small_networks else None,
    }

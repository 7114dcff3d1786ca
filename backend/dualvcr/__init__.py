"""Suggest the next action on a web page, record demonstrations, and replay them as Mind2Web samples.

The names in `__all__` are the public API. They load on first use, which keeps the command line quick.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from dualvcr.api import read_tasks, replay, rerun
    from dualvcr.browser.api import act, observe
    from dualvcr.models.loading import load_model
    from dualvcr.server.app import create_app
    from dualvcr_replay.episode.episode import Episode, Step
    from dualvcr_replay.errors import UserError
    from dualvcr_replay.formats.files import read_episodes
    from dualvcr_replay.sample.model import Action, Model, Prediction, Sample

__all__ = [
    "Action",
    "Episode",
    "Model",
    "Prediction",
    "Sample",
    "Step",
    "UserError",
    "act",
    "create_app",
    "load_model",
    "observe",
    "read_episodes",
    "read_tasks",
    "replay",
    "rerun",
]

_MODULE_OF = {
    **dict.fromkeys(("Action", "Model", "Prediction", "Sample"), "dualvcr_replay.sample.model"),
    **dict.fromkeys(("Episode", "Step"), "dualvcr_replay.episode.episode"),
    **dict.fromkeys(("act", "observe"), "dualvcr.browser.api"),
    "UserError": "dualvcr_replay.errors",
    "create_app": "dualvcr.server.app",
    "load_model": "dualvcr.models.loading",
    "read_episodes": "dualvcr_replay.formats.files",
    "read_tasks": "dualvcr.api",
    "replay": "dualvcr.api",
    "rerun": "dualvcr.api",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'dualvcr' has no attribute {name!r}")
    return getattr(import_module(_MODULE_OF[name]), name)

"""The models that `--model` can name."""

from __future__ import annotations

from typing import TYPE_CHECKING

from dualvcr_replay.errors import UserError

if TYPE_CHECKING:
    from dualvcr_replay.sample.model import Model, Sample

PRESETS = ("lite", "lexical")
DEFAULT_MODEL = "lite"


def check_model_name(name: str) -> None:
    if name not in PRESETS:
        raise UserError(f"there is no model {name!r}; choose {' or '.join(PRESETS)}")


def load_model(name: str = DEFAULT_MODEL, *, device: str | None = None, top_k: int = 50, seed: int = 0) -> Model:
    """Load a model, downloading its backbones the first time. Its predictor chooses among the ranker's top K."""
    check_model_name(name)
    # Imported here, so that only the models that need torch wait for it.
    if name == "lite":
        from dualvcr.models.lite import load_lite

        return load_lite(device, top_k, seed)
    from dualvcr.models.lexical import LexicalRanker
    from dualvcr.models.pipeline import Pipeline
    from dualvcr.models.predictor import Predictor

    return Pipeline(LexicalRanker(), Predictor(), top_k)


def ranker_input(name: str, sample: Sample) -> tuple[str, dict[str, str]]:
    """The query, and each candidate's text, as this model's ranker reads them."""
    from dualvcr.models.scene import Scene

    scene = Scene(sample)
    if name == "lexical":
        return sample.task, {element.id: scene.text(element) for element in scene.elements}
    return sample.task, {element.id: " ".join(scene.texts_by_rank(element)) for element in scene.elements}

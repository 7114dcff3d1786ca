"""Loading a model by name."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from dualvcr.models.checkpoint import Blueprint
    from dualvcr.models.pipeline import Pipeline

DEFAULT_MODEL = "lite"


def check_model_name(name: str) -> None:
    from dualvcr.models.checkpoint import check_name

    check_name(name)


def load_model(
    name: str = DEFAULT_MODEL,
    *,
    device: str | None = None,
    top_k: int = 50,
    seed: int = 0,
    settings: Mapping[str, object] | None = None,
) -> Pipeline:
    """Load a preset, a checkpoint folder or a Hub id. Its predictor chooses among the ranker's top K.

    `settings` changes some of the model's own, by dotted path.
    """
    from dualvcr.models.checkpoint import find

    check_model_name(name)
    return assemble(find(name).changed(settings or {}), device, top_k, seed)


def assemble(blueprint: Blueprint, device: str | None, top_k: int, seed: int) -> Pipeline:
    """Imports wait until here, so that only the models that need torch wait for it."""
    from pathlib import Path

    from dualvcr.models.lexical import LexicalRanker
    from dualvcr.models.pipeline import Pipeline, Predictor, Ranker
    from dualvcr.models.predictor import RulePredictor
    from dualvcr.models.published import PublishedRanker

    settings = blueprint.settings
    shortlist: Ranker | None = LexicalRanker() if settings.shortlist.kind == "lexical" else None
    ranker: Ranker | None = LexicalRanker() if settings.ranker.kind == "lexical" else None
    predictor: Predictor = RulePredictor()
    if settings.ranker.kind == "published":
        ranker = PublishedRanker(Path(settings.ranker.scores))
    if settings.shortlist.kind == "learned" or settings.ranker.kind == "neural" or settings.predictor.kind != "rules":
        from dualvcr.models.stages import NeuralStages

        stages = NeuralStages(blueprint, device, seed)
        if settings.shortlist.kind == "learned":
            shortlist = stages.scout()
        if settings.ranker.kind == "neural":
            ranker = stages.ranker()
        if settings.predictor.kind != "rules":
            predictor = stages.chooser() if settings.predictor.kind == "choice" else RulePredictor(stages.reader())
    return Pipeline(shortlist, ranker, predictor, settings, top_k)

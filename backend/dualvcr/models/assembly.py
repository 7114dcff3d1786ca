"""From a blueprint to a model."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from dualvcr.models.chat.calls import Chat
from dualvcr.models.chat.predictors import CHAT_PREDICTORS, Instructed
from dualvcr.models.checkpoint import Blueprint
from dualvcr.models.lexical import LexicalRanker
from dualvcr.models.pipeline import Pipeline, Predictor, Ranker
from dualvcr.models.predictor import RulePredictor
from dualvcr.models.published import PublishedRanker
from dualvcr.models.settings import Settings

if TYPE_CHECKING:
    from dualvcr.models.stages import NeuralStages


def assemble(blueprint: Blueprint, device: str | None, top_k: int, seed: int) -> Pipeline:
    @cache
    def neural() -> NeuralStages:
        from dualvcr.models.stages import NeuralStages

        return NeuralStages(blueprint, device, seed)

    settings = blueprint.settings
    chat = chat_for(blueprint, device, seed) if settings.predictor.chats or settings.predictor.instructor else None
    shortlists: dict[str, Callable[[], Ranker | None]] = {
        "none": lambda: None,
        "lexical": LexicalRanker,
        "learned": lambda: neural().scout(),
    }
    rankers: dict[str, Callable[[], Ranker | None]] = {
        **shortlists,
        "published": lambda: PublishedRanker(Path(settings.ranker.scores)),
        "neural": lambda: neural().ranker(),
    }
    shortlist, ranker = shortlists[settings.shortlist.kind](), rankers[settings.ranker.kind]()
    predictor = _predictor(settings, neural, chat, seed)
    if chat and settings.predictor.instructor:
        predictor = Instructed(predictor, chat)
    return Pipeline(shortlist, ranker, predictor, blueprint, top_k, chat.service if chat else None)


def chat_for(blueprint: Blueprint, device: str | None, seed: int) -> Chat:
    if blueprint.settings.chat.local:
        from dualvcr.models.stages import NeuralStages

        return NeuralStages(blueprint, device, seed).local_chat()
    from dualvcr.models.chat.remote import RemoteChat

    return RemoteChat(blueprint.settings.chat, seed)


def _predictor(settings: Settings, neural: Callable[[], NeuralStages], chat: Chat | None, seed: int) -> Predictor:
    kind = settings.predictor.kind
    if chat and settings.predictor.chats:
        return CHAT_PREDICTORS[kind](chat, settings, seed)
    return neural().chooser() if kind == "choice" else RulePredictor(neural().reader() if kind == "reader" else None)

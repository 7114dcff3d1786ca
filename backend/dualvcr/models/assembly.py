"""From a checkpoint to a pipeline: the class behind each kind of stage. Only a stage with weights imports torch."""

from __future__ import annotations

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from dualvcr.models.alltogether.calls import Chat
from dualvcr.models.alltogether.instructor import InstructedPredictor
from dualvcr.models.alltogether.predictors import ChatChoicePredictor, ChunksPredictor, TopKPredictor
from dualvcr.models.checkpoint import Checkpoint
from dualvcr.models.lexical.ranker import LexicalRanker
from dualvcr.models.mindact.published_scores import PublishedRanker
from dualvcr.models.pipeline import Pipeline
from dualvcr.models.settings import VlmSettings
from dualvcr.models.stages import Predictor, Ranker
from dualvcr.models.suggestions import BestRankedPredictor
from dualvcr.models.vlm.predictors import CoordinatesPredictor, MarksPredictor

if TYPE_CHECKING:
    from dualvcr.models.backbones.loader import NetworkLoader
    from dualvcr.models.legacy.lite.small_networks import LegacySmallNetworks
    from dualvcr.models.lite.small_networks import SmallNetworks


def assemble(checkpoint: Checkpoint, device: str | None, top_k: int, seed: int) -> Pipeline:
    """Build a checkpoint's stages, and return them as a model."""
    stages = StageBuilder(checkpoint, device, seed)
    service = stages.chat.service if checkpoint.settings.uses_chat else None
    shortlist, ranker, predictor = stages.shortlist(), stages.ranker(), stages.predictor()
    if checkpoint.settings.predictor.instructor:
        predictor = InstructedPredictor(predictor, stages.chat)
    return Pipeline(shortlist, ranker, predictor, checkpoint, top_k, service)


class StageBuilder:
    """Builds the stages of one checkpoint, which share their frozen encoders and their chat model."""

    def __init__(self, checkpoint: Checkpoint, device: str | None, seed: int, *, for_training: bool = False) -> None:
        self._checkpoint, self._settings = checkpoint, checkpoint.settings
        self._device, self._seed, self._for_training = device, seed, for_training

    def shortlist(self) -> Ranker | None:
        """Build the shortlist that the settings ask for, or return None if they ask for none."""
        match self._settings.shortlist.kind:
            case "none":
                return None
            case "lexical":
                return LexicalRanker()
            case "learned":
                return self.small_networks.shortlist()

    def ranker(self) -> Ranker | None:
        """Build the ranker that the settings ask for, or return None if they ask for none."""
        settings = self._settings.ranker
        match settings.kind:
            case "none":
                return None
            case "lexical":
                return LexicalRanker()
            case "published":
                return PublishedRanker(Path(settings.scores))
            case "neural":
                from dualvcr.models.dual_vcr.listwise import ListwiseRanker
                from dualvcr.models.dual_vcr.ranker import DualVcrRanker

                return (ListwiseRanker if settings.listwise else DualVcrRanker).load(self.loader, settings)

    def predictor(self) -> Predictor:
        """Build the predictor that the settings ask for."""
        settings = self._settings.predictor
        match settings.kind:
            case "rules":
                return BestRankedPredictor()
            case "reader":
                return BestRankedPredictor(self.small_networks.reader())
            case "choice":
                from dualvcr.models.dual_vcr.predictor import MultipleChoicePredictor

                return MultipleChoicePredictor.load(self.loader, settings, self._seed)
            case "chunks":
                return ChunksPredictor(self.chat, self._settings.chat, settings)
            case "top_k":
                return TopKPredictor(self.chat, self._settings.chat, settings)
            case "chat_choice":
                return ChatChoicePredictor(self.chat, self._settings.chat, settings, self._seed)
            case "marks":
                return MarksPredictor(self.chat, self._settings.chat, settings)
            case "coordinates":
                return CoordinatesPredictor(self.chat, self._settings.chat, settings)

    @cached_property
    def chat(self) -> Chat:
        """Return the chat model: a local one if `chat.local` is set, and otherwise the environment's endpoint."""
        if self._settings.chat.local and isinstance(self._settings.predictor, VlmSettings):
            from dualvcr.models.vlm.local import LocalVisionChat

            return LocalVisionChat.load(self.loader, self._settings.predictor.longest_side)
        if self._settings.chat.local:
            from dualvcr.models.alltogether.local import LocalChat

            return LocalChat.load(self.loader)
        from dualvcr.models.alltogether.remote import RemoteChat

        return RemoteChat(self._settings.chat, self._seed)

    @cached_property
    def loader(self) -> NetworkLoader:
        """Return the loader that the stages share. Asking for it imports torch."""
        from dualvcr.models.backbones.loader import NetworkLoader

        return NetworkLoader(self._checkpoint, self._device, for_training=self._for_training)

    @cached_property
    def small_networks(self) -> SmallNetworks | LegacySmallNetworks:
        """Return the builder of `lite`'s shortlist and value reader, for the checkpoint's version of features."""
        if self._checkpoint.features and self._checkpoint.has_legacy_lite:
            from dualvcr.models.legacy.lite.small_networks import LegacySmallNetworks

            return LegacySmallNetworks(self.loader, self._checkpoint.features)
        from dualvcr.models.lite.small_networks import SmallNetworks

        return SmallNetworks(self.loader)

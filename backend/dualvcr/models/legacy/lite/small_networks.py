"""The shortlist and the value reader of one model, which share their features."""

from __future__ import annotations

from dualvcr.models.backbones.loader import NetworkLoader
from dualvcr.models.legacy.lite.features.extractor import FeatureExtractor
from dualvcr.models.legacy.lite.shortlist import LearnedShortlist
from dualvcr.models.legacy.lite.value_reader import LearnedValueReader


class FrozenSmallNetworks:
    def __init__(self, loader: NetworkLoader) -> None:
        self._loader = loader
        self.extractor = FeatureExtractor(loader.sentence_encoder, loader.checkpoint.features)

    def shortlist(self) -> LearnedShortlist:
        return LearnedShortlist.load(self._loader, self.extractor)

    def reader(self) -> LearnedValueReader:
        return LearnedValueReader.load(self._loader, self.extractor)

"""The shortlist and the value reader of one model, which share their features."""

from __future__ import annotations

from dualvcr.frozen_lite.features.extractor import FeatureExtractor
from dualvcr.frozen_lite.shortlist import LearnedShortlist
from dualvcr.frozen_lite.value_reader import LearnedValueReader
from dualvcr.models.backbones.loader import NetworkLoader


class FrozenSmallNetworks:
    def __init__(self, loader: NetworkLoader) -> None:
        self._loader = loader
        self.extractor = FeatureExtractor(loader.sentence_encoder, loader.checkpoint.features)

    def shortlist(self) -> LearnedShortlist:
        return LearnedShortlist.load(self._loader, self.extractor)

    def reader(self) -> LearnedValueReader:
        return LearnedValueReader.load(self._loader, self.extractor)

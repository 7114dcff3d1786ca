"""The shortlist and the value reader of one model, which share their features."""

from __future__ import annotations

from dualvcr.models.backbones.loader import NetworkLoader
from dualvcr.models.checkpoint import FeatureNames
from dualvcr.models.legacy.lite.features.extractor import FeatureExtractor
from dualvcr.models.legacy.lite.shortlist import LearnedShortlist
from dualvcr.models.legacy.lite.value_reader import LearnedValueReader


class LegacySmallNetworks:
    """Builds the shortlist and the value reader of a checkpoint of release 0.1."""

    def __init__(self, loader: NetworkLoader, features: FeatureNames) -> None:
        self._loader = loader
        self.extractor = FeatureExtractor(loader.sentence_encoder, features)

    def shortlist(self) -> LearnedShortlist:
        """Load the learned shortlist."""
        return LearnedShortlist.load(self._loader, self.extractor)

    def reader(self) -> LearnedValueReader:
        """Load the value reader."""
        return LearnedValueReader.load(self._loader, self.extractor)

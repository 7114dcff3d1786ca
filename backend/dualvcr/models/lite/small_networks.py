"""The shortlist and the value reader of one model, which share their features."""

from __future__ import annotations

from dualvcr.models.backbones.loader import NetworkLoader
from dualvcr.models.lite.features.extractor import FeatureExtractor
from dualvcr.models.lite.shortlist import LearnedShortlist, ShortlistNetwork
from dualvcr.models.lite.value_reader import LearnedValueReader, ValueReaderNetwork


class SmallNetworks:
    """Builds `lite`'s shortlist and value reader on one feature extractor."""

    def __init__(self, loader: NetworkLoader) -> None:
        self._loader = loader
        self.extractor = FeatureExtractor(loader.sentence_encoder, loader.static_encoder, loader.checkpoint.features)

    def shortlist(self) -> LearnedShortlist:
        """Build the learned shortlist, with the checkpoint's weights if it has any."""
        network = ShortlistNetwork(self.extractor.names, self.extractor.encoder.width)
        return LearnedShortlist(self._loader.small_network(network, "shortlist"), self.extractor)

    def reader(self) -> LearnedValueReader:
        """Build the value reader, with the checkpoint's weights if it has any."""
        network = ValueReaderNetwork(self.extractor.names, self.extractor.encoder.width)
        return LearnedValueReader(self._loader.small_network(network, "predictor"), self.extractor)

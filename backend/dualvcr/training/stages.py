"""Which stages a run trains, in what order, and with which objectives."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial

import torch
from torch import Tensor

from dualvcr.models.alltogether.local import LocalChat
from dualvcr.models.assembly import StageBuilder
from dualvcr.models.checkpoint import Checkpoint, FeatureNames
from dualvcr.models.dual_vcr.listwise import ListwiseRanker
from dualvcr.models.dual_vcr.predictor import MultipleChoicePredictor
from dualvcr.models.dual_vcr.ranker import DualVcrRanker
from dualvcr.models.lite.features.tensors import StepFeatures
from dualvcr.models.lite.small_networks import SmallNetworks
from dualvcr.models.page.elements import Element
from dualvcr.models.page.parsed_sample import ParsedSample
from dualvcr.models.provenance import hash_of_weights
from dualvcr.models.settings import (
    ChatPredictorSettings,
    ChoiceSettings,
    ChunksSettings,
    LearnedShortlistSettings,
    NeuralRankerSettings,
    ReaderSettings,
    Schedule,
    ShortlistSettings,
)
from dualvcr.models.stages import Scores
from dualvcr.training import lite_objectives
from dualvcr.training.examples import EXAMPLE_FORMAT, Precomputation, TrainingExample
from dualvcr.training.fingerprints import key_of
from dualvcr.training.instruction_tuning import InstructionTuning
from dualvcr.training.objectives import (
    ListwiseRanking,
    MultipleChoiceAnswering,
    OnePassRanking,
    PointwiseRanking,
)
from dualvcr.training.trainer import TrainableStage
from dualvcr_replay.errors import UserError
from dualvcr_replay.sample.model import Label

_HARD_NEGATIVES = 50


class TrainableStages:
    """The networks of one run. They are trained in order, so each stage meets the mistakes of those before it."""

    def __init__(self, start: Checkpoint, device: str, seed: int) -> None:
        self.stages: list[TrainableStage] = []
        self.precomputations: dict[str, Precomputation] = {}
        self.feature_names: FeatureNames | None = start.features
        self._start, self._settings, self._seed = start, start.settings, seed
        self._builder = StageBuilder(start, device, seed, for_training=True)
        self._shortlist: Callable[[StepFeatures], Tensor] | None = None
        self._ranker: DualVcrRanker | None = None
        """Only one that ranks the whole page."""
        if self._needs_ranking():
            self._add_shortlist()
            self._add_ranker()
        self._add_predictor()

    @property
    def revisions(self) -> dict[str, str]:
        """Return the Hub commits of the backbones."""
        return self._builder.loader.revisions

    @property
    def precomputation_key(self) -> str:
        """Return a hash of all that decides what is computed of an example beforehand."""
        settings, features = self._settings, self.feature_names and self.feature_names.model_dump()
        pictures = self.precomputations.keys() - {"features"} and settings.model_dump()
        return key_of(
            EXAMPLE_FORMAT,
            sorted(self.precomputations),
            features,
            settings.isolated,
            settings.embedder,
            self.revisions.get(settings.embedder),
            hash_of_weights(replace(self._start, weights={})),
            pictures or None,
        )

    @cached_property
    def _small_networks(self) -> SmallNetworks:
        return SmallNetworks(self._builder.loader)

    def _needs_ranking(self) -> bool:
        """Return whether the ranking stages are needed.

        They are not if only a chat model is trained, as that learns from chunks that no ranker chooses.
        """
        settings = self._settings
        schedules: list[Schedule | None] = [
            getattr(section, "training", None) for section in (settings.shortlist, settings.ranker)
        ]
        return not isinstance(settings.predictor, ChatPredictorSettings) or any(
            schedule and schedule.epochs for schedule in schedules
        )

    def _add_shortlist(self) -> None:
        settings = self._settings.shortlist
        if isinstance(settings, LearnedShortlistSettings):
            network, objective = self._small_networks.shortlist().network, lite_objectives.PageRanking()
            self._shortlist = network.logits
            self._precompute_features()
            self.stages.append(
                TrainableStage(
                    "shortlist", network, objective, settings.training, self._hardest_negatives, predicts_step_type=True
                )
            )

    def _add_ranker(self) -> None:
        settings = self._settings.ranker
        if not isinstance(settings, NeuralRankerSettings):
            return
        if not settings.training.epochs and "ranker" not in self._start.weights:
            return
        ranker = (ListwiseRanker if settings.listwise else DualVcrRanker).load(self._builder.loader, settings)
        if ranker.screenshot_encoder:
            self.precomputations["ranker"] = partial(_image_features, "ranker", ranker.image_features)
        add = partial(
            TrainableStage,
            "ranker",
            ranker.network,
            schedule=settings.training,
            find_hard_negatives=self._negatives_for_ranker,
            shortlist_logits=self._shortlist_logits if self._shortlist else None,
        )
        if isinstance(ranker, ListwiseRanker):
            self.stages.append(add(OnePassRanking(ranker.inputs, self._settings.confidence), predicts_step_type=True))
        elif isinstance(self._settings.shortlist, ShortlistSettings):
            self.stages.append(add(ListwiseRanking(ranker.inputs, self._settings.confidence)))
        else:
            self._ranker = ranker
            self.stages.append(add(PointwiseRanking(ranker.inputs)))

    def _add_predictor(self) -> None:
        settings, loader = self._settings.predictor, self._builder.loader
        if not isinstance(settings, ChoiceSettings | ReaderSettings | ChunksSettings) or not settings.training.epochs:
            return
        add = partial(
            TrainableStage, "predictor", schedule=settings.training, find_hard_negatives=self._hardest_negatives
        )
        match settings:
            case ChoiceSettings():
                predictor = MultipleChoicePredictor.load(loader, settings, self._seed)
                self.precomputations["predictor"] = partial(_image_features, "predictor", predictor.image_features)
                self.stages.append(add(predictor.network, MultipleChoiceAnswering(predictor.inputs)))
            case ReaderSettings():
                reader = self._small_networks.reader()
                self._precompute_features()
                self.stages.append(add(reader.network, lite_objectives.ValueReading()))
            case ChunksSettings():
                if not self._settings.chat.local:
                    raise UserError("only a local chat model can be fine-tuned; add --set chat.local=NAME")
                self.stages.append(add(LocalChat.load(loader), InstructionTuning(self._settings.chat, settings)))

    def _precompute_features(self) -> None:
        extractor = self._small_networks.extractor
        self.precomputations["features"] = lite_objectives.FeaturePrecomputation(extractor)
        self.feature_names = extractor.names

    @torch.no_grad()
    def _shortlist_logits(self, example: TrainingExample) -> list[float]:
        return self._shortlist(lite_objectives.features_of(example)).tolist() if self._shortlist else []

    def _first_ranking(self, example: TrainingExample) -> Scores:
        """Return the logits of the learned shortlist as it stands, or else of the lexical ranker."""
        return example.with_logits(self._shortlist_logits(example)) if self._shortlist else example.first_ranking()

    def _negatives_for_ranker(self, example: TrainingExample, epoch: int) -> list[Element]:
        """Return the ranker's hard negatives. Behind a shortlist it meets only that one's best."""
        shortlist = self._settings.shortlist
        if isinstance(shortlist, ShortlistSettings):
            return _negatives_by(self._first_ranking(example), example)[: shortlist.size]
        if epoch == 0:  # With a new head, it has no opinion of its own yet.
            return _negatives_by(self._first_ranking(example), example)[:_HARD_NEGATIVES]
        return self._hardest_negatives(example, epoch)

    def _hardest_negatives(self, example: TrainingExample, epoch: int) -> list[Element]:
        """Return the wrong elements that the model ranks highest, as it stands."""
        ranker, parsed = self._ranker, example.parsed
        if ranker is None:
            scores = self._first_ranking(example)
        else:
            logits = ranker.logits(ranker.inputs.sequences(parsed, example.precomputed.get("ranker"), parsed.elements))
            scores = dict(zip(parsed.elements, logits, strict=True))
        return _negatives_by(scores, example)[:_HARD_NEGATIVES]


def _image_features(
    name: str, encode: Callable[[ParsedSample], Tensor | None], parsed: ParsedSample, _label: Label
) -> dict[str, Tensor]:
    features = encode(parsed)
    return {} if features is None else {name: features.half()}


def _negatives_by(scores: Scores, example: TrainingExample) -> list[Element]:
    return sorted(example.negatives, key=lambda element: -scores[element])

"""The published procedure, written plainly: float32, every candidate in padded batches, one `generate` at a time."""

from __future__ import annotations

from dataclasses import dataclass

import torch

from benchmarks.clock import timed
from dualvcr.models.dual_vcr.predictor import MultipleChoicePredictor
from dualvcr.models.dual_vcr.ranker import DualVcrRanker
from dualvcr.models.mindact.tournament import Tournament, tournament_rng
from dualvcr.models.page.parsed_sample import ParsedSample
from dualvcr_replay.episode.operations import CLICK
from dualvcr_replay.sample.model import Action, Prediction, Sample

BATCH_SIZE = 32
TOP_K = 50


@dataclass(frozen=True)
class Baseline:
    """It has the product's backbones and inputs. The published code would build those inputs far more slowly."""

    ranker: DualVcrRanker
    predictor: MultipleChoicePredictor | None

    @torch.inference_mode()
    def predict(self, sample: Sample) -> Prediction:
        timings: dict[str, float] = {}
        with timed(timings, "ranker"):
            parsed, ranker = ParsedSample(sample), self.ranker
            sequences = ranker.inputs.sequences(parsed, ranker.image_features(parsed), parsed.elements)
            batches = (sequences[start : start + BATCH_SIZE] for start in range(0, len(sequences), BATCH_SIZE))
            logits = torch.cat([ranker.network(batch) for batch in batches])
            ranking = tuple(parsed.elements[place].id for place in logits.argsort(descending=True).tolist())
        with timed(timings, "predictor"):
            action = _winner(self.predictor, parsed, ranking[:TOP_K]) if self.predictor else Action(ranking[0], CLICK)
        return Prediction(ranking, action, timings_ms=timings)


def _winner(predictor: MultipleChoicePredictor, parsed: ParsedSample, best: tuple[str, ...]) -> Action | None:
    tournament = Tournament(best, tournament_rng(0, parsed.sample))
    while groups := tournament.next_round():
        for group in groups:
            choice, sequence = predictor.inputs.question(parsed, None, group)
            if answer := choice.parse(predictor.network.answer([sequence])[0]):
                tournament.record([answer.action(parsed)])
    return tournament.winner

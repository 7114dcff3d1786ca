"""The published procedure, written plainly: float32, every candidate in padded batches, one `generate` at a time."""

from __future__ import annotations

import torch

from benchmarks.bench import timed
from dualvcr.models.checkpoint import Blueprint
from dualvcr.models.chooser import Chooser
from dualvcr.models.mindact.tournament import Tournament, shuffler
from dualvcr.models.predictor import chosen_action
from dualvcr.models.scene import Scene
from dualvcr.models.stages import NeuralStages
from dualvcr.models.weights import merge_adapters
from dualvcr_replay.sample.model import Action, Prediction, Sample

BATCH_SIZE = 32
TOP_K = 50


class Baseline:
    """It has the product's weights and inputs. The published code would build those inputs far more slowly."""

    def __init__(self, blueprint: Blueprint, device: str) -> None:
        stages = NeuralStages(blueprint.changed({"precision": "float32"}), device, 0, training=True)
        self._ranker = stages.ranker()
        merge_adapters(self._ranker.network)
        self._chooser = stages.chooser() if blueprint.settings.predictor.kind == "choice" else None

    @torch.inference_mode()
    def predict(self, sample: Sample) -> Prediction:
        timings: dict[str, float] = {}
        with timed(timings, "ranker"):
            scene, ranker = Scene(sample), self._ranker
            rows = ranker.rows(scene, ranker.look(scene), scene.elements)
            batches = (rows[start : start + BATCH_SIZE] for start in range(0, len(rows), BATCH_SIZE))
            logits = torch.cat([ranker.network(batch) for batch in batches])
            ranking = tuple(scene.elements[place].id for place in logits.argsort(descending=True).tolist())
        with timed(timings, "predictor"):
            action = _winner(self._chooser, scene, ranking[:TOP_K]) if self._chooser else Action(ranking[0], "CLICK")
        return Prediction(ranking, action, timings_ms=timings)


def _winner(chooser: Chooser, scene: Scene, best: tuple[str, ...]) -> Action | None:
    tournament = Tournament(best, shuffler(0, scene.sample))
    while groups := tournament.next_round():
        for choice, row in (chooser.question(scene, None, group) for group in groups):
            tournament.record([chosen_action(scene, choice.parse(chooser.network.answer([row])[0]))])
    return tournament.winner

"""Training and scoring the variants of the paper's tables. Finished work is kept under a hash of its inputs."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from rich.progress import Progress

from dualvcr.models.assembly import assemble
from dualvcr.models.checkpoint import Checkpoint
from dualvcr.models.presets import PAPER, parse_changes
from dualvcr.models.setting_changes import Changes
from dualvcr.models.settings import SkippedStage, Stage
from dualvcr.training.fingerprints import data_fingerprint, key_of, model_fingerprint
from dualvcr.training.paper_tables import Line
from dualvcr.training.run import TrainingPlan, trained_once
from dualvcr_replay.atomic import write_atomically
from dualvcr_replay.episode.episode import Episode
from dualvcr_replay.scoring.runner import replay

Episodes = Callable[[], Iterable[Episode]]

_WITHOUT_THE_OTHER_STAGE: dict[Stage, Changes] = {
    "ranker": {"predictor.kind": "rules"},
    "predictor": {"ranker.kind": "lexical"},
}


@dataclass
class Reproduction:
    """Gives our figures for the lines of the paper's tables. A ranker and a predictor are trained apart."""

    training: Episodes
    tests: Mapping[str, Episodes]
    changes: Changes
    out: Path
    device: str | None
    seed: int
    say: Callable[[str], None]
    # Hashing the data takes a pass over it, so what this run has looked up is not looked up again.
    _checkpoints: dict[tuple[Stage, str], Checkpoint] = field(default_factory=dict, init=False)
    _test_fingerprints: dict[str, str] = field(default_factory=dict, init=False)

    def figures(self, line: Line, metrics: Iterable[str], bar: Progress) -> list[float]:
        """The line's metrics in percent. Recall is over steps and the rest over tasks, as in the Mind2Web paper."""
        report = self._report(line, self._model(line, bar))
        figures = report["macro"] | {f"recall@{cutoff}": recall for cutoff, recall in report["recall"].items()}
        return [100 * figures[name] for name in metrics]

    def _model(self, line: Line, bar: Progress) -> Checkpoint:
        ranker = self._trained("ranker", line.ranker, bar)
        if not line.predictor:
            return ranker
        predictor = self._trained("predictor", line.predictor, bar)
        both = Checkpoint(
            settings=ranker.settings.model_copy(update={"predictor": predictor.settings.predictor}),
            weights={**ranker.weights, **predictor.weights},
            revisions={**ranker.revisions, **predictor.revisions},
            features=ranker.features,
        )
        return both.changed({"predictor.exact": True})

    def _trained(self, stage: Stage, variant: str, bar: Progress) -> Checkpoint:
        if (stage, variant) not in self._checkpoints:
            start = Checkpoint(PAPER).changed(self.changes)
            start = start.changed({**parse_changes(variant.split()), **_WITHOUT_THE_OTHER_STAGE[stage]})
            folder = self.out / _file_name(stage, variant)
            plan = TrainingPlan(start, self.training, folder, self.device, self.seed, validation=0)
            has_nothing_to_train = isinstance(start.settings.ranker, SkippedStage)
            self._checkpoints[stage, variant] = start if has_nothing_to_train else trained_once(plan, bar, self.say)
        return self._checkpoints[stage, variant]

    def _report(self, line: Line, model: Checkpoint) -> Any:
        episodes = self.tests[line.split]
        if line.split not in self._test_fingerprints:
            self._test_fingerprints[line.split] = data_fingerprint(episodes())
        key = key_of(model_fingerprint(model), self._test_fingerprints[line.split], self.seed)
        name = _file_name(line.ranker, line.predictor or "alone", line.split, str(line.top_k))
        path = self.out / "scores" / f"{name}-{key}.json"
        if not path.exists():
            self.say(f"Scoring {name}")
            report = replay(assemble(model, self.device, line.top_k, self.seed), episodes(), top_k=line.top_k)
            path.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(path, json.dumps(report, indent=2))
        return json.loads(path.read_bytes())


def _file_name(*parts: str) -> str:
    return " ".join(parts).replace(" ", "_")

"""Training and scoring the variants of the paper's tables. Each is trained once, and finished work is kept."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rich.progress import Progress

from dualvcr.models import checkpoint
from dualvcr.models.assembly import assemble
from dualvcr.models.catalogue import PAPER, parse_changes
from dualvcr.models.checkpoint import Blueprint
from dualvcr.training.paper_tables import Line
from dualvcr.training.run import Plan, train
from dualvcr_replay.errors import UserError
from dualvcr_replay.mind2web.schema import Task
from dualvcr_replay.scoring.runner import replay

Tasks = Callable[[], Iterable[Task]]


@dataclass(frozen=True)
class Grid:
    train_tasks: Tasks
    test_tasks: Mapping[str, Tasks]
    changes: Mapping[str, object]
    out: Path
    device: str | None
    seed: int
    bar: Progress
    say: Callable[[str], None]

    def figures(self, line: Line, metrics: Iterable[str]) -> list[float]:
        """In percent. Recall is over steps and the rest over tasks, as in the Mind2Web paper."""
        report = self._report(line)
        return [
            100 * (report["recall"][name[7:]] if name.startswith("recall@") else report["macro"][name])
            for name in metrics
        ]

    def _report(self, line: Line) -> Any:
        ranker = self._trained("ranker", line.ranker, {"predictor.kind": "rules"})
        model = ranker
        if line.predictor:
            predictor = self._trained("predictor", line.predictor, {"ranker.kind": "lexical"})
            settings = ranker.settings.model_copy(update={"predictor": predictor.settings.predictor})
            model = Blueprint(settings, {**ranker.weights, **predictor.weights}).changed({"predictor.exact": True})
        path = (
            self.out
            / "scores"
            / _file_name(f"{line.ranker} {line.predictor or 'alone'} {line.split} {line.top_k}.json")
        )
        if not path.exists():
            self.say(f"Scoring {path.stem}")
            loaded = assemble(model, self.device, line.top_k, self.seed)
            report = replay(loaded, self.test_tasks[line.split](), top_k=line.top_k)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(json.dumps(report, indent=2))
        return json.loads(path.read_bytes())

    def _trained(self, stage: str, variant: str, without_other: Mapping[str, object]) -> Blueprint:
        start = Blueprint(PAPER.changed({**self.changes, **parse_changes(variant.split()), **without_other}))
        if start.settings.ranker.kind == "none":
            return start
        folder = self.out / _file_name(f"{stage} {variant}")
        if not (folder / checkpoint.CONFIG_FILE).exists():
            self.say(f"Training {folder.name}")
            train(Plan(start, self.train_tasks, folder, self.device, self.seed, validation=0), self.bar, self.say)
        trained = checkpoint.read(folder)
        if trained.settings != start.settings:
            raise UserError(f"{folder} was trained with other settings; choose another --out")
        return trained


def _file_name(words: str) -> str:
    return words.replace(" ", "_")

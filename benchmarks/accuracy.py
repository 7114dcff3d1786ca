"""`python -m benchmarks.accuracy DATA`: `lite` against its floor, its start and its ablations, on unseen sites.

The ablations are trained first, unless the work folder has them.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping

from dualvcr import read_tasks
from dualvcr.cli.output import print_table, say
from dualvcr.models.assembly import assemble
from dualvcr.models.catalogue import LITE
from dualvcr.models.checkpoint import Blueprint, find
from dualvcr.models.pipeline import Pipeline
from dualvcr.models.predictor import RulePredictor
from dualvcr.models.scene import Scene
from dualvcr_replay.mind2web.examples import examples
from dualvcr_replay.mind2web.schema import Task
from dualvcr_replay.sample.model import Action, Label, Sample
from dualvcr_replay.scoring.intervals import Series
from dualvcr_replay.scoring.metrics import operation_f1, score_step
from recipe.rebuild import rebuilt
from recipe.sources import Sources

TOP_K = 50
UNTRAINED = {
    "shortlist.kind": "lexical",
    "shortlist.contenders": 0,
    "shortlist.margin": 0,
    "predictor.kind": "rules",
    "ranker.history": 0,
    "ranker.adapter_rank": 0,
}

Measure = Callable[[Pipeline, Sample, Label], Mapping[str, float]]


def choice_of_element(model: Pipeline, sample: Sample, label: Label) -> dict[str, float]:
    prediction = model.predict(sample)
    score = score_step(prediction, label, TOP_K, 0)
    return {
        "element": score.element_correct,
        "recall@5": score.target_rank is not None and score.target_rank < 5,
        "step": score.success,
        "score": prediction.action.score if prediction.action else 0,
        "sure": prediction.is_sure,
        "right if sure" if prediction.is_sure else "right if not": score.element_correct,
    }


def operation_on_target(model: Pipeline, sample: Sample, label: Label) -> dict[str, float]:
    assert isinstance(model.predictor, RulePredictor)
    scene = Scene(sample, isolated=model.settings.isolated)
    if not (target := next((each for each in scene.elements if each.id in label.targets), None)):
        return {}
    return {"operation F1": operation_f1(Action(target.id, *model.predictor.operation(scene, target)), label)}


def measured(model: Pipeline, tasks: Iterable[Task], measure: Measure) -> dict[str, Series]:
    """Tasks with the same words are resampled as one."""
    figures = defaultdict[str, defaultdict[str, list[float]]](lambda: defaultdict(list))
    for task in tasks:
        for sample, label in examples(task):
            for name, value in measure(model, sample, label).items():
                figures[name][task.instruction].append(value)
    return {name: Series.of(by_task.values()) for name, by_task in figures.items()}


def single_step(tasks: Iterable[Task], wanted: bool) -> Iterator[Task]:
    return (task for task in tasks if ([sample.history for sample, _ in examples(task)] == [()]) == wanted)


def main(sources: Sources) -> None:
    blueprints = {
        "lite": find("lite"),
        "lexical": find("lexical"),
        "untrained": Blueprint(LITE.changed(UNTRAINED)),
        **{name: find(str(rebuilt(name, sources))) for name in ("no-neighbours", "no-vision")},
    }
    models = {name: assemble(blueprint, None, TOP_K, 0) for name, blueprint in blueprints.items()}
    sets: dict[str, tuple[Iterable[Task], Measure]] = {
        "AutoWebBench": (read_tasks([sources.data / "autowebbench-dev.json"]), choice_of_element),
        "Saved pages, one step": (single_step(sources.pages("test"), True), choice_of_element),
        "Saved pages, longer tasks": (single_step(sources.pages("test"), False), choice_of_element),
        "Mind2Web, given the element": (sources.mind2web("test"), operation_on_target),
    }
    for title, (stream, measure) in sets.items():
        tasks = [Task(task.id, task.instruction, task.details, list(task.steps)) for task in stream]
        results = {name: measured(model, tasks, measure) for name, model in models.items()}
        figures = list(results["lite"])
        first = figures[0]
        say(f"{title}: {results['lite'][first].counts.sum():.0f} steps")
        rows = (
            [
                name,
                *(result[figure].estimate().words() if figure in result else "" for figure in figures),
                (result[first] - results["lite"][first]).estimate().words("+"),
            ]
            for name, result in results.items()
        )
        print_table(["model", *figures, f"{first} less lite's"], rows)


if __name__ == "__main__":
    main(Sources.from_command_line(__doc__))

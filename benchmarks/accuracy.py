"""`python -m benchmarks.accuracy DATA`: `lite` against its floor, its start and its ablations, on unseen sites.

With `--ablations`, those are trained first, unless the work folder has them.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping

from dualvcr.cli.output import print_table, say
from dualvcr.models.assembly import assemble
from dualvcr.models.checkpoint import Checkpoint
from dualvcr.models.loading import find_checkpoint
from dualvcr.models.page.parsed_sample import ParsedSample
from dualvcr.models.pipeline import Pipeline
from dualvcr.models.presets import LITE
from dualvcr.models.suggestions import BestRankedPredictor
from dualvcr_replay.episode.cases import examples
from dualvcr_replay.episode.episode import Episode
from dualvcr_replay.formats.files import read_episodes
from dualvcr_replay.sample.model import Label, Sample
from dualvcr_replay.scoring.intervals import Series
from dualvcr_replay.scoring.metrics import operation_f1, score_step
from recipe.rebuild import rebuilt
from recipe.sources import Sources

TOP_K = 50
ABLATIONS = ("no-neighbours", "no-vision")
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
    assert isinstance(model.predictor, BestRankedPredictor)
    parsed = ParsedSample(sample, isolated=model.settings.isolated)
    if not (target := next((each for each in parsed.elements if each.id in label.targets), None)):
        return {}
    return {"operation F1": operation_f1(model.predictor.action_on(parsed, target), label)}


def measured(model: Pipeline, tasks: Iterable[Episode], measure: Measure) -> dict[str, Series]:
    """Tasks with the same words are resampled as one."""
    figures = defaultdict[str, defaultdict[str, list[float]]](lambda: defaultdict(list))
    for task in tasks:
        for sample, label in examples(task):
            for name, value in measure(model, sample, label).items():
                figures[name][task.task].append(value)
    return {name: Series.of(by_task.values()) for name, by_task in figures.items()}


def single_step(tasks: Iterable[Episode], wanted: bool) -> Iterator[Episode]:
    return (task for task in tasks if ([sample.history for sample, _ in examples(task)] == [()]) == wanted)


def main(sources: Sources, *, with_ablations: bool) -> None:
    checkpoints = {
        "lite": find_checkpoint("lite"),
        "lexical": find_checkpoint("lexical"),
        "untrained": Checkpoint(LITE).changed(UNTRAINED),
        **{name: rebuilt(name, sources) for name in (ABLATIONS if with_ablations else ())},
    }
    models = {name: assemble(checkpoint, None, TOP_K, 0) for name, checkpoint in checkpoints.items()}
    sets: dict[str, tuple[Iterable[Episode], Measure]] = {
        "AutoWebBench": (read_episodes([sources.data / "autowebbench-dev.json"]), choice_of_element),
        "Saved pages, one step": (single_step(sources.pages("test"), True), choice_of_element),
        "Saved pages, longer tasks": (single_step(sources.pages("test"), False), choice_of_element),
        "Mind2Web, given the element": (sources.mind2web("test"), operation_on_target),
    }
    for title, (stream, measure) in sets.items():
        tasks = [Episode(task.id, task.task, task.details, list(task.steps)) for task in stream]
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
    parser = Sources.parser(__doc__)
    parser.add_argument("--ablations", action="store_true", help="they take hours to train")
    arguments = parser.parse_args()
    main(Sources(arguments.data, arguments.work), with_ablations=arguments.ablations)

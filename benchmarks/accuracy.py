"""`python -m benchmarks.accuracy DATA`: `lite` beside its floor, with memory, and with a part taken out or put in.

No site here was trained on. With `--variants`, those are trained first, unless the work folder has them. The real
apps are installed and recorded first too.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from random import Random

from benchmarks import pace
from benchmarks.one_demonstration import WORK_FOLDER, recordings, with_first_of_each
from benchmarks.scores import TOP_K, Answer, RanksOnce, answers, f1_of_ending, one_run_each, remembering, series
from benchmarks.workflows.apps import GROUPS
from benchmarks.workflows.recording import demonstrations
from dualvcr import load_model
from dualvcr.cli.output import print_table, say
from dualvcr.models.assembly import assemble
from dualvcr.models.page.parsed_sample import ParsedSample
from dualvcr.models.pipeline import Pipeline
from dualvcr.models.suggestions import BestRankedPredictor
from dualvcr_replay.episode.cases import cases, examples
from dualvcr_replay.episode.episode import Episode
from dualvcr_replay.episode.operations import as_in_mind2web
from dualvcr_replay.formats.files import read_episodes
from dualvcr_replay.sample.model import Model
from dualvcr_replay.scoring.intervals import Series
from dualvcr_replay.scoring.metrics import operation_f1
from recipe.sources import Sources
from recipe.variants import VARIANTS, varied

GO_BROWSE = "Go-Browse"
HARD_NEGATIVES = "Mind2Web's labels among hard negatives"
SKETCHED_APPS = "Sketched apps"
SET_ASIDE_APPS = "Apps that are set aside"
ONE_STEP = "Saved pages, one step"
GO_BROWSE_TASKS = 300


def single_step(tasks: Iterable[Episode], wanted: bool) -> Iterator[Episode]:
    return (task for task in tasks if ([sample.history for sample, _ in examples(task)] == [()]) == wanted)


def with_memory(model: Model, tasks: Sequence[Episode]) -> list[Answer]:
    """The tasks are dealt into two halves by their words, and each half is scored with the other as its memory."""
    halves = [[task for task in tasks if Random(f"half {task.task}").getrandbits(1) == half] for half in (0, 1)]
    given = [
        answer for scored, shown in (halves, halves[::-1]) for answer in answers(remembering(model, shown), scored)
    ]
    order = list(dict.fromkeys(task.task for task in tasks))
    return sorted(given, key=lambda answer: order.index(answer.task))


def operations_on_targets(model: Pipeline, tasks: Iterable[Episode]) -> Series:
    """Operation F1, for a model that is told the element."""
    assert isinstance(model.predictor, BestRankedPredictor)
    scores: dict[str, list[float]] = {}
    for case in chain.from_iterable(map(cases, tasks)):
        parsed = ParsedSample(case.sample)
        if target := next((element for element in parsed.elements if element.id in case.label.targets), None):
            action = model.predictor.action_on(parsed, target)
            f1 = operation_f1(replace(action, op=as_in_mind2web(action.op)), case.label)
            scores.setdefault(case.sample.task, []).append(f1)
    return Series.of(scores.values())


def report(title: str, results: Mapping[str, list[Answer]]) -> None:
    say(f"{title}: {len(results['lite'])} steps")
    rows = []
    for name, given in results.items():
        sure = [answer for answer in given if answer.prediction.is_sure]
        figures = (
            series(given),
            series(given, lambda answer: answer.record.is_within(5) or not answer.record.has_element),
            series(given, lambda answer: answer.record.success),
            series(given, lambda answer: max((action.score for action in answer.prediction.suggestions), default=0)),
            series(given, lambda answer: answer.prediction.is_sure),
        )
        lead = (series(given) - series(results["lite"])).estimate().words("+")
        rows.append(
            [
                name,
                *(figure.estimate().words() for figure in figures),
                series(sure).estimate().words() if sure else "",
                lead,
            ]
        )
    print_table(
        ["model", "element", "recall@5", "step", "best score", "sure", "right if sure", "element less lite's"], rows
    )


def report_endings(name: str, given: Sequence[Answer]) -> None:
    def is_right(answer: Answer) -> bool:
        record = answer.record
        return record.element_correct if record.has_element else record.op == record.true_op

    sure = [answer for answer in given if answer.prediction.is_sure]
    say(
        f"{name}, {len(given)} steps with every operation. F1 of DONE: {f1_of_ending(given).estimate().words()}. "
        f"Sure: {series(given, lambda answer: answer.prediction.is_sure).estimate().words()}. "
        f"Right if sure: {series(sure, is_right).estimate().words() if sure else 'never sure'}."
    )


def report_nothing_fits(title: str, given: Sequence[Answer]) -> None:
    nothing, sure = (
        series(given, lambda answer: answer.prediction.nothing_fits).estimate().words(),
        series(given, lambda answer: answer.prediction.is_sure).estimate().words(),
    )
    say(f"{title}, {len(given)} steps. Nothing fits: {nothing}. Sure: {sure}.")


def on_wrong_pages(tasks: Sequence[Episode]) -> list[Episode]:
    """Give each page the task of the episode half the list away, which is of another site."""
    return [replace(task, task=tasks[place - len(tasks) // 2].task) for place, task in enumerate(tasks)]


def report_real_apps(models: Mapping[str, Model]) -> None:
    """Score five recordings of each kind of task, alone and with a sixth in memory."""
    kinds = {task: shown for app in pace.APPS for task, shown in recordings(app, WORK_FOLDER).items()}
    tasks = [episode for shown in kinds.values() for episode in shown[1:]]
    models = {**models, "lite with memory": with_first_of_each(models["lite"], kinds)}
    report("Django's admin and Swagger UI", {name: answers(model, tasks) for name, model in models.items()})


def main(sources: Sources, others: Sequence[str], *, with_variants: bool) -> None:
    models = {name: RanksOnce.of(load_model(name)) for name in ("lexical", "lite", *others)}
    for name in VARIANTS if with_variants else ():
        models[name] = RanksOnce.of(assemble(varied(models["lite"].checkpoint, name, sources), None, TOP_K, 0))
    learned = {name: models[name] for name in ("lite", *others)}
    sets = {
        "AutoWebBench": read_episodes([sources.data / "autowebbench-dev.json"]),
        HARD_NEGATIVES: sources.hard("test"),
        GO_BROWSE: one_run_each(sources.go_browse("test"), GO_BROWSE_TASKS),
        ONE_STEP: single_step(sources.pages("test"), True),
        "Saved pages, longer tasks": single_step(sources.pages("test"), False),
        SKETCHED_APPS: sources.sketches("test", "apps"),
        SET_ASIDE_APPS: chain.from_iterable(map(demonstrations, GROUPS["set-aside"])),
    }
    for title, stream in sets.items():
        tasks = [replace(task, steps=list(task.steps)) for task in stream]
        results = {name: answers(model, tasks) for name, model in models.items()}
        # Each step of that set is an episode of its own, so memory would have no demonstration to follow.
        report(
            title,
            results | ({} if title == HARD_NEGATIVES else {"lite with memory": with_memory(models["lite"], tasks)}),
        )
        for name, model in learned.items():
            report_nothing_fits(f"{name} on the right page", results[name])
            if title in (GO_BROWSE, SET_ASIDE_APPS):
                report_endings(name, answers(model, tasks, "all"))
            if title == ONE_STEP:
                report_nothing_fits(f"{name} with another site's task", answers(model, on_wrong_pages(tasks)))
            if title == SKETCHED_APPS:
                misfits = [answer for answer in answers(model, tasks, "all") if answer.record.true_op == "BACK"]
                report_nothing_fits(f"{name} where the command or row is absent or forbidden", misfits)
        for model in models.values():
            model.pages.clear()
    report_real_apps(models)
    for title, labelled in (("Mind2Web", list(sources.mind2web("test"))), ("Forms", list(sources.forms("test")))):
        for name in ("lexical", *learned):
            f1 = operations_on_targets(models[name], labelled).estimate()
            say(f"{title}, given the element: operation F1 of {name}: {f1.words()}")


if __name__ == "__main__":
    parser = Sources.parser(__doc__)
    parser.add_argument("--model", action="append", default=[], help="a checkpoint to set beside lite; repeatable")
    parser.add_argument("--variants", action="store_true", help="each takes about ten minutes to train")
    arguments = parser.parse_args()
    main(Sources(arguments.data, arguments.work), arguments.model, with_variants=arguments.variants)

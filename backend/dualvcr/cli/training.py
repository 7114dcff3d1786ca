"""Commands that train models."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from dualvcr.cli import options
from dualvcr.cli.options import Changes, Db, Device, Screenshots, Seed, open_store, selection_of
from dualvcr.models.loading import DEFAULT_MODEL
from dualvcr_replay.errors import UserError

if TYPE_CHECKING:
    from dualvcr.training.paper_tables import Line
    from dualvcr_replay.episode.episode import Episode
    from dualvcr_replay.scoring.intervals import Series
    from dualvcr_replay.scoring.records import StepRecord

Out = Annotated[Path, Option(metavar="DIR", help="Where the results go. The same command resumes an unfinished run.")]


def train(
    out: Out,
    files: options.Files = None,
    db: Db = None,
    preset: Annotated[
        str, Option(metavar="NAME", help="lite, paper, mindact, alltogether, or a checkpoint to go on from.")
    ] = DEFAULT_MODEL,
    changes: Changes = None,
    validation: Annotated[
        float | None, Option(min=0, max=0.9, help="The share of tasks held out. [default: 0.05 of 200 or more, else 0]")
    ] = None,
    approved: options.Approved = False,
    blind: options.BlindOnly = False,
    websites: options.Websites = None,
    annotators: options.Annotators = None,
    unfinished: options.Unfinished = False,
    screenshots: Screenshots = None,
    seed: Seed = 0,
    device: Device = None,
) -> None:
    """Fit a ranker and a predictor on files, stored sessions, or both."""
    from dualvcr.cli.output import print_report, progress_bar, say, say_left_out
    from dualvcr.cli.source import Source
    from dualvcr.models.loading import find_checkpoint
    from dualvcr.models.presets import parse_changes
    from dualvcr_replay.formats.files import read_episodes
    from dualvcr_replay.formats.sources import locate

    start = find_checkpoint(preset).changed(parse_changes(changes))
    locate(files or ())
    selection = selection_of(approved, blind, websites, annotators, unfinished)
    if files and not db and (approved or blind or websites or annotators):
        raise UserError("the filters choose among stored sessions; add --db, or drop the filters")
    with ExitStack() as stack:
        store = stack.enter_context(open_store(db, create=False)) if db or not files else None
        stored = Source.of_store(store, selection) if store else None
        say_left_out(stored.left_out if stored else {})

        from dualvcr.training import run

        def episodes() -> chain[Episode]:
            return chain(read_episodes(files or (), screenshots=screenshots), stored.episodes() if stored else ())

        report = run.train(
            run.TrainingPlan(start, episodes, out, device, seed, validation), stack.enter_context(progress_bar()), say
        )
    if report:
        say("On the held-out tasks:")
        print_report(report)


def reproduce(
    files: Annotated[list[Path], Argument(metavar="TRAIN_FILE...")],
    test: Annotated[
        list[str], Option(metavar="SPLIT=FILE", help="test_task, test_website or test_domain. Repeatable.")
    ],
    out: Out,
    table: Annotated[list[int] | None, Option(metavar="N", help="Repeatable. [default: 2 and 3]")] = None,
    jobs: Annotated[int, Option(min=1, metavar="N", help="Processes that train and score side by side.")] = 1,
    top_k: Annotated[int, Option(min=1, metavar="K", help="Candidates for a predictor, where the paper has 50.")] = 50,
    changes: Changes = None,
    screenshots: Screenshots = None,
    seed: Seed = 0,
    device: Device = None,
) -> None:
    """Train and score the variants of the Dual-VCR paper, and print its tables beside its figures."""
    from dualvcr.cli.output import progress_bar, say
    from dualvcr.models.presets import parse_changes
    from dualvcr.training.paper_tables import TABLES
    from dualvcr_replay.formats.files import read_episodes
    from dualvcr_replay.formats.sources import locate

    if unknown := set(table or ()) - set(TABLES):
        raise UserError(f"there is no table {min(unknown)}; choose from {', '.join(map(str, TABLES))}")
    sources = dict(argument.partition("=")[::2] for argument in test)
    if not all(sources.values()) or not set(sources) <= {line.split for line in TABLES[3].lines}:
        raise UserError("write --test as test_task=FILE, test_website=FILE or test_domain=FILE")
    locate([*files, *sources.values()])
    read = partial(read_episodes, screenshots=screenshots)
    tests = {split: partial(read, [source]) for split, source in sources.items()}

    from dualvcr.training.reproduction import Reproduction

    reproduction = Reproduction(partial(read, files), tests, parse_changes(changes), out, device, seed, say)
    lines = {number: TABLES[number].with_top_k(top_k).lines_on(tests) for number in table or (2, 3)}
    if jobs > 1:
        reproduction.run_in_parallel(list(chain(*lines.values())), jobs)
    for number in lines:
        with progress_bar() as bar:
            records = {line: reproduction.records(line, bar) for line in lines[number]}
        _print_paper_table(number, records)


def _print_paper_table(number: int, records: Mapping[Line, Sequence[StepRecord]]) -> None:
    """Print a table three times: beside the paper's figures, with intervals, and as paired differences."""
    from dualvcr.cli.output import print_table, say
    from dualvcr.training.paper_tables import TABLES, baseline_of, line_series, resamples_sites

    title, metrics, _ = TABLES[number]
    series = {line: line_series(line, line_records) for line, line_records in records.items()}
    figures, intervals, differences = {}, {}, {}
    for line, ours in series.items():
        papers = [f" ({figure:.1f})" for figure in line.figures] or [""] * len(metrics)
        figures[line] = [f"{100 * ours[name].mean:.1f}{paper}" for name, paper in zip(metrics, papers, strict=True)]
        intervals[line] = [_with_interval(ours[name]) for name in metrics]
        if (baseline := baseline_of(line, list(series))) != line:
            differences[line] = [_with_interval(ours[name] - series[baseline][name], "+") for name in metrics]
    units = {
        line.split: "sites" if resamples_sites(line, line_records) else "tasks"
        for line, line_records in records.items()
    }
    resampled = ", ".join(f"the {unit} of {split}" for split, unit in units.items())
    for heading, cells in (
        (f"Table {number}: {title}. In percent, with the paper's figure in brackets.", figures),
        (f"With 95% intervals, which resample {resampled}:", intervals),
        ("Paired differences from the first line with the same split and K:", differences),
    ):
        if cells:
            say(heading)
            rows = ([line.ranker, line.predictor or "", line.split, str(line.top_k), *cells[line]] for line in cells)
            print_table(["ranker", "predictor", "split", "K", *metrics], rows)


def _with_interval(series: Series, sign: str = "") -> str:
    """Format a figure with its interval in square brackets, which set it apart from the paper's figure."""
    return series.estimate().words(sign).replace("(", "[").replace(")", "]")

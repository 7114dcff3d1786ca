"""`python -m benchmarks.memory DATA`: what other people's demonstrations give, what unrelated ones cost, and how long
memory takes with 10,000 stored steps.

Memory holds 100 of Go-Browse's runs for each site. The scored runs are of other tasks.
"""

from __future__ import annotations

import time
from collections.abc import Iterable, Mapping
from itertools import chain
from pathlib import Path
from random import Random

from benchmarks.bench import percentiles
from benchmarks.scores import RanksOnce, answers, one_run_each, remembering, series
from dualvcr import load_model
from dualvcr.cli.output import print_table, say
from dualvcr.models.memory.library import Library
from dualvcr.models.memory.model import ModelWithMemory
from dualvcr.models.memory.sources import GivenDemonstrations, Source, StoredDemonstrations
from dualvcr_db.store import Store
from dualvcr_replay.atomic import atomic_write
from dualvcr_replay.episode.episode import Episode
from recipe import go_browse
from recipe.sources import Sources

SHOWN_RUNS = 100
SCORED_TASKS = 120
STORED_STEPS = 10_000


def shown_and_scored(folder: Path, site: str) -> tuple[list[Episode], list[Episode]]:
    """Runs for memory, and one run for each of some other tasks."""
    runs = list(go_browse.runs(folder, site))
    shown = Random(f"shown {site}").sample(runs, SHOWN_RUNS)
    known = {run.task for run in shown}
    return shown, one_run_each((run for run in runs if run.task not in known), SCORED_TASKS)


def report_gains(name: str, shown: Mapping[str, Source], scored: Mapping[str, list[Episode]]) -> None:
    results = {}
    for site, runs in scored.items():
        model, unrelated = RanksOnce.of(load_model(name)), (source for other, source in shown.items() if other != site)
        models = model, remembering(model, *shown.values()), remembering(model, *unrelated)
        results[site] = [answers(model, runs) for model in models]
    results["all"] = [list(chain.from_iterable(series)) for series in zip(*results.values(), strict=True)]
    rows = []
    for site, (alone, helped, distracted) in ((site, map(series, outcomes)) for site, outcomes in results.items()):
        gains = ((model - alone).estimate().words("+") for model in (helped, distracted))
        rows.append([site, f"{alone.counts.sum():.0f}", alone.estimate().words(), helped.estimate().words(), *gains])
    print_table([name, "steps", "alone", "with memory", "gain", "with other sites' only"], rows)


def report_time(folder: Path, work: Path, scored: Iterable[Episode]) -> None:
    if not (path := work / "memory.db").exists():
        with atomic_write(path) as draft, Store(draft) as store:
            for site in go_browse.SITES:
                store.import_episodes(_up_to(STORED_STEPS // len(go_browse.SITES), go_browse.runs(folder, site)))
    started = time.perf_counter()
    with Store(path) as store:
        model = ModelWithMemory(load_model("lexical"), Library([StoredDemonstrations(store)]))
        loaded = time.perf_counter()
        steps = sum(len(shown.outline.steps) for shown in model.library.index().demonstrations)
        say(f"{steps:,} stored steps. Load: {loaded - started:.2f} s. Index: {time.perf_counter() - loaded:.2f} s.")
        say(
            f"Memory adds {percentiles([answer.prediction.timings_ms['memory'] for answer in answers(model, scored)])}."
        )


def _up_to(steps: int, runs: Iterable[Episode]) -> Iterable[Episode]:
    for run in runs:
        yield run
        if (steps := steps - len(list(run.steps))) <= 0:
            return


def main(sources: Sources) -> None:
    folder, shown, scored = sources.data / "go-browse", {}, {}
    for site in go_browse.SITES:
        runs, scored[site] = shown_and_scored(folder, site)
        shown[site] = GivenDemonstrations(site, runs)
    report_gains("lexical", shown, scored)
    report_gains("lite", shown, {sources.unseen_site: scored[sources.unseen_site]})
    sources.work.mkdir(parents=True, exist_ok=True)
    report_time(folder, sources.work, chain.from_iterable(scored.values()))


if __name__ == "__main__":
    main(Sources.from_command_line(__doc__))

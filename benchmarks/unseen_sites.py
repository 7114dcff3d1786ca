"""`python -m benchmarks.unseen_sites DATA`: leaving out each of Go-Browse's five sites in turn.

All of `lite` takes over an hour to train. So each turn trains its shortlist alone, for one epoch, on the other four
sites and the model-labelled tasks.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain

from benchmarks.scores import TOP_K, Answer, RanksOnce, answers, f1_of_ending, one_run_each, series
from dualvcr import load_model
from dualvcr.cli.output import print_table, progress_bar, say
from dualvcr.models.assembly import assemble
from dualvcr.models.checkpoint import Checkpoint
from dualvcr.models.presets import LITE
from dualvcr.training.fingerprints import key_of
from dualvcr.training.run import TrainingPlan, trained_once
from dualvcr.training.split import Split, split_episodes
from dualvcr_replay.episode.episode import Episode
from recipe import go_browse
from recipe.rebuild import SHORTLIST
from recipe.sources import Sources

SCORED_TASKS = 120
SHORTLIST_ALONE = {
    "shortlist.training.epochs": 1,
    "shortlist.training.learning_rate": 4e-3,
    "shortlist.training.warmup_epochs": 0.2,
    "ranker.kind": "none",
    "predictor.kind": "rules",
    "confidence.outlook_weights": (1, 0),
}

Episodes = Callable[[], Iterator[Episode]]


def trained_on(parts: Sequence[tuple[Episodes, Split]], sources: Sources) -> Checkpoint:
    def episodes() -> Iterator[Episode]:
        return chain.from_iterable(read() for read, _ in parts)

    keys = tuple(key for _, split in parts for key in split.keys)
    start = Checkpoint(LITE).changed(SHORTLIST).changed(SHORTLIST_ALONE)
    plan = TrainingPlan(start, episodes, sources.work / "shortlist", validation=0, examples=sources.work / "examples")
    with progress_bar() as bar:
        return trained_once(plan, bar, say, Split(frozenset(), keys, 0, key_of(keys), frozenset()))


def main(sources: Sources) -> None:
    folder, lexical = sources.data / "go-browse", load_model("lexical")
    readers: dict[str, Episodes] = {site: partial(go_browse.tidied_runs, folder, site) for site in go_browse.SITES}
    readers["others"] = lambda: chain.from_iterable(map(sources.by_name("training").__getitem__, ("pages", "sites")))
    parts = {name: (read, split_episodes(read(), 0, 0, with_step_types=True)) for name, read in readers.items()}
    results: dict[str, list[list[Answer]]] = {}
    for site in go_browse.SITES:
        checkpoint = trained_on([part for name, part in parts.items() if name != site], sources)
        model, runs = (
            RanksOnce.of(assemble(checkpoint, None, TOP_K, 0)),
            one_run_each(go_browse.runs(folder, site), SCORED_TASKS),
        )
        results[site] = [answers(lexical, runs), answers(model, runs), answers(model, runs, "all")]
    results["all"] = [list(chain.from_iterable(series)) for series in zip(*results.values(), strict=True)]
    rows = []
    for site, (floor, learned, whole) in results.items():
        figures = (values.estimate().words() for values in (series(floor), series(learned)))
        lead = (series(learned) - series(floor)).estimate().words("+")
        rows.append([site, str(len(floor)), *figures, lead, f1_of_ending(whole).estimate().words()])
    print_table(["left out", "steps", "lexical", "shortlist", "lead", "F1 of DONE"], rows)


if __name__ == "__main__":
    main(Sources.from_command_line(__doc__))

"""`python -m benchmarks.one_demonstration`: after a task has been shown once, the same task with other values.

Scripts do each kind of task several times, and the extension records them. Memory gets the first recording of each
kind, and is scored on the rest. On MiniWoB++ its top suggestions are also accepted live, for the task's own reward.
"""

from __future__ import annotations

from argparse import ArgumentParser
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from itertools import product
from pathlib import Path

from benchmarks import live, pace
from benchmarks.apps import miniwob
from benchmarks.apps.person import Person
from benchmarks.bench import scratch
from benchmarks.scores import remembering
from dualvcr import Model, load_model
from dualvcr.browser.paired import PairedBrowser, open_paired_browser
from dualvcr.cli.output import print_table, say
from dualvcr.server.hosting import hosted
from dualvcr.server.inference import Inference
from dualvcr_db.store import Store
from dualvcr_replay.atomic import atomic_write
from dualvcr_replay.episode.episode import Episode
from dualvcr_replay.scoring.runner import placed, score_steps
from recipe.miniwob.episodes import episode

ROUNDS = 6
WORK_FOLDER = Path("build/one-demonstration")
MINIWOB = "miniwob"

Kinds = Mapping[str, Sequence[Episode]]
"""The recordings of each kind of task."""


def record(website: str, store: Store) -> None:
    app = pace.APPS.get(website)
    with ExitStack() as stack:
        address = stack.enter_context(hosted(app.application(stack.enter_context(scratch())))) if app else ""
        inference = Inference("lexical", lambda: load_model("lexical"))
        browser = stack.enter_context(open_paired_browser(store, inference, headless=True))
        browser.extension.command("configure", settings={"blind": True})
        if app:
            pace.record(browser, website, app, address, ROUNDS)
        else:
            record_miniwob(browser)


def record_miniwob(browser: PairedBrowser) -> None:
    for round_, name in product(range(ROUNDS), miniwob.SCRIPTS):
        with episode(browser, name, f"shown {name} {round_}") as played:
            miniwob.perform(name, played.instruction, person := Person(browser.page))
            person.pause()


def recordings(website: str, work: Path) -> Kinds:
    """They are made only if the work folder lacks them."""
    if not (path := work / f"{website}.db").exists():
        work.mkdir(parents=True, exist_ok=True)
        with atomic_write(path) as draft, Store(draft) as store:
            record(website, store)
    store, kinds = Store(path), defaultdict(list)
    sessions = store.sessions()
    for place, session in enumerate(sessions):
        if session.is_exported:
            kinds[sessions[place % (len(sessions) // ROUNDS)].task].append(store.episode(session.id))
    return kinds


def with_first_of_each(model: Model, kinds: Kinds) -> Model:
    return remembering(model, [episodes[0] for episodes in kinds.values()])


def successes(model: Model, episodes: Iterable[Episode]) -> list[list[bool]]:
    """For each episode, whether each step was right in element, operation and value."""
    return [[scored.success for scored in score_steps(model, placed([one], "mind2web"), 50, {})] for one in episodes]


def shares(results: Sequence[Sequence[bool]]) -> list[str]:
    """Of steps, and of whole tasks."""
    counts = (sum(map(sum, results)), sum(map(len, results))), (sum(map(all, results)), len(results))
    return [f"{right} of {total}, {right / total:.0%}" for right, total in counts]


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="lite")
    parser.add_argument("--work", type=Path, default=WORK_FOLDER, help="keeps the recordings")
    parser.add_argument("--episodes", type=int, default=5, help="of each MiniWoB++ task, to play live")
    options = parser.parse_args()
    model = load_model(options.model)
    for website in (*pace.APPS, MINIWOB):
        kinds = recordings(website, options.work)
        helped_model = with_first_of_each(model, kinds)
        results = {
            task: [successes(scored_model, shown[1:]) for scored_model in (model, helped_model)]
            for task, shown in kinds.items()
        }
        results[website] = [[steps for both in results.values() for steps in both[side]] for side in (0, 1)]
        rows = ([task[:60], *shares(alone), *shares(helped)] for task, (alone, helped) in results.items())
        print_table(["shown", "steps alone", "tasks alone", "steps with memory", "tasks with memory"], rows)
    if options.episodes:
        say("Live, with memory:")
        with live.browser_for(options.model, helped_model) as browser:
            live.report(browser, "MiniWoB++", miniwob.SCRIPTS, options.episodes)


if __name__ == "__main__":
    main()

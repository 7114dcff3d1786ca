"""`python -m benchmarks.live`: accept the top suggestion, again and again, on MiniWoB++ in Chromium.

The extension captures each page and performs each action. An episode counts if the task gives its full reward.
"""

from __future__ import annotations

from argparse import ArgumentParser
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress

from scipy.stats import binomtest

from benchmarks.bench import scratch
from dualvcr import Model, UserError, load_model
from dualvcr.browser.paired import PairedBrowser, open_paired_browser
from dualvcr.cli.output import say
from dualvcr.server.inference import Inference
from dualvcr_db.store import Store
from dualvcr_replay.episode.operations import DONE
from recipe.miniwob.episodes import LiveTask, episode
from recipe.miniwob.solutions import SOLUTIONS

MOST_STEPS = 14
TASK_GROUPS = {
    "Trained tasks": tuple(SOLUTIONS),
    "Variants of trained tasks": (
        *("click-checkboxes-large", "click-checkboxes-soft", "click-tab-2"),
        *("email-inbox-forward", "enter-text-dynamic", "login-user-popup"),
    ),
    "Never trained": ("navigate-tree", "search-engine", "social-media", "unicode-test"),
}


def play(played: LiveTask) -> bool:
    extension = played.browser.extension
    for _ in range(MOST_STEPS):
        extension.settle()
        offer = extension.wait_until(lambda state: state["tab"]["offer"], "a suggestion", 120)["tab"]["offer"]
        if offer["suggestions"] and offer["suggestions"][0]["op"] == DONE:
            break
        with suppress(UserError):  # A suggestion that cannot be carried out still costs a step.
            extension.command("accept", offer=offer["id"], index=0, value=None)
        if played.is_over:
            break
    return played.is_won


def report(browser: PairedBrowser, title: str, names: Iterable[str], episodes: int) -> None:
    wins: list[bool] = []
    for name in names:
        for number in range(episodes):
            with episode(browser, name, f"test {name} {number}") as played:
                wins.append(play(played))
        say(f"  {name}: {sum(wins[-episodes:])} of {episodes}")
    say(f"{title}: {share_won(wins)}")


def share_won(wins: Sequence[bool]) -> str:
    low, high = binomtest(sum(wins), len(wins)).proportion_ci(method="wilson")
    return f"{sum(wins)} of {len(wins)}, {sum(wins) / len(wins):.1%} ({low:.1%} to {high:.1%})"


@contextmanager
def browser_for(name: str, model: Model) -> Iterator[PairedBrowser]:
    """The model does not draw on the episodes that are played in it."""
    with (
        scratch() as folder,
        Store(folder / "episodes.db") as store,
        open_paired_browser(store, Inference(name, lambda: model), headless=True) as browser,
    ):
        yield browser


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="lite")
    parser.add_argument("--episodes", type=int, default=10, help="of each task")
    options = parser.parse_args()
    with browser_for(options.model, load_model(options.model)) as browser:
        for title, names in TASK_GROUPS.items():
            report(browser, title, names, options.episodes)


if __name__ == "__main__":
    main()

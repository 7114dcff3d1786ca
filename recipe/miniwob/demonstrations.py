"""Scripted solutions, recorded as a person's would be."""

from __future__ import annotations

from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from dataclasses import replace
from multiprocessing import get_context
from pathlib import Path

from playwright.sync_api import Page, TimeoutError

from dualvcr.browser.paired import open_paired_browser
from dualvcr.models.loading import load_model
from dualvcr.practice.tasks import Move
from dualvcr.practice.walk import make_move
from dualvcr.server.inference import Inference
from dualvcr_db.store import Store
from dualvcr_replay.atomic import atomic_write
from dualvcr_replay.episode.episode import Episode
from dualvcr_replay.sample.model import MASK
from recipe.miniwob.episodes import episode
from recipe.miniwob.solutions import SOLUTIONS, solution

_EPISODES = 30
# Chrome takes two pictures a second in each browser, so one browser leaves the processor idle.
_BROWSERS = 4


def demonstrations(folder: Path) -> Iterator[Episode]:
    """Record the solutions. They are kept in a store for each task, and recorded only if that is missing."""
    folder.mkdir(parents=True, exist_ok=True)
    paths = [folder / f"{name}.db" for name in SOLUTIONS]
    with ProcessPoolExecutor(_BROWSERS, get_context("spawn")) as pool:
        list(pool.map(_record, [path for path in paths if not path.exists()]))
    for path in paths:
        with Store(path) as store:
            yield from (_unmasked(task, path.stem) for task in store.episodes())


def _unmasked(task: Episode, name: str) -> Episode:
    """The recorder hides passwords. These stand in the task for all to read, and the reader should learn them."""
    steps = list(task.steps)
    for place, (step, move) in enumerate(zip(steps, solution(name, task.task), strict=False)):
        if step.action.value == MASK:  # The history stays masked, as it is live.
            steps[place] = replace(step, action=replace(step.action, value=move.value), wording=step.description)
    return replace(task, steps=steps)


def _record(path: Path) -> None:
    inference = Inference("lexical", lambda: load_model("lexical"))
    with (
        atomic_write(path) as draft,
        Store(draft) as store,
        open_paired_browser(store, inference, headless=True) as browser,
    ):
        browser.extension.command("configure", settings={"blind": True})
        browser.page.set_default_timeout(5000)
        for number in range(_EPISODES):
            # Now and then one element covers another. Such an episode is lost, and so left out.
            with episode(browser, path.stem, f"train {number}") as played, suppress(TimeoutError):
                for move in solution(path.stem, played.instruction):
                    played.browser.extension.settle()
                    _make(browser.page, move)


def _make(page: Page, move: Move) -> None:
    """MiniWoB++ draws a dot at each click, so clicking into a field would outdate the step's picture."""
    if move.op == "TYPE":
        page.locator(move.selector).press_sequentially(move.value)
    else:
        make_move(page, move)

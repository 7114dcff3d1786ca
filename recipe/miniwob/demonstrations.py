"""Scripted solutions, recorded as a person's would be."""

from __future__ import annotations

from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from dataclasses import replace
from multiprocessing import get_context
from pathlib import Path

from playwright.sync_api import Page, TimeoutError

from dualvcr.browser.studio import open_studio
from dualvcr.models.presets import load_model
from dualvcr.practice.tasks import Move
from dualvcr.practice.walk import make_move
from dualvcr.server.inference import Inference
from dualvcr_db.store import Store
from dualvcr_replay.mind2web.schema import Task
from dualvcr_replay.sample.model import MASK
from recipe.miniwob.episodes import episode
from recipe.miniwob.solutions import SOLUTIONS, solution

_EPISODES = 30
# Chrome takes two pictures a second in each browser, so one browser leaves the processor idle.
_BROWSERS = 4


def demonstrations(folder: Path) -> Iterator[Task]:
    """They are kept in a store for each task, and recorded only if that is missing."""
    folder.mkdir(parents=True, exist_ok=True)
    paths = [folder / f"{name}.db" for name in SOLUTIONS]
    with ProcessPoolExecutor(_BROWSERS, get_context("spawn")) as pool:
        list(pool.map(_record, [path for path in paths if not path.exists()]))
    for path in paths:
        with Store(path) as store:
            yield from (_unmasked(task, path.stem) for task in store.tasks())


def _unmasked(task: Task, name: str) -> Task:
    """The recorder hides passwords. These stand in the task for all to read, and the reader should learn them."""
    steps = list(task.steps)
    for step, move in zip(steps, solution(name, task.instruction), strict=False):
        if step.action["operation"]["value"] == MASK:
            step.action["operation"]["value"] = move.value
    return replace(task, steps=steps)


def _record(path: Path) -> None:
    draft = path.with_suffix(".part")
    draft.unlink(missing_ok=True)
    inference = Inference("lexical", lambda: load_model("lexical"))
    with Store(draft) as store, open_studio(store, inference, headless=True) as studio:
        studio.extension.command("configure", settings={"blind": True})
        studio.page.set_default_timeout(5000)
        for number in range(_EPISODES):
            # Now and then one element covers another. Such an episode is lost, and so left out.
            with episode(studio, path.stem, f"train {number}") as played, suppress(TimeoutError):
                for move in solution(path.stem, played.instruction):
                    played.settle()
                    _make(studio.page, move)
    draft.replace(path)


def _make(page: Page, move: Move) -> None:
    """MiniWoB++ draws a dot at each click, so clicking into a field would outdate the step's picture."""
    if move.op == "TYPE":
        page.locator(move.selector).press_sequentially(move.value)
    else:
        make_move(page, move)

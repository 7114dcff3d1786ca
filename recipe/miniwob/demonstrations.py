"""Scripted solutions of MiniWoB++ tasks, as episodes."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

from dualvcr.browser.acting import Actor
from dualvcr.browser.chromium import PlainBrowser
from dualvcr.browser.driver import ask
from dualvcr.browser.observing import look
from dualvcr.browser.tabs import Tabs
from dualvcr_replay.episode.episode import Episode, Step
from dualvcr_replay.episode.operations import DONE
from dualvcr_replay.errors import UserError
from dualvcr_replay.formats.files import read_episodes, write_episodes
from dualvcr_replay.sample.model import MASK, Action
from recipe.miniwob.episodes import BEGIN, page_of
from recipe.miniwob.solutions import SOLUTIONS, solution

_EPISODES = 30
_SECONDS_FOR_AN_ELEMENT = 2


def record_missing(folder: Path) -> None:
    """Perform the solutions of each task that has no file in the folder yet."""
    folder.mkdir(parents=True, exist_ok=True)
    if not (missing := [name for name in SOLUTIONS if not _file(folder, name).exists()]):
        return
    with (
        sync_playwright() as playwright,
        PlainBrowser(playwright, None, headless=True) as browser,
        browser.page() as page,
    ):
        for name in missing:
            page.goto(page_of(name).as_uri())
            played = (_play(page, name, f"train {number}") for number in range(_EPISODES))
            write_episodes(filter(None, played), _file(folder, name))


def solved_episodes(folder: Path, name: str) -> Iterator[Episode]:
    """Read the recorded episodes of one task.

    Recording masks passwords. These stand in the task for all to read and the reader should learn them, so the actions
    get them back. The history stays masked, as it is live.
    """
    for episode in read_episodes([_file(folder, name)]):
        steps = list(episode.steps)
        for index, (step, move) in enumerate(zip(steps, solution(name, episode.task), strict=False)):
            if step.action.value == MASK:
                steps[index] = replace(step, action=replace(step.action, value=move.value), wording=step.description)
        yield replace(episode, steps=steps)


def _play(page: Page, name: str, seed: str) -> Episode | None:
    """Perform one episode on the task's page. Return None if it is lost, as when one element covers another."""
    task = page.evaluate(BEGIN, seed)
    steps: list[Step] = []
    with Tabs(page) as tabs, suppress(UserError):
        actor = Actor(tabs, _SECONDS_FOR_AN_ELEMENT)
        for move in solution(name, task):
            if not (element := page.locator(move.selector)).count():
                tabs.settle()
            handle, seen = element.element_handle(), look(page)
            node = ask(page.main_frame, "nodeOfFrame", handle)
            steps.append(actor.perform(seen, Action(str(node), move.op, move.value)))
        steps.append(actor.perform(look(page), Action(None, DONE)))
    is_won = page.evaluate("WOB_DONE_GLOBAL && WOB_RAW_REWARD_GLOBAL === 1")
    return Episode(f"{name} {seed}", task, {"website": name}, steps) if is_won else None


def _file(folder: Path, name: str) -> Path:
    return folder / f"{name}.jsonl"

"""One episode of a task, from its seed to its reward."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from dualvcr.browser.paired import PairedBrowser

# Episodes are judged without the clock, so the countdown is stopped as well.
BEGIN = """seed => {
  Math.seedrandom(seed);
  core.EPISODE_MAX_TIME = 1e6;
  core.startEpisodeReal();
  core.clearTimer();
  return core.getUtterance();
}"""


@dataclass(frozen=True)
class LiveTask:
    """An episode that is under way in the browser."""

    browser: PairedBrowser
    instruction: str

    @property
    def is_over(self) -> bool:
        """Return whether the task's page has ended the episode."""
        return bool(self.browser.page.evaluate("WOB_DONE_GLOBAL"))

    @property
    def is_won(self) -> bool:
        """Return whether the episode has ended with the full reward."""
        return self.is_over and bool(self.browser.page.evaluate("WOB_RAW_REWARD_GLOBAL") == 1)


@contextmanager
def episode(browser: PairedBrowser, name: str, seed: str) -> Iterator[LiveTask]:
    """Start an episode and its recording, and yield it. The session is rejected unless it earns the full reward."""
    browser.page.goto(page_of(name).as_uri())
    played = LiveTask(browser, browser.page.evaluate(BEGIN, seed))
    browser.extension.command("start", task=played.instruction)
    yield played
    browser.extension.command("finish", rejected=not played.is_won)


def page_of(name: str) -> Path:
    """Return the path of a task's page. The package is not imported, since that would import its own browser driver."""
    if not (spec := find_spec("miniwob")) or not spec.origin:
        raise SystemExit("MiniWoB++ is not installed; run `pip install '.[recipe]'`")
    return Path(spec.origin).with_name("html") / "miniwob" / f"{name}.html"

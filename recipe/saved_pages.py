"""Model-labelled tasks on saved real pages."""

from __future__ import annotations

import tarfile
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from playwright.sync_api import sync_playwright

from dualvcr.browser.capturing import Capture, capture
from dualvcr.browser.chromium import launch
from dualvcr.browser.extension import Extension
from dualvcr.server.suggestions import fresh_screenshot
from dualvcr_replay.episode.episode import Episode, Step
from recipe.scripts import FOLDER, Move, blocks
from recipe.steps import PageState

SITES = sorted(path.stem for path in (FOLDER / "pages").glob("*.txt"))


def capture_pages(archive: Path, folder: Path) -> None:
    """Capture each saved page of the archive into the folder. Captures that are there already are kept."""
    folder.mkdir(parents=True, exist_ok=True)
    if not (missing := [site for site in SITES if not (folder / f"{site}.json").exists()]):
        return
    with tempfile.TemporaryDirectory() as scratch, tarfile.open(archive) as pages, sync_playwright() as playwright:
        pages.extractall(scratch, filter="data")
        with launch(playwright, Path(scratch, "profile"), headless=True) as context:
            for site in missing:
                captured = capture(Extension(context), context.pages[0], Path(scratch, f"{site}.mhtml").as_uri())
                (folder / f"{site}.json").write_text(captured.model_dump_json(), encoding="utf-8")


def captured_state(folder: Path, site: str) -> PageState:
    """Load a site's captured page."""
    captured = Capture.model_validate_json((folder / f"{site}.json").read_bytes())
    return PageState(captured.snapshot, fresh_screenshot(captured.picture))


def page_tasks(start: PageState, site: str) -> Iterator[Episode]:
    """Yield the tasks that are written for a saved page. Exit if its elements are not those that were labelled."""
    for number, block in enumerate(blocks(FOLDER / "pages" / f"{site}.txt", "task")):
        state, steps = start, list[Step]()
        elsewhere: tuple[str, ...] = ()
        for line in block.lines:
            if line.startswith("["):
                elsewhere += (line,)
                continue
            move = Move.parse(line)
            targets = list(map(int, move.where.split(",")))
            if not (element := start.element(targets[0])) or move.words.casefold() not in element.label.casefold():
                raise SystemExit(f"{site} was captured differently from when it was labelled: {line}")
            steps.append(replace(state.step(str(len(steps)), targets, move.value), absent_before=elsewhere))
            elsewhere = ()
            if line is not block.lines[-1]:
                state = state.after(targets[0], move.value)
        yield Episode(f"{site} {number}", block.title, {"website": site}, steps)

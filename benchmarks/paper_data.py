"""Steps with boxes and full-page screenshots, from the recipe's saved pages. A site is wholly in one split."""

from __future__ import annotations

import base64
import hashlib
import tarfile
import tempfile
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import chain
from pathlib import Path
from random import Random

from playwright.sync_api import CDPSession, sync_playwright

from dualvcr.browser.capturing import capture
from dualvcr.browser.chromium import launch
from dualvcr.browser.extension import Extension
from dualvcr_replay.dom.geometry import Box
from dualvcr_replay.dom.snapshot import Snapshot
from dualvcr_replay.episode.cases import cases
from dualvcr_replay.episode.episode import Episode
from dualvcr_replay.formats.files import write_episodes
from dualvcr_replay.sample.screenshot import Screenshot
from recipe.derived import derived_tasks
from recipe.saved_pages import SITES, page_tasks
from recipe.steps import PageState

_TALLEST = 16_000
"""In pixels. Chromium cannot draw a much taller picture at once."""
_TEST_EVERY = 3


def split_sites() -> dict[str, list[str]]:
    """Deal every third site, in the order of their hashes, to the test split."""
    shuffled = sorted(SITES, key=lambda site: hashlib.sha256(site.encode()).digest())
    test = shuffled[::_TEST_EVERY]
    return {"train": [site for site in shuffled if site not in test], "test": test}


def capture_full_pages(archive: Path, folder: Path) -> None:
    """Save each site's snapshot and full-page screenshot, unless they are there already."""
    folder.mkdir(parents=True, exist_ok=True)
    if not (missing := [site for site in SITES if not (folder / f"{site}.json").exists()]):
        return
    with tempfile.TemporaryDirectory() as scratch, tarfile.open(archive) as pages, sync_playwright() as playwright:
        pages.extractall(scratch, filter="data")
        with launch(playwright, Path(scratch, "profile"), headless=True) as context:
            session = context.new_cdp_session(page := context.pages[0])
            # A full-page screenshot has no scrollbar, so with one the snapshot's boxes would lie beside their pixels.
            session.send("Emulation.setScrollbarsHidden", {"hidden": True})
            for site in missing:
                snapshot = capture(Extension(context), page, Path(scratch, f"{site}.mhtml").as_uri()).snapshot
                (folder / f"{site}.jpg").write_bytes(_full_page_screenshot(session))
                (folder / f"{site}.json").write_text(snapshot.model_dump_json(), encoding="utf-8")


def write_splits(captures: Path, folder: Path, test_tasks: int, jobs: int) -> tuple[Path, Path]:
    """Write a Parquet file for each site that has none yet, and return the folders for training and for the test."""
    folders = {"train": folder / "train", "test": folder / f"test-{test_tasks}"}
    files = [folders[split] / f"{site}.parquet" for split, sites in split_sites().items() for site in sites]
    with ProcessPoolExecutor(jobs) as pool:
        list(pool.map(partial(_write_site, captures, test_tasks), [file for file in files if not file.exists()]))
    return folders["train"], folders["test"]


def site_tasks(captures: Path, site: str, *, with_derived: bool) -> Iterator[Episode]:
    """Yield the site's tasks whose every target can be seen in the screenshot."""
    snapshot = Snapshot.model_validate_json((captures / f"{site}.json").read_bytes())
    state = PageState(snapshot, Screenshot(partial(bytes, (captures / f"{site}.jpg").read_bytes())))
    # The menus that these tasks open are not in the picture.
    derived = (task for task in derived_tasks(state, site) if "through_menus" not in task.id) if with_derived else ()
    return (task.relabelled_by("model") for task in chain(page_tasks(state, site), derived) if shows_its_targets(task))


def shows_its_targets(task: Episode) -> bool:
    """Return whether each step has a target whose centre lies inside its screenshot."""
    for case in cases(task):
        screenshot = case.sample.page.screenshot
        area: Box | None = screenshot.extent() if screenshot else None
        if not area or not any(area.holds(box.centre) for box in case.label.boxes):
            return False
    return True


def _write_site(captures: Path, test_tasks: int, file: Path) -> None:
    """Write a site's tasks. Derived tasks come from templates, so they are trained on but never scored."""
    file.parent.mkdir(parents=True, exist_ok=True)
    is_training = file.parent.name == "train"
    tasks = list(site_tasks(captures, file.stem, with_derived=is_training))
    write_episodes(tasks if is_training else Random(file.stem).sample(tasks, min(test_tasks, len(tasks))), file)


def _full_page_screenshot(session: CDPSession) -> bytes:
    size = session.send("Page.getLayoutMetrics")["cssContentSize"]
    clip = {"x": 0, "y": 0, "width": size["width"], "height": min(size["height"], _TALLEST), "scale": 1}
    options = {"format": "jpeg", "quality": 75, "clip": clip, "captureBeyondViewport": True}
    return base64.b64decode(session.send("Page.captureScreenshot", options)["data"])

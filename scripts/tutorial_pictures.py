"""Makes the pictures of docs/tutorial.md, by doing its first steps in a headless browser."""

from __future__ import annotations

import io
import subprocess
import sys
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import BrowserContext, Page

from dualvcr.browser.extension import PANEL_URL, Extension
from dualvcr.browser.paired import PairedBrowser, open_paired_browser
from dualvcr.models.loading import DEFAULT_MODEL
from dualvcr.practice.app import practice_app
from dualvcr.practice.tasks import TASKS, Move
from dualvcr.practice.walk import make_move
from dualvcr.server.hosting import hosted
from dualvcr.server.inference import Inference
from dualvcr_db.store import Store

IMAGES = Path(__file__).parent.parent / "docs" / "images"
TASK = "Find flights from Oslo to Lisbon for 2 passengers and book the $129 fare for Ann Berg"
MOVES = (
    *TASKS[0].solution,
    Move("TYPE", "#name", "Ann Berg"),
    Move("TYPE", "#email", "travel@example.com"),
    Move("CLICK", "text=Confirm booking"),
)
NEW_TASK = "Find flights from Rome to Vienna for 4 passengers and book the $214 fare for Bo Lind"

_PICTURED_MOVE = 2
_SECONDS_TO_SUGGEST = 300


def main() -> None:
    """Record, review, correct and rerun the tutorial's task in a temporary store."""
    with tempfile.TemporaryDirectory() as folder, hosted(practice_app()) as site:
        make_pictures(site, Path(folder))


def make_pictures(site: str, folder: Path) -> None:
    """Write all the pictures, keeping the store and the rerun's report in `folder`."""
    IMAGES.mkdir(exist_ok=True)
    database, report = folder / "tutorial.db", folder / "report"
    with (
        Store(database) as store,
        open_paired_browser(store, Inference.of(DEFAULT_MODEL, {}, None, store), headless=True) as browser,
    ):
        context = browser.extension.context
        context.set_default_timeout(120_000)
        review_link = record(browser, site)
        page = context.new_page()
        review(page, review_link)
        correct_workflow(page)
        command = ["rerun", "--db", str(database), "--headless", "--task", NEW_TASK, "--out", str(report)]
        subprocess.run([sys.executable, "-m", "dualvcr", *command], check=True)
        page.set_viewport_size({"width": 1100, "height": 770})
        page.goto((report / "report.html").as_uri())
        page.locator("section").nth(4).evaluate("section => scrollTo(0, section.offsetTop - 12)")
        save("rerun", page)


def record(browser: PairedBrowser, site: str) -> str:
    """Do the task with the side panel open, and return the address of the panel's Review link."""
    page, extension = browser.page, browser.extension
    resize(page, 860, 700)
    page.goto(site)
    panel = open_panel(extension.context)
    panel.set_viewport_size({"width": 400, "height": page.evaluate("innerHeight")})
    panel.get_by_label("What is the task?").fill(TASK)
    panel.get_by_role("button", name="Start").click()
    for index, move in enumerate(MOVES):
        wait_for_suggestions(extension)
        if index == _PICTURED_MOVE:
            save("record", page, panel)
        make_move(page, move)
    extension.settle()
    panel.get_by_role("button", name="Finish").click()
    extension.wait_until(lambda state: state["recording"]["status"] == "finished", "the task to finish")
    extension.finish()
    return panel.get_by_role("link", name="Review").get_attribute("href") or ""


def review(page: Page, link: str) -> None:
    """Open the step that chose the fare, and approve the episode."""
    page.set_viewport_size({"width": 1280, "height": 720})
    page.goto(link)
    page.get_by_role("link", name=TASK).click()
    page.get_by_role("link", name="CLICK Select").click()
    page.wait_for_load_state("networkidle")
    save("review", page)
    page.get_by_role("button", name="Approve").click()
    page.get_by_text("Approved", exact=True).wait_for()


def correct_workflow(page: Page) -> None:
    """Rename an input, and make the email address an input."""
    page.set_viewport_size({"width": 1100, "height": 1120})
    page.get_by_role("link", name="Workflow").click()
    page.get_by_label("Name of full_name").fill("traveller")
    page.get_by_label("Value of step 8").select_option("Input")
    page.get_by_role("button", name="Save corrections").click()
    page.get_by_label("Name of email").wait_for()
    save("workflow", page)


def open_panel(context: BrowserContext) -> Page:
    """Open the side panel's page in a window of its own, since a headless browser has no side panel."""
    with context.expect_page() as opened:
        context.service_workers[0].evaluate("url => chrome.windows.create({ url, width: 400 })", PANEL_URL)
    return opened.value


def resize(page: Page, width: int, height: int) -> None:
    """Resize the page's real window, since an emulated viewport would not match the recorded screenshots."""
    session = page.context.new_cdp_session(page)
    window = session.send("Browser.getWindowForTarget")["windowId"]
    frame = page.evaluate("outerHeight - innerHeight")
    session.send("Browser.setWindowBounds", {"windowId": window, "bounds": {"width": width, "height": height + frame}})


def wait_for_suggestions(extension: Extension) -> None:
    """Wait until the panel has suggestions for the page as it stands."""
    extension.settle()
    extension.wait_until(lambda state: state["tab"]["offer"], "a suggestion", _SECONDS_TO_SUGGEST)


def save(name: str, *pages: Page) -> None:
    """Save screenshots of these pages, side by side, as one picture."""
    shots = [Image.open(io.BytesIO(page.screenshot())) for page in pages]
    picture = Image.new("RGB", (sum(shot.width + 1 for shot in shots) - 1, shots[0].height), "lightgrey")
    left = 0
    for shot in shots:
        picture.paste(shot, (left, 0))
        left += shot.width + 1
    picture.save(IMAGES / f"{name}.webp", quality=90, method=6)


if __name__ == "__main__":
    main()

"""How soon the web app's pages open in Chromium, with 10,000 stored steps of real pages."""

from __future__ import annotations

from playwright.sync_api import Page, sync_playwright

from benchmarks.bench import Bench, percentiles, record, scratch, serving
from dualvcr.browser.chromium import launch
from dualvcr.cli.output import say
from dualvcr_db.store import Store

SESSIONS = 1000
STEPS = 10
VISITS = 60


def ten_thousand_steps(bench: Bench) -> None:
    captures, path = bench.captures, bench.kept / "review.db"
    with Store(path) as store:
        for number in range(len(store.sessions()), SESSIONS):
            record(store, str(number), [captures[(number + step) % len(captures)] for step in range(STEPS)])
    pages = {
        "The list": [f"?page={1 + visit % 20}" for visit in range(VISITS)],
        "A search among flagged sessions": ["?q=lisbon&flagged=on"] * VISITS,
        "A step": [f"sessions/{1 + visit}/1" for visit in range(VISITS)],
        "The team": ["team"] * VISITS,
    }
    with (
        serving(path, "lexical", "cpu") as (_, address),
        scratch() as profile,
        sync_playwright() as playwright,
        launch(playwright, profile, headless=True) as browser,
    ):
        page = browser.pages[0]
        page.goto(f"{address}/#token=token")
        page.wait_for_url("**/review/")
        for title, paths in pages.items():
            say(f"{title}: {percentiles([_load_ms(page, f'{address}/review/{path}') for path in paths])}")


def _load_ms(page: Page, url: str) -> float:
    """Until the load event, which waits for the picture and the scripts."""
    response = page.goto(url)
    assert response
    assert response.ok
    return float(page.evaluate("performance.getEntriesByType('navigation')[0].loadEventStart"))

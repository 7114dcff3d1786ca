"""`python -m benchmarks.finder`: how the time to find an element grows with its table."""

from __future__ import annotations

import time
from collections.abc import Callable
from functools import partial

from playwright.sync_api import Page, sync_playwright

from dualvcr.browser.chromium import PlainBrowser
from dualvcr.browser.observing import look
from dualvcr.cli.output import print_table
from dualvcr_replay.dom.index import PageIndex
from dualvcr_replay.dom.snapshot import Snapshot
from dualvcr_replay.locate.strict import locate
from dualvcr_replay.locate.target import describe

_ROW_COUNTS = (300, 1000, 3000)
_REPEATS = 3


def table_snapshot(page: Page, numbers: range) -> Snapshot:
    """Capture a table with a name, a mail address and two buttons in each row."""
    row = "<tr><td>User {0}<td>u{0}@example.org<td><button>Edit</button><button>Delete</button>"
    page.set_content(f"<h1>Users</h1><table>{''.join(map(row.format, numbers))}</table>")
    return look(page).snapshot


def find_delete_button(recorded: Snapshot, live: Snapshot, name: str) -> None:
    """Describe the Delete button beside a name, and find it on another page. Both indices are built anew."""
    before, after = PageIndex(recorded), PageIndex(live)
    text = next(node for node, words in before.texts.items() if words == name)
    button = next(node for node in before.of_kind("control") if node > text and before.name(node) == "Delete")
    found = locate(describe(before, button, f"Delete {name}"), after).element
    row = next(outer for outer in after.ancestors(found) if after.nodes[outer].tag == "tr")
    assert name in after.texts_of(row)


def cpu_seconds(work: Callable[[], None]) -> float:
    """Return the least processor time of a few runs."""
    times = []
    for _ in range(_REPEATS):
        started = time.process_time()
        work()
        times.append(time.process_time() - started)
    return min(times)


def main() -> None:
    rows = []
    with (
        sync_playwright() as playwright,
        PlainBrowser(playwright, None, headless=True) as browser,
        browser.page() as page,
    ):
        for count in _ROW_COUNTS:
            recorded, live = table_snapshot(page, range(count)), table_snapshot(page, range(count)[::-1])
            seconds = cpu_seconds(partial(find_delete_button, recorded, live, f"User {count // 3}"))
            rows.append([f"{count:,}", f"{seconds:.3f}"])
    print_table(["rows", "seconds"], rows)


if __name__ == "__main__":
    main()

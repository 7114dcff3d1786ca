"""What capture costs a page: `python benchmarks/capture.py [FOLDER_OF_SAVED_PAGES]`.

First, how long a click is held up while recording. Then, on each saved page, the extension's snapshot against
Chrome's own DOMSnapshot. Both go over one DevTools socket, and are timed until their JSON has arrived.
"""

from __future__ import annotations

import json
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import Any

from playwright.sync_api import Page, sync_playwright
from simple_websocket import Client

from dualvcr.browser.chromium import launch
from dualvcr.browser.extension import Extension
from dualvcr.locations import EXTENSION_ORIGIN

REPEATS = 7
SIZES = (2_000, 10_000, 50_000, 200_000)
OUR_SNAPSHOT = "JSON.stringify(new Capture({ unhurried: true }).data)"
CHROME_SNAPSHOT = {"computedStyles": ["display", "visibility", "cursor"], "includePaintOrder": True}

CARD = """<div class="card"><h3>Product {0}</h3><p>Described in a <b>few</b> words</p><span>${0}</span>
<label>Quantity <input name="quantity{0}" value="1"></label><ul><li><a href="#{0}">Details</a></li></ul></div>"""
ELEMENTS_PER_CARD = 10
# The page's own listener runs after the extension's, so it sees how long the event was held up.
STOPWATCH = "<script>addEventListener('pointerdown', (e) => { held = performance.now() - e.timeStamp })</script>"


class DevTools:
    def __init__(self, url: str) -> None:
        self._socket = Client.connect(url, receive_bytes=1 << 20)
        self.events: list[str] = []

    def call(self, method: str, **params: object) -> str:
        self._socket.send(json.dumps({"id": 1, "method": method, "params": params}))
        while not (message := self._socket.receive()).startswith('{"id"'):
            self.events.append(message)
        if message.startswith('{"id":1,"error"') or '"exceptionDetails"' in message[:2000]:
            raise RuntimeError(message[:500])
        return str(message)

    def content_script_context(self) -> Any:
        self.call("Runtime.disable")
        self.events.clear()
        self.call("Runtime.enable")
        top = json.loads(self.call("Page.getFrameTree"))["result"]["frameTree"]["frame"]["id"]
        contexts = [json.loads(event)["params"].get("context") for event in self.events]
        return next(
            each["id"]
            for each in contexts
            if each and each["origin"] == EXTENSION_ORIGIN and each["auxData"]["frameId"] == top
        )

    def close(self) -> None:
        self._socket.close()


def milliseconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return (time.perf_counter() - started) * 1000


def time_clicks(extension: Extension, page: Page, scratch: Path) -> None:
    print("elements  click held up, ms: median  worst")
    for size in SIZES:
        cards = "".join(map(CARD.format, range(size // ELEMENTS_PER_CARD)))
        (scratch / "cards.html").write_text(f"<!doctype html>{STOPWATCH}{cards}<button>Buy</button>")
        page.goto((scratch / "cards.html").as_uri(), timeout=0)
        box = page.evaluate("const b = document.querySelector('button'); b.scrollIntoView(); b.getBoundingClientRect()")
        page.mouse.move(box["x"] + 5, box["y"] + 5)
        extension.command("start", task="Buy")
        held = []
        for _ in range(REPEATS):
            time.sleep(0.5)
            extension.wait_until(lambda state: state["tab"]["settled"], "the page to settle", seconds=120)
            page.mouse.down()
            page.mouse.up()
            held.append(page.evaluate("held"))
        extension.command("finish", rejected=True)
        print(f"{size:8,}  {median(held):25.0f}  {max(held):5.0f}", flush=True)


def time_page(devtools: DevTools) -> tuple[float, float]:
    context = devtools.content_script_context()
    pairs = [
        (
            milliseconds(lambda: devtools.call("Runtime.evaluate", expression=OUR_SNAPSHOT, contextId=context)),
            milliseconds(lambda: devtools.call("DOMSnapshot.captureSnapshot", **CHROME_SNAPSHOT)),
        )
        for _ in range(REPEATS)
    ]
    return median(ours for ours, _ in pairs), median(chrome for _, chrome in pairs)


def time_pages(page: Page, profile: Path, folder: Path) -> None:
    port = (profile / "DevToolsActivePort").read_text().split()[0]
    target = page.context.new_cdp_session(page).send("Target.getTargetInfo")["targetInfo"]["targetId"]
    devtools = DevTools(f"ws://127.0.0.1:{port}/devtools/page/{target}")
    times = []
    print(f"\n{'page':44} ours, ms  DOMSnapshot, ms")
    for file in sorted(folder.glob("*html")):
        page.goto(file.resolve().as_uri())
        times.append(time_page(devtools))
        print(f"{file.name[:44]:44} {times[-1][0]:8.1f}  {times[-1][1]:15.1f}", flush=True)
    devtools.close()
    ratios = [chrome / ours for ours, chrome in times]
    overall = sum(chrome for _, chrome in times) / sum(ours for ours, _ in times)
    print(f"{len(times)} pages; ours takes {median(ours for ours, _ in times):.1f} ms at the median")
    print(f"DOMSnapshot / ours: {overall:.2f} in total, {median(ratios):.2f} at the median, {min(ratios):.2f} at worst")


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        profile = Path(scratch, "profile")
        with launch(playwright, profile, headless=True, flags=("--remote-debugging-port=0",)) as context:
            extension = Extension(context)
            extension.command("state")
            time_clicks(extension, context.pages[0], Path(scratch))
            if len(sys.argv) > 1:
                time_pages(context.pages[0], profile, Path(sys.argv[1]))


if __name__ == "__main__":
    main()

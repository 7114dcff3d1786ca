"""What capture costs a page: `python -m benchmarks.capture [FOLDER_OF_SAVED_PAGES]`.

First, how long a click is held up while recording. Then, on a large page and on saved ones, the extension's snapshot
against Chrome's own DOMSnapshot. Both take the same route, and there are two routes.
"""

from __future__ import annotations

import json
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import median
from typing import Any

from playwright.sync_api import Page, sync_playwright
from simple_websocket import Client

from dualvcr.browser.chromium import launch
from dualvcr.browser.extension import Extension
from dualvcr.locations import EXTENSION_ORIGIN, extension_folder

REPEATS = 7
SIZES = (2_000, 10_000, 50_000, 200_000)
OUR_SNAPSHOT = "JSON.stringify(dualvcrContent.capture())"
CHROME_SNAPSHOT = {"computedStyles": ["display", "visibility", "cursor"], "includePaintOrder": True}
OURS_IN_WORKER = f"""async () => {{
  const [tab] = await chrome.tabs.query({{ active: true }});
  const started = performance.now();
  const injection = {{ target: {{ tabId: tab.id }}, func: () => {OUR_SNAPSHOT} }};
  const [{{ result }}] = await chrome.scripting.executeScript(injection);
  JSON.parse(result).nodes.length;
  return performance.now() - started;
}}"""
CHROMES_IN_WORKER = """async (options) => {
  const [tab] = await chrome.tabs.query({ active: true });
  await chrome.debugger.attach({ tabId: tab.id }, "1.3").catch(() => {});
  const started = performance.now();
  await chrome.debugger.sendCommand({ tabId: tab.id }, "DOMSnapshot.captureSnapshot", options);
  return performance.now() - started;
}"""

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
        while not (message := str(self._socket.receive())).startswith('{"id"'):
            self.events.append(message)
        if message.startswith('{"id":1,"error"') or '"exceptionDetails"' in message[:2000]:
            raise RuntimeError(message[:500])
        return message

    def content_script_context(self) -> Any:
        self.call("Runtime.disable")
        self.events.clear()
        self.call("Runtime.enable")
        top = json.loads(self.call("Page.getFrameTree"))["result"]["frameTree"]["frame"]["id"]
        contexts = [json.loads(event)["params"].get("context") for event in self.events]
        return next(
            context["id"]
            for context in contexts
            if context and context["origin"] == EXTENSION_ORIGIN and context["auxData"]["frameId"] == top
        )

    def close(self) -> None:
        self._socket.close()


def milliseconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return (time.perf_counter() - started) * 1000


def cards_page(elements: int, folder: Path) -> Path:
    cards = "".join(map(CARD.format, range(elements // ELEMENTS_PER_CARD)))
    (file := folder / "cards.html").write_text(f"<!doctype html>{STOPWATCH}{cards}<button>Buy</button>")
    return file


def time_clicks(extension: Extension, page: Page, scratch: Path) -> None:
    print("elements  click held up, ms: median  worst")
    for size in SIZES:
        page.goto(cards_page(size, scratch).as_uri(), timeout=0)
        box = page.evaluate("const b = document.querySelector('button'); b.scrollIntoView(); b.getBoundingClientRect()")
        page.mouse.move(box["x"] + 5, box["y"] + 5)
        extension.command("start", task="Buy")
        held = []
        for _ in range(REPEATS):
            extension.settle()
            page.mouse.down()
            page.mouse.up()
            held.append(page.evaluate("held"))
        extension.command("finish", rejected=True)
        print(f"{size:8,}  {median(held):25.0f}  {max(held):5.0f}", flush=True)


def over_devtools(devtools: DevTools) -> tuple[float, float]:
    context = devtools.content_script_context()
    return (
        milliseconds(lambda: devtools.call("Runtime.evaluate", expression=OUR_SNAPSHOT, contextId=context)),
        milliseconds(lambda: devtools.call("DOMSnapshot.captureSnapshot", **CHROME_SNAPSHOT)),
    )


def time_pages(page: Page, profile: Path, title: str, files: Sequence[Path]) -> None:
    port = (profile / "DevToolsActivePort").read_text().split()[0]
    target = page.context.new_cdp_session(page).send("Target.getTargetInfo")["targetInfo"]["targetId"]
    devtools = DevTools(f"ws://127.0.0.1:{port}/devtools/page/{target}")
    workers = {worker.url.startswith(EXTENSION_ORIGIN): worker for worker in page.context.service_workers}
    routes: dict[str, Callable[[], tuple[float, float]]] = {
        "as objects in an extension's worker": lambda: (
            workers[True].evaluate(OURS_IN_WORKER),
            workers[False].evaluate(CHROMES_IN_WORKER, CHROME_SNAPSHOT),
        ),
        "as unparsed JSON on a DevTools socket": lambda: over_devtools(devtools),
    }
    times: dict[str, list[tuple[float, ...]]] = {route: [] for route in routes}
    for file in files:
        page.goto(file.resolve().as_uri())
        for route, measure in routes.items():
            times[route].append(tuple(map(median, zip(*(measure() for _ in range(REPEATS)), strict=True))))
    devtools.close()
    for route, pairs in times.items():
        ours, chromes = zip(*pairs, strict=True)
        ratios = [chrome / our for our, chrome in pairs]
        print(f"\n{title}, {route}")
        print(f"  median page: ours {median(ours):.1f} ms, DOMSnapshot {median(chromes):.1f} ms")
        print(f"  DOMSnapshot / ours: {sum(chromes) / sum(ours):.2f} in total, {min(ratios):.2f} to {max(ratios):.2f}")


def debugger_extension(folder: Path) -> Path:
    """Ours does not ask for the debugger permission, so a second extension takes Chrome's snapshot."""
    manifest = {"manifest_version": 3, "name": "DOMSnapshot", "version": "1", "permissions": ["debugger"]}
    folder.mkdir()
    (folder / "manifest.json").write_text(json.dumps(manifest | {"background": {"service_worker": "worker.js"}}))
    (folder / "worker.js").touch()
    return folder


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        profile = Path(scratch, "profile")
        both = f"{extension_folder()},{debugger_extension(Path(scratch, 'debugger'))}"
        flags = "--remote-debugging-port=0", f"--disable-extensions-except={both}", f"--load-extension={both}"
        with launch(playwright, profile, headless=True, flags=flags) as context:
            extension = Extension(context)
            extension.command("state")
            time_clicks(extension, context.pages[0], Path(scratch))
            time_pages(context.pages[0], profile, "10,000 elements", [cards_page(10_000, Path(scratch))] * 3)
            if saved := [file for folder in sys.argv[1:] for file in sorted(Path(folder).glob("*html"))]:
                time_pages(context.pages[0], profile, f"{len(saved)} saved pages", saved)


if __name__ == "__main__":
    main()

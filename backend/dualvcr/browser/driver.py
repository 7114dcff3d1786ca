"""Calling driver.js, which captures and inspects a frame with the extension's modules but without the extension.

As in the extension, it runs in an isolated world, where the page's own globals and prototypes cannot break it.
It writes nothing into the document.
"""

from __future__ import annotations

import json
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from playwright.sync_api import CDPSession, ElementHandle, Error, Frame, JSHandle

from dualvcr.browser.background import run_in_background
from dualvcr_replay.redaction.detection import patterns_for_javascript

_DRIVER = 'document["dualvcr driver"]'
_CLOSED_ROOTS = 'window["dualvcr roots"]'
_ABSENT = "absent"
_FAILED = "!"
_SECONDS_TO_ANSWER = 30

REMEMBER_CLOSED_ROOTS = """{
  const [roots, attach, Reference] = [[], Element.prototype.attachShadow, WeakRef];
  Object.defineProperty(window, "dualvcr roots", { value: roots });
  Element.prototype.attachShadow = function (init) {
    const root = attach.call(this, init);
    if (root.mode === "closed") roots.push(new Reference(root));
    return root;
  };
}"""
"""Only extensions can look into a closed shadow root. This script lets the driver do so, if it runs first."""


def ask(frame: Frame, function: str, *arguments: object, seconds: float = _SECONDS_TO_ANSWER) -> Any:
    """Call one of the driver's functions, and return its result. The first argument may be an element's handle."""
    return json.loads(ask_for_json(frame, function, *arguments, seconds=seconds))


def ask_for_json(frame: Frame, function: str, *arguments: object, seconds: float = _SECONDS_TO_ANSWER) -> str:
    """Call one of the driver's functions, and return its result as JSON."""
    return str(_call(frame, function, arguments, seconds))


def ask_for_element(frame: Frame, function: str, *arguments: object) -> ElementHandle | None:
    """Call a function of the driver that gives an element or null. The caller disposes of the handle."""
    result = _call(frame, function, arguments, _SECONDS_TO_ANSWER)
    return None if isinstance(result, str) else result


def _call(frame: Frame, function: str, arguments: tuple[object, ...], seconds: float) -> str | ElementHandle:
    node = next((first for first in arguments[:1] if hasattr(first, "as_element")), None)
    given = [function, json.dumps(arguments[1:] if node else arguments), node]

    def answer(setup: str = "") -> str | ElementHandle:
        """Make the call. Unlike `evaluate`, this gives up on a frame that is blocked, and outlives a navigation."""
        source = f"async (given) => {{ {setup}; return (await {_DRIVER}?.(...given)) || '{_ABSENT}' }}"
        return _unwrapped(frame.wait_for_function(source, arg=given, timeout=1000 * seconds))

    result = answer()
    # The second attempt is for a document that has replaced the first meanwhile.
    for _ in range(2):
        if result == _ABSENT:
            run_in_background(frame.page, lambda: _install_isolated(frame), seconds)
            result = answer(_assign(f"{_script('bridge.js')}; return connectToDriver({_CLOSED_ROOTS} ?? [])"))
    if result == _ABSENT:  # Scripts are disabled there, or the browser is no Chromium.
        result = answer(_assign(_bundle_calling("createDriver")))
    if isinstance(result, str) and result.startswith(_FAILED):
        raise Error(result.removeprefix(_FAILED))
    return result


def _assign(body: str) -> str:
    return f"{_DRIVER} = (() => {{\n{body}\n}})()"


def _unwrapped(handle: JSHandle) -> str | ElementHandle:
    """Return the handle's element or text. A text's handle is disposed of, or Playwright would keep it."""
    if element := handle.as_element():
        return element
    try:
        return str(handle.json_value())
    finally:
        handle.dispose()


def _install_isolated(frame: Frame) -> None:
    """Install a driver in every frame with this one's address, since Playwright does not tell its DevTools id."""
    if not (devtools := _session_of(frame)):
        return
    source = f"(() => {{\n{_bundle_calling('serveDriver')}\n}})()"
    with suppress(Error):  # The frame may have gone.
        try:
            frames = list(_frames_in(devtools.send("Page.getFrameTree")["frameTree"]))
            same_address = [found for found in frames if found["url"] + found.get("urlFragment", "") == frame.url]
            for found in frames[:1] if frame.parent_frame is None else same_address or frames:
                world = devtools.send("Page.createIsolatedWorld", {"frameId": found["id"], "worldName": "dualvcr"})
                devtools.send("Runtime.evaluate", {"expression": source, "contextId": world["executionContextId"]})
        finally:
            devtools.detach()


def _session_of(frame: Frame | None) -> CDPSession | None:
    """Open a DevTools session that reaches the frame. Only a frame in a process of its own has one to itself."""
    while frame:
        with suppress(Error):
            return frame.page.context.new_cdp_session(frame)
        frame = frame.parent_frame
    return None


def _frames_in(tree: dict[str, Any]) -> Iterator[dict[str, str]]:
    yield tree["frame"]
    for child in tree.get("childFrames", ()):
        yield from _frames_in(child)


@cache
def _script(name: str) -> str:
    return (Path(__file__).parent / name).read_text(encoding="utf-8")


@cache
def _bundle_calling(function: str) -> str:
    """Return the body of a JavaScript function that runs the driver's bundle and calls one of its exports."""
    patterns = json.dumps(patterns_for_javascript())
    return f"{_script('generated/driver.bundle.js')}\nreturn dualvcrDriver.{function}({patterns});"
